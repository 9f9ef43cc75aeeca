#pragma once

#include <memory_resource>
#include <set>
#include <vector>

#include "engine/scheduling/job_record.hpp"

namespace faultline {

/// The running jobs, in the order in which the scheduler expects them to end. A job is sorted in
/// only when that order is asked for, and most short jobs have ended by then.
class ExpectedEnds {
 public:
  struct End {
    double time = 0;
    JobId job = no_job;
    std::uint32_t nodes = 0;  // that its end frees

    bool operator<(const End& other) const {
      return time < other.time || (time == other.time && job < other.job);
    }
  };
  using Ends = std::pmr::set<End>;

  /// When some number of nodes will have been freed, and how many have been by then.
  struct Release {
    double time;
    std::int64_t nodes;
  };

  ExpectedEnds() = default;
  ExpectedEnds(const ExpectedEnds&) = delete;
  ExpectedEnds& operator=(const ExpectedEnds&) = delete;

  void clear();

  void insert(const End& end) {
    entry_of(entries_, end.job) = {.unsorted_at = static_cast<std::uint32_t>(unsorted_.size())};
    unsorted_.push_back(end);
  }
  void erase(JobId job);

  [[nodiscard]] const End& of(JobId job) const {
    const Entry& entry = entries_[job];
    return entry.unsorted_at == sorted ? *entry.position : unsorted_[entry.unsorted_at];
  }

  void prefetch(JobId job) const {
    if (job < entries_.size()) __builtin_prefetch(&entries_[job]);
  }

  const Ends& in_order();

  /// The time is `never` if all jobs together free fewer. `nodes` is above 0.
  Release release_of(std::int64_t nodes);

 private:
  static constexpr std::uint32_t sorted = UINT32_MAX;

  struct Entry {
    std::uint32_t unsorted_at = sorted;
    Ends::const_iterator position{};
  };

  [[nodiscard]] bool is_counted(const End& end) const {
    return first_uncounted_ == ends_.end() || end < *first_uncounted_;
  }

  std::pmr::unsynchronized_pool_resource memory_;
  Ends ends_{&memory_};
  std::vector<End> unsorted_;
  std::vector<Entry> entries_;  // by job

  // release_of() goes on from where it last stopped, so its cost does not grow with the head's
  // size.
  Ends::const_iterator first_uncounted_ = ends_.end();
  std::int64_t counted_nodes_ = 0;
};

}  // namespace faultline
