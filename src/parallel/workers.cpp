#include "parallel/workers.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <utility>

#include "faultline/core/limits.hpp"

namespace faultline {
namespace {

/// With many ranks leases are longer, which keeps the root's messages few.
std::uint64_t lease_scale(int ranks) {
  return static_cast<std::uint64_t>(std::clamp(ranks / 256, 1, 4));
}

std::uint64_t block_bytes(std::uint64_t threads, int ranks) {
  return std::min<std::uint64_t>(2 * threads * lease_scale(ranks), 64) << 20;
}

}  // namespace

Workers::Workers(int threads, int ranks, const Experiment& experiment)
    : experiment_(experiment),
      columns_(experiment.empty_tally.columns.size()),
      threads_(static_cast<std::uint64_t>(threads)),
      lease_seconds_(0.1 * static_cast<double>(lease_scale(ranks))),
      block_bytes_(block_bytes(threads_, ranks)),
      most_rows_(std::max(threads_, block_bytes_ / (columns_ * sizeof(double)))),
      lease_rows_(threads_),
      // The arena sets the number of threads. TBB holds a whole process to the least allowance, so
      // runs side by side would starve one another with a tight one.
      allowance_(tbb::global_control::max_allowed_parallelism, limits::threads + 1),
      arena_(threads, 0) {
  for (Block& each : ring_) each.values.reserve(most_rows_ * columns_);
}

Workers::~Workers() {
  cancelled_ = true;
  wait_until_idle();
}

void Workers::begin(Tally& tally) {
  tally_ = &tally;
  requested_ = started_ = reported_ = tallies_started_ = tallied_ = prefix_ = 0;
  accepted_.clear();
  lease_ends_.fill(0);
  cancelled_ = false;
}

std::optional<LeaseRequest> Workers::next_request() {
  if (requested_ - reported_ >= leases_in_hand) return std::nullopt;
  // Its block is free once the lease that had it before is tallied.
  return LeaseRequest{lease_rows_, lease_ends_[requested_++ % ring_size]};
}

void Workers::accept(Range lease, std::uint64_t prefix) {
  lease_ends_[(started_ + accepted_.size()) % ring_size] = lease.end;
  accepted_.push_back(lease);
  prefix_ = prefix;
}

void Workers::advance() {
  if (tallies_started_ == tallied_ && tallies_started_ < started_) {
    Block& oldest = block(tallies_started_);
    if (oldest.range.end <= prefix_) {
      ++tallies_started_;
      launch([this, &oldest] {
        tally(oldest);
        ++tallied_;
      });
    }
  }
  for (; !accepted_.empty() && started_ - tallied_ < ring_size; accepted_.pop_front()) {
    Block& next = block(started_++);
    next.range = accepted_.front();
    next.sampled = next.reported = false;
    launch([this, &next] { sample(next); });
  }
}

std::optional<Workers::Sampled> Workers::next_sampled() {
  for (std::uint64_t lease = tallies_started_; lease < started_; ++lease) {
    Block& done = block(lease);
    if (!done.sampled || done.reported) continue;
    done.reported = true;
    ++reported_;
    // Leases are sized by this rank's own speed, so a slow rank holds little.
    const std::uint64_t rows = done.range.size();
    const double affordable = static_cast<double>(rows) * lease_seconds_ / (done.seconds + 1e-9);
    lease_rows_ = std::clamp(std::min(static_cast<std::uint64_t>(affordable), 8 * lease_rows_),
                             threads_, most_rows_like(done));

    const std::size_t kept = experiment_.kept_columns.size();
    Sampled result{done.range, std::vector<double>(rows * kept), std::move(done.reports)};
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < kept; ++column) {
        result.kept_rows[row * kept + column] =
            done.values[experiment_.kept_columns[column] * rows + row];
      }
    }
    return result;
  }
  return std::nullopt;
}

std::optional<std::string> Workers::take_error() {
  const std::lock_guard lock(mutex_);
  return std::exchange(error_, std::nullopt);
}

void Workers::wait(std::chrono::microseconds longest) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, longest, [&] { return task_ended_; });
  task_ended_ = false;
}

void Workers::end(std::uint64_t prefix) {
  cancelled_ = true;
  wait_until_idle();
  if (tallied_ != tallies_started_) throw std::runtime_error(take_error().value_or("tally failed"));
  take_error();  // of a lease that is thrown away
  for (; tallied_ < started_ && block(tallied_).range.end <= prefix; ++tallied_) {
    arena_.execute([&] { tally(block(tallied_)); });
  }
}

void Workers::for_each(std::size_t count, const std::function<void(std::size_t)>& work) {
  arena_.execute([&] { tbb::parallel_for(std::size_t{0}, count, work); });
}

template <class Task>
void Workers::launch(Task task) {
  {
    const std::lock_guard lock(mutex_);
    ++running_;
  }
  arena_.enqueue([this, task] {
    std::optional<std::string> error;
    try {
      task();
    } catch (const std::exception& thrown) {
      error = thrown.what();
    }
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = error;
    --running_;
    task_ended_ = true;
    changed_.notify_one();
  });
}

void Workers::sample(Block& block) {
  const auto start = std::chrono::steady_clock::now();
  block.values.resize(block.range.size() * columns_);
  block.details.assign(experiment_.empty_tally.needs_details() ? block.range.size() : 0, {});
  block.reports.assign(experiment_.has_reports ? block.range.size() : 0, {});
  block.counters.assign(experiment_.empty_tally.counters.size(), 0);
  tbb::parallel_for(tbb::blocked_range<std::size_t>(0, block.range.size()),
                    [&](const auto& rows) { sample_rows(block, rows.begin(), rows.end()); });
  block.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  block.sampled = !cancelled_;
}

void Workers::sample_rows(Block& block, std::size_t first, std::size_t end) {
  Local& local = locals_.local();
  if (!local.sampler) local.sampler = experiment_.make_sampler();
  local.row.resize(columns_);
  local.counters.assign(block.counters.size(), 0);
  const std::size_t rows = block.range.size();
  for (std::size_t row = first; row < end; ++row) {
    if (cancelled_.load(std::memory_order_relaxed) ||
        !local.sampler->sample(block.range.first + row, local.row, local.counters, cancelled_)) {
      return;
    }
    if (!block.details.empty()) block.details[row] = *local.sampler->details();
    if (experiment_.has_reports) block.reports[row] = local.sampler->take_report();
    for (std::size_t column = 0; column < columns_; ++column) {
      block.values[column * rows + row] = local.row[column];
    }
  }
  const std::lock_guard lock(block.counters_mutex);
  for (std::size_t i = 0; i < local.counters.size(); ++i) block.counters[i] += local.counters[i];
}

/// Threads share out the columns, so a rank has one tally however many threads it has.
void Workers::tally(const Block& block) {
  const std::size_t rows = block.range.size();
  tbb::parallel_for(std::size_t{0}, columns_, [&](std::size_t column) {
    tally_->add_to_column(column, {block.values.data() + column * rows, rows}, block.details,
                          block.range.first);
  });
  for (std::size_t i = 0; i < block.counters.size(); ++i) tally_->counters[i] += block.counters[i];
  tally_->trajectories += rows;
  if (experiment_.on_tallied) experiment_.on_tallied(block.range);
}

/// Pooled values can make a row far larger than its columns, so they get a budget of their own.
std::uint64_t Workers::most_rows_like(const Block& block) const {
  std::uint64_t bytes = 0;
  for (const RowDetails& details : block.details) bytes += details.bytes();
  if (bytes == 0) return most_rows_;
  return std::clamp(4 * block_bytes_ * block.range.size() / bytes, threads_, most_rows_);
}

void Workers::wait_until_idle() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return running_ == 0; });
}

}  // namespace faultline
