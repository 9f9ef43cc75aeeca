#pragma once

#include <tbb/enumerable_thread_specific.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "faultline/parallel/experiment.hpp"
#include "parallel/dispatcher.hpp"

namespace faultline {

/// The threads of one rank. They sample leases into a ring of blocks, and tally a block once the
/// root's prefix has passed it. The main thread only directs them, so it is always free to talk.
class Workers {
 public:
  Workers(int threads, int ranks, const Experiment& experiment);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  /// Begins to sample trajectories into `tally`.
  void begin(Tally& tally);

  std::optional<LeaseRequest> next_request();
  void accept(Range lease, std::uint64_t prefix);

  /// Starts whatever can start.
  void advance();

  struct Sampled {
    Range range;
    std::vector<double> kept_rows;
    std::vector<std::string> reports;
  };

  /// A lease that is done and was not yet returned from here.
  std::optional<Sampled> next_sampled();

  /// The first error of a thread, once.
  std::optional<std::string> take_error();

  /// Returns early when a task ends.
  void wait(std::chrono::microseconds longest);

  /// Tallies all before `prefix`, and throws away the rest.
  void end(std::uint64_t prefix);

  void for_each(std::size_t count, const std::function<void(std::size_t)>& work);

 private:
  static constexpr std::uint64_t ring_size = 6;
  static constexpr std::uint64_t leases_in_hand = 2;  // so that no thread waits for the root

  struct Block {
    Range range;
    std::vector<double> values;       // column by column
    std::vector<RowDetails> details;  // by row, if the tally needs them
    std::vector<std::string> reports;
    std::vector<std::int64_t> counters;
    std::mutex counters_mutex;
    std::atomic<bool> sampled = false;
    bool reported = false;
    double seconds = 0;
  };

  struct Local {
    std::unique_ptr<Sampler> sampler;
    std::vector<double> row;
    std::vector<std::int64_t> counters;
  };

  Block& block(std::uint64_t lease) { return ring_[lease % ring_size]; }
  template <class Task>
  void launch(Task task);
  void sample(Block& block);
  void sample_rows(Block& block, std::size_t first, std::size_t end);
  void tally(const Block& block);
  [[nodiscard]] std::uint64_t most_rows_like(const Block& block) const;
  void wait_until_idle();

  const Experiment& experiment_;
  std::size_t columns_;
  std::uint64_t threads_;
  double lease_seconds_;
  std::uint64_t block_bytes_;
  std::uint64_t most_rows_;
  std::uint64_t lease_rows_;

  // Counts of the leases since begin(), which pass through these stages in order.
  std::uint64_t requested_ = 0;
  std::uint64_t started_ = 0;
  std::uint64_t reported_ = 0;  // in any order
  std::uint64_t tallies_started_ = 0;
  std::atomic<std::uint64_t> tallied_ = 0;

  std::deque<Range> accepted_;                         // and not yet started
  std::array<std::uint64_t, ring_size> lease_ends_{};  // of the latest accepted
  std::uint64_t prefix_ = 0;
  std::array<Block, ring_size> ring_;
  Tally* tally_ = nullptr;
  std::atomic<bool> cancelled_ = false;

  std::mutex mutex_;  // guards the next three
  int running_ = 0;
  bool task_ended_ = false;
  std::optional<std::string> error_;
  std::condition_variable changed_;

  tbb::global_control allowance_;
  tbb::task_arena arena_;
  tbb::enumerable_thread_specific<Local> locals_;
};

}  // namespace faultline
