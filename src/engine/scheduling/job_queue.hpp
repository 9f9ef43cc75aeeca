#pragma once

#include <span>
#include <vector>

#include "engine/scheduling/job_record.hpp"

namespace faultline {

/// The jobs that wait, in a line for each kind. A line is a treap in order of place, and each of
/// its subtrees knows its shortest run. So backfill finds the first job that is short enough in
/// logarithmic time, however long the queue is.
class JobQueue {
 public:
  /// A kind that has jobs waiting, with the first of them.
  struct Line {
    std::uint32_t kind;
    JobId first;
    JobId root;
  };

  explicit JobQueue(std::size_t kinds) : line_of_(kinds, none) {}

  void clear();
  void insert(JobId job, const JobRecord& record);
  void erase(JobId job, std::uint32_t kind);

  [[nodiscard]] bool empty() const { return lines_.empty(); }

  /// In no useful order. They are valid until the queue changes.
  [[nodiscard]] std::span<const Line> lines() const { return lines_; }

  // These give no_job if the line has none.
  [[nodiscard]] JobId first_within(const Line& line, double run_time) const;
  [[nodiscard]] JobId first_from(const Line& line, std::uint64_t place) const;

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Node {
    std::uint64_t place = 0;
    std::uint64_t weight = 0;  // a hash of the place; the heaviest is at the root
    double run_time = 0;
    double shortest = 0;  // in its subtree
    JobId left = no_job;
    JobId right = no_job;
  };

  [[nodiscard]] double shortest_of(JobId root) const {
    return root == no_job ? never : nodes_[root].shortest;
  }
  JobId updated(JobId root);

  // These return the new root.
  JobId insert_below(JobId root, JobId job);
  JobId erase_below(JobId root, JobId job);
  JobId join(JobId left, JobId right);

  std::vector<Node> nodes_;  // by job
  std::vector<Line> lines_;
  std::vector<std::uint32_t> line_of_;  // by kind
};

}  // namespace faultline
