#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "scenario/traces/recorded.hpp"

namespace faultline::traces {

/// sacct has a record for each run of a requeued job, and for each component of a heterogeneous
/// one.
class SacctRecords {
 public:
  struct Facts {
    double start = 0;
    bool was_requeued = false;
    std::optional<Skip> skip;  // why the record would be left out if it were the job's only one
  };

  /// Describes the job that was added to the log last. Every job of the log needs one call.
  void add(std::string_view id, std::string_view cluster, const Facts& facts);

  /// Replaces the records of each job by one, and leaves out the jobs that have no finished run.
  void join(TraceLog& log);

 private:
  struct Record {
    std::uint64_t job;  // a hash of the cluster and of the ID without its component
    std::uint32_t component;
    std::uint32_t index;  // into the log's jobs
    Facts facts;
  };

  void join_runs(std::vector<LoggedJob>& jobs, std::vector<bool>& is_gone);
  void join_components(std::vector<LoggedJob>& jobs, std::vector<bool>& is_gone) const;

  std::vector<Record> records_;
};

}  // namespace faultline::traces
