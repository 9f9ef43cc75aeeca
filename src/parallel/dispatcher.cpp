#include "parallel/dispatcher.hpp"

#include <algorithm>

namespace faultline {

Dispatcher::Dispatcher(Range wanted, int ranks)
    : prefix_(wanted.first),
      next_(wanted.first),
      end_(wanted.end),
      ranks_(static_cast<std::uint64_t>(ranks)) {}

void Dispatcher::request(int rank, LeaseRequest request) {
  waiting_.emplace(request.after, Waiting{rank, request.count});
}

void Dispatcher::report_done(Range range) {
  if (range.end > end_) return;
  done_.emplace(range.first, range.end);
  while (!done_.empty() && done_.begin()->first == prefix_ && prefix_ < end_) {
    prefix_ = done_.begin()->second;
    done_.erase(done_.begin());
  }
}

std::optional<Dispatcher::Lease> Dispatcher::next_lease() {
  if (next_ == end_ || waiting_.empty() || waiting_.begin()->first > prefix_) return std::nullopt;
  const auto [rank, asked] = waiting_.begin()->second;
  waiting_.erase(waiting_.begin());
  // Leases shrink towards the end, so that all ranks finish together.
  const std::uint64_t left = end_ - next_;
  const std::uint64_t fair = std::max(left / (2 * ranks_), asked / 8 + 1);
  const Range range{next_, next_ + std::min({asked, fair, left})};
  next_ = range.end;
  return Lease{rank, range};
}

}  // namespace faultline
