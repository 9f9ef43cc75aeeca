#include "engine/scheduling/expected_ends.hpp"

namespace faultline {

void ExpectedEnds::clear() {
  ends_.clear();
  unsorted_.clear();
  first_uncounted_ = ends_.end();
  counted_nodes_ = 0;
}

void ExpectedEnds::erase(JobId job) {
  const Entry entry = entries_[job];
  if (entry.unsorted_at != sorted) {
    unsorted_[entry.unsorted_at] = unsorted_.back();
    entries_[unsorted_.back().job].unsorted_at = entry.unsorted_at;
    unsorted_.pop_back();
    return;
  }
  if (is_counted(*entry.position)) counted_nodes_ -= entry.position->nodes;
  if (entry.position == first_uncounted_) ++first_uncounted_;
  ends_.erase(entry.position);
}

const ExpectedEnds::Ends& ExpectedEnds::in_order() {
  for (const End& end : unsorted_) {
    entries_[end.job] = {.position = ends_.insert(end).first};
    if (is_counted(end)) counted_nodes_ += end.nodes;
  }
  unsorted_.clear();
  return ends_;
}

ExpectedEnds::Release ExpectedEnds::release_of(std::int64_t nodes) {
  in_order();
  for (; counted_nodes_ < nodes; ++first_uncounted_) {
    if (first_uncounted_ == ends_.end()) return {never, counted_nodes_};
    counted_nodes_ += first_uncounted_->nodes;
  }
  while (counted_nodes_ - std::prev(first_uncounted_)->nodes >= nodes) {
    counted_nodes_ -= (--first_uncounted_)->nodes;
  }
  Release release{std::prev(first_uncounted_)->time, counted_nodes_};
  for (auto tie = first_uncounted_; tie != ends_.end() && tie->time <= release.time + instant;
       ++tie) {
    release.nodes += tie->nodes;
  }
  return release;
}

}  // namespace faultline
