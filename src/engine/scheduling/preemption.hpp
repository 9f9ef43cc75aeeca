#pragma once

#include <vector>

#include "engine/scheduling/projection.hpp"

namespace faultline {

/// The GPUs that each team's running jobs asked for, against its quota.
class Quotas {
 public:
  Quotas(const SharedModel& model, std::uint32_t gpus_per_node) : used_(model.teams.size()) {
    for (const TeamModel& team : model.teams) {
      quotas_.push_back(team.quota ? std::int64_t{*team.quota} * gpus_per_node : unlimited);
      any_ = any_ || team.quota.has_value();
    }
  }

  void restart() { std::ranges::fill(used_, 0); }
  void add(std::uint32_t team, std::int64_t gpus) {
    if (team != no_team) used_[team] += gpus;
  }

  [[nodiscard]] bool any() const { return any_; }
  [[nodiscard]] bool has_quota(std::uint32_t team) const {
    return team != no_team && quotas_[team] < unlimited;
  }

  /// The team would be beyond its quota with so many GPUs more.
  [[nodiscard]] bool is_beyond(std::uint32_t team, std::int64_t more) const {
    return team != no_team && used_[team] + more > quotas_[team];
  }

 private:
  static constexpr std::int64_t unlimited = INT64_MAX;

  std::vector<std::int64_t> quotas_;
  std::vector<std::int64_t> used_;
  bool any_ = false;
};

/// Chooses the running jobs that must yield to a request.
class Preemption {
 public:
  struct Claim {
    const Request& request;
    std::int64_t priority;
    std::uint32_t team;
    bool is_beyond_quota;  // it may then take nodes only from its own team
  };

  Preemption(const SharedModel& model, const JobRecords& jobs, const NodePool& pool, Quotas& quotas,
             std::uint32_t shared_nodes);

  void restart();

  // A job can be a victim from its start until it stops or is given notice.
  void add(JobId job);
  void remove(JobId job);
  void give_notice(JobId job);

  /// The fewest further victims with which the request will fit, once the jobs that have notice
  /// have left. There are none if those suffice, or if no choice of victims would.
  const std::vector<JobId>& victims_for(const Claim& claim, double now);

  /// Nodes have become free in another way than by the end of a job that could be a victim.
  void forget_failed_claim() { failed_.lacking = 0; }

  /// When a run that was too young for an earlier claim will be old enough. The caller resets it.
  double next_chance = never;

 private:
  /// The running jobs of one priority and team, in the order of their starts.
  struct Cohort {
    std::int64_t priority = 0;
    std::uint32_t team = no_team;
    JobId last = no_job;
    JobId first_young = no_job;  // it and all later ones are safe, by `preempt_after`
    std::int64_t gpus = 0;
    std::int64_t old_gpus = 0;
    JobId cursor = no_job;  // the next to be considered for the present claim
  };

  struct Link {
    JobId previous = no_job;
    JobId next = no_job;
    bool is_old = false;
  };

  /// The last claim that all possible victims could not satisfy. The same head asks again at every
  /// event, and need not go through them again until enough other jobs have ended or aged.
  struct FailedClaim {
    std::int64_t priority = 0;
    std::uint32_t nodes = 0;
    std::uint32_t keep_free = 0;
    std::int64_t lacking = 0;  // at least so many nodes, still
  };

  enum class Ground { quota, priority };

  [[nodiscard]] std::int64_t gpus_of(JobId job) const { return model_.kinds[jobs_[job].kind].gpus; }
  [[nodiscard]] std::int64_t most_freed_by(JobId job) const {
    return std::max(1U, model_.kinds[jobs_[job].kind].nodes);
  }
  [[nodiscard]] bool is_bound_to_fail(const Claim& claim) const;
  void note_failure(const Claim& claim);
  [[nodiscard]] bool yields(const Cohort& cohort, const Claim& claim, Ground ground) const;
  void age(Cohort& cohort, double now);
  bool has_enough_gpus(const Claim& claim, double now);
  JobId next_victim(const Claim& claim, Ground ground);

  const SharedModel& model_;
  const JobRecords& jobs_;
  const NodePool& pool_;
  Quotas& quotas_;
  Projection projection_;
  std::vector<Cohort> cohorts_;           // the lowest priority first
  std::vector<std::uint32_t> cohort_of_;  // by kind
  std::vector<Link> links_;               // by job
  std::vector<JobId> leaving_;
  std::vector<JobId> victims_;
  FailedClaim failed_;
};

}  // namespace faultline
