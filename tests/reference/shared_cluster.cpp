#include "reference/shared_cluster.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <limits>
#include <set>
#include <utility>

namespace faultline::reference {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

double seconds(Duration time) { return std::chrono::duration<double>(time).count(); }
double to_millisecond(double in_hours) { return std::round(in_hours * 3.6e6) / 1e3; }

enum class Step { queued, restart, compute, checkpoint, detect, diagnose, wait, done };

struct Job : JobResult {
  double work = 0;
  double told_limit = 0;  // 0 if the scheduler is told none
  std::size_t place = 0;  // in the queue, among jobs of its priority

  Step step = Step::queued;
  double step_began = 0;
  double step_ends = never;
  double saved = 0;
  double unsaved = 0;
  double queued_at = 0;
  double held_until = 0;
  double run_began = 0;
  std::size_t run_serial = 0;
  double expected_end = 0;
  std::int64_t held = 0;    // nodes, the broken ones included
  std::int64_t broken = 0;  // of those
};

struct Node {
  Job* owner = nullptr;
  const FailureSpec* fault = nullptr;
  double repaired = never;
};

/// How many nodes will be free from each time on.
class Plan {
 public:
  explicit Plan(std::map<double, std::int64_t> changes) : changes_(std::move(changes)) {}

  [[nodiscard]] std::int64_t free_at(double time) const {
    std::int64_t free = 0;
    for (const auto& [when, change] : changes_) free += when <= time ? change : 0;
    return free;
  }

  [[nodiscard]] bool has_room(double start, double length, std::int64_t nodes) const {
    std::int64_t free = free_at(start);
    for (auto it = changes_.upper_bound(start); free >= nodes; ++it) {
      if (it == changes_.end() || it->first >= start + length) return true;
      free += it->second;
    }
    return false;
  }

  /// Books the earliest time that has room. False if there is none.
  bool reserve(double length, std::int64_t nodes) {
    const auto start = std::ranges::find_if(
        changes_, [&](const auto& change) { return has_room(change.first, length, nodes); });
    if (start == changes_.end()) return false;
    book(start->first, length, nodes);
    return true;
  }

  void book(double start, double length, std::int64_t nodes) {
    changes_[start] -= nodes;
    changes_[start + length] += nodes;
  }

 private:
  std::map<double, std::int64_t> changes_;
};

class SharedCluster {
 public:
  SharedCluster(const Scenario& scenario, Random& random)
      : scenario_(scenario),
        rules_(scenario.scheduler.value()),
        random_(random),
        horizon_(scenario.run.horizon ? seconds(*scenario.run.horizon) : never),
        nodes_(static_cast<std::size_t>(scenario.cluster.nodes)),
        submitted_(scenario.jobs.size()) {
    for (std::size_t group = 0; group < submitted_.size(); ++group) {
      arrivals_.push_back(next_arrival(group));
    }
    for (const FailureSpec& mode : scenario.failures) faults_.push_back(next_fault(mode));
  }

  SharedHistory run() {
    while (!is_over()) {
      advance_to(next_event());
      end_repairs();
      for (Job* job : std::vector(running_)) end_steps(*job);
      strike();
      admit_arrivals();
      if (std::exchange(needs_pass_, false) || wake_ups_.erase(now_) > 0) schedule();
    }
    SharedHistory history;
    for (const Job& job : jobs_) {
      if (job.submitted < horizon_) history.jobs.push_back(static_cast<const JobResult&>(job));
    }
    history.node_seconds = {{"restart", by_step(Step::restart)},
                            {"productive", by_step(Step::compute)},
                            {"checkpoint", by_step(Step::checkpoint)},
                            {"detect", by_step(Step::detect)},
                            {"diagnose", by_step(Step::diagnose)},
                            {"wait", by_step(Step::wait)},
                            {"lost", lost_},
                            {"preempted", preempted_},
                            {"idle", idle_},
                            {"repair", repair_}};
    return history;
  }

 private:
  [[nodiscard]] const JobGroupSpec& spec(const Job& job) const { return scenario_.jobs[job.group]; }
  double& by_step(Step step) { return by_step_.at(static_cast<std::size_t>(step)); }
  double exponential(double mean) { return std::exponential_distribution(1 / mean)(random_); }
  double time_of(const std::optional<RandomTime>& time) {
    return time ? 3600 * draw(*time, random_) : 0;
  }

  [[nodiscard]] bool is_over() const {
    const bool all_came =
        horizon_ == never ? std::ranges::min(arrivals_) == never : now_ >= horizon_;
    return all_came && unfinished_ == 0;
  }

  [[nodiscard]] double next_event() const {
    double next = std::min(std::ranges::min(arrivals_), now_ < horizon_ ? horizon_ : never);
    for (const double time : faults_) next = std::min(next, time);
    for (const Node& node : nodes_) next = std::min(next, node.repaired);
    for (const Job* job : running_) next = std::min({next, job->step_ends, stop_of(*job)});
    const auto wake_up = wake_ups_.upper_bound(now_);
    return wake_up == wake_ups_.end() ? next : std::min(next, *wake_up);
  }

  void advance_to(double time) {
    const double measured = now_ < horizon_ ? time - now_ : 0;
    for (const Node& node : nodes_) {
      if (node.owner == nullptr) (node.fault != nullptr ? repair_ : idle_) += measured;
    }
    for (Job* job : running_) {
      by_step(job->step) += measured * static_cast<double>(job->held);
      if (job->step == Step::compute) job->unsaved += time - now_;
    }
    now_ = time;
  }

  // Arrivals.

  double next_arrival(std::size_t group) {
    const JobGroupSpec& jobs = scenario_.jobs[group];
    if (jobs.every) return now_ + exponential(seconds(*jobs.every));
    const std::vector<JobTrace::Row>& rows = jobs.traced->rows;
    return submitted_[group] < rows.size() ? to_millisecond(rows[submitted_[group]].submit) : never;
  }

  void admit_arrivals() {
    for (std::size_t group = 0; group < arrivals_.size(); ++group) {
      for (; arrivals_[group] == now_; arrivals_[group] = next_arrival(group)) admit(group);
    }
  }

  void admit(std::size_t group) {
    Job& job = jobs_.emplace_back();
    const JobGroupSpec& jobs = scenario_.jobs[group];
    job.group = group;
    job.told_limit = jobs.limit ? seconds(*jobs.limit) : 0;
    if (jobs.traced) {
      const JobTrace::Row& row = jobs.traced->rows[submitted_[group]];
      job.nodes = row.gpus / scenario_.cluster.gpus_per_node;
      job.work = to_millisecond(row.work);
      if (row.limit > 0) job.told_limit = to_millisecond(row.limit);
    } else {
      const auto& sizes = std::get<WeightedSizes>(jobs.nodes.value());
      job.nodes = sizes.values[std::discrete_distribution<std::size_t>(
          sizes.weights.begin(), sizes.weights.end())(random_)];
      job.work = time_of(jobs.work);
    }
    job.number = static_cast<std::int64_t>(submitted_[group]++);
    job.submitted = job.queued_at = now_;
    job.place = ++serials_;
    unfinished_ += now_ < horizon_ ? 1 : 0;
    queue_.push_back(&job);
    needs_pass_ = true;
  }

  // The life of a job.

  [[nodiscard]] double interval() const {
    const auto* every = std::get_if<Duration>(&scenario_.checkpoint.interval);
    return every != nullptr ? seconds(*every) : never;
  }

  [[nodiscard]] double stop_of(const Job& job) const {
    return spec(job).limit && !spec(job).traced ? job.run_began + job.told_limit : never;
  }

  /// With no further fault. The restart must be a constant.
  double time_left(const Job& job) {
    const double left = job.work - job.saved;
    const double saves = std::max(0.0, std::ceil(left / interval() - 1e-9) - 1);
    const double rest = left - job.unsaved + saves * seconds(scenario_.checkpoint.cost);
    if (job.first_start < 0 || job.step == Step::compute) return rest;
    if (job.step == Step::checkpoint) return rest - (now_ - job.step_began);
    if (job.step == Step::restart) return rest + job.step_ends - now_;
    return rest + time_of(scenario_.recovery.restart);
  }

  double expected_length(const Job& job) {
    return job.told_limit > 0 ? job.told_limit : time_left(job);
  }

  void begin(Job& job, Step step, double length) const {
    job.step = step;
    job.step_began = now_;
    job.step_ends = now_ + length;
  }

  void compute(Job& job) { begin(job, Step::compute, std::min(interval(), job.work - job.saved)); }
  void restart(Job& job) { begin(job, Step::restart, time_of(scenario_.recovery.restart)); }

  void end_steps(Job& job) {
    while (job.step_ends == now_) end_step(job);
    if (job.step != Step::done && job.step != Step::queued && stop_of(job) == now_) {
      roll_back(job, preempted_);
      requeue(job);
    }
  }

  void end_step(Job& job) {
    if (job.step == Step::compute && job.work - job.saved <= interval() * (1 + 1e-9)) {
      leave(job);
      begin(job, Step::done, never);
      job.end = now_;
      unfinished_ -= job.submitted < horizon_ ? 1 : 0;
    } else if (job.step == Step::compute) {
      begin(job, Step::checkpoint, seconds(scenario_.checkpoint.cost));
    } else if (job.step == Step::detect) {
      begin(job, Step::diagnose, time_of(scenario_.recovery.diagnose));
    } else if (job.step == Step::diagnose) {
      end_diagnosis(job);
    } else {
      job.saved += std::exchange(job.unsaved, 0);
      compute(job);
    }
  }

  void end_diagnosis(Job& job) {
    if (spec(job).on_fault.value_or(rules_.on_fault) == OnFault::requeue) return requeue(job);
    if (job.broken == 0) return restart(job);
    for (Node& node : nodes_) {
      if (node.owner == &job && node.fault != nullptr) release(node);
    }
    begin(job, Step::wait, never);
  }

  void roll_back(Job& job, double& account) {
    const double weight = now_ < horizon_ ? static_cast<double>(job.nodes) : 0;
    if (scenario_.checkpoint.interval ==
        decltype(CheckpointSpec::interval)(CheckpointRule::continuous)) {
      job.saved += std::exchange(job.unsaved, 0);
    }
    const double writing = job.step == Step::checkpoint ? now_ - job.step_began : 0;
    by_step(Step::compute) -= weight * job.unsaved;
    by_step(Step::checkpoint) -= weight * writing;
    account += weight * (std::exchange(job.unsaved, 0) + writing);
  }

  void leave(Job& job) {
    for (Node& node : nodes_) {
      if (node.owner == &job) release(node);
    }
    std::erase(running_, &job);
    needs_pass_ = true;
  }

  void requeue(Job& job) {
    leave(job);
    begin(job, Step::queued, never);
    job.queued_at = now_;
    job.held_until = now_ + seconds(rules_.requeue_hold);
    if (job.held_until > now_) wake_ups_.insert(job.held_until);
    if (!rules_.requeue_keeps_place) job.place = ++serials_;
    queue_.push_back(&job);
  }

  // Nodes and their faults.

  void release(Node& node) {
    if (node.owner != nullptr) {
      --node.owner->held;
      node.owner->broken -= node.fault != nullptr ? 1 : 0;
    }
    node.owner = nullptr;
    if (node.fault != nullptr) node.repaired = now_ + time_of(node.fault->repair);
    needs_pass_ = true;
  }

  void end_repairs() {
    for (Node& node : nodes_) {
      if (node.repaired != now_) continue;
      node = {};
      needs_pass_ = true;
    }
  }

  /// Each node gets the mode's rate. strike() ignores the events that hit nothing.
  double next_fault(const FailureSpec& mode) {
    return now_ + exponential(seconds(mode.mtbf.value()) / static_cast<double>(nodes_.size()));
  }

  void strike() {
    for (std::size_t i = 0; i < faults_.size(); ++i) {
      if (faults_[i] != now_) continue;
      const FailureSpec& mode = scenario_.failures[i];
      faults_[i] = next_fault(mode);
      const std::size_t unit =
          std::uniform_int_distribution<std::size_t>(0, nodes_.size() - 1)(random_);
      if (mode.unit == Unit::node) {
        break_node(nodes_[unit], mode);
      } else if (mode.per && nodes_[unit].owner != nullptr) {
        interrupt(*nodes_[unit].owner);
      } else if (!mode.per && unit < running_.size()) {
        interrupt(*running_[unit]);
      }
    }
  }

  void break_node(Node& node, const FailureSpec& mode) {
    if (node.fault != nullptr) return;
    if (node.owner != nullptr) interrupt(*node.owner);
    if (!mode.repair) return;
    node.fault = &mode;
    if (node.owner != nullptr) ++node.owner->broken;
    if (node.owner == nullptr || node.owner->step == Step::wait) release(node);
  }

  void interrupt(Job& job) {
    if (job.step == Step::detect || job.step == Step::diagnose || job.step == Step::wait) return;
    ++job.interruptions;
    roll_back(job, lost_);
    begin(job, Step::detect, time_of(scenario_.recovery.detect));
  }

  // The scheduler.

  [[nodiscard]] std::int64_t free_nodes() const {
    return std::ranges::count_if(
        nodes_, [](const Node& node) { return node.owner == nullptr && node.fault == nullptr; });
  }

  void take_free_nodes(Job& job) {
    for (Node& node : nodes_) {
      if (job.held == job.nodes || node.owner != nullptr || node.fault != nullptr) continue;
      node.owner = &job;
      ++job.held;
    }
  }

  void start(Job& job) {
    std::erase(queue_, &job);
    running_.push_back(&job);
    take_free_nodes(job);
    job.queue_time += now_ - job.queued_at;
    job.expected_end = now_ + expected_length(job);
    job.run_began = now_;
    job.run_serial = ++serials_;
    if (rules_.preempt_after > Duration{}) wake_ups_.insert(now_ + seconds(rules_.preempt_after));
    if (job.first_start >= 0) return restart(job);
    job.first_start = now_;
    compute(job);
  }

  /// Frees that many more nodes for the job, or else changes nothing and returns false.
  bool preempt_for(const Job& job, std::int64_t lacking) {
    if (!rules_.preempt) return false;
    std::vector<Job*> victims;
    for (Job* other : running_) {
      if (spec(*other).priority >= spec(job).priority) continue;
      if (other->run_began + seconds(rules_.preempt_after) > now_) continue;
      victims.push_back(other);
      lacking -= other->held - other->broken;
    }
    if (lacking > 0) return false;
    // All are victims at first. Those that would yield last are the first to be spared.
    std::ranges::sort(victims, {}, [&](const Job* other) {
      return std::tuple(-spec(*other).priority, other->run_serial);
    });
    for (Job* victim : victims) {
      if (lacking + victim->held - victim->broken <= 0) {
        lacking += victim->held - victim->broken;
        continue;
      }
      ++victim->preemptions;
      roll_back(*victim, preempted_);
      requeue(*victim);
    }
    return true;
  }

  void replace_nodes() {
    std::vector<Job*> jobs = running_;
    std::erase_if(jobs, [](const Job* job) { return job->step != Step::wait; });
    std::ranges::sort(
        jobs, {}, [&](const Job* job) { return std::pair(-spec(*job).priority, job->step_began); });
    for (Job* job : jobs) {
      if (job->step != Step::wait) continue;
      take_free_nodes(*job);
      if (job->held < job->nodes && preempt_for(*job, job->nodes - job->held))
        take_free_nodes(*job);
      if (job->held == job->nodes) restart(*job);
    }
  }

  Plan plan_of_running_jobs() {
    std::map<double, std::int64_t> changes{{now_, free_nodes() - rules_.reserve}};
    for (Job* job : running_) {
      if (job->expected_end <= now_) job->expected_end = now_ + time_left(*job);
      changes[job->expected_end] += job->held - job->broken;
    }
    return Plan(changes);
  }

  /// True if it pre-empted, which changes the queue and so calls for another pass.
  bool pass() {
    replace_nodes();
    std::ranges::sort(queue_, {},
                      [&](const Job* job) { return std::pair(-spec(*job).priority, job->place); });
    Plan plan = plan_of_running_jobs();
    const std::int64_t depth = rules_.policy == SchedulingPolicy::conservative ? rules_.depth : 1;
    std::int64_t reservations = 0;
    for (Job* job : std::vector(queue_)) {
      if (job->held_until > now_) continue;
      const double length = expected_length(*job);
      const std::int64_t lacking = job->nodes + rules_.reserve - free_nodes();
      if (lacking <= 0 && plan.has_room(now_, length, job->nodes)) {
        plan.book(now_, length, job->nodes);
        start(*job);
      } else if (reservations == 0 && preempt_for(*job, lacking)) {
        start(*job);
        return true;
      } else if (rules_.policy == SchedulingPolicy::fifo) {
        break;
      } else if (reservations < depth && plan.reserve(length, job->nodes)) {
        ++reservations;
      }
    }
    return false;
  }

  void schedule() {
    while (pass()) {
    }
    needs_pass_ = false;
  }

  const Scenario& scenario_;
  const SchedulerSpec& rules_;
  Random& random_;
  double horizon_;
  double now_ = 0;
  std::vector<Node> nodes_;
  std::deque<Job> jobs_;
  std::vector<Job*> queue_;
  std::vector<Job*> running_;
  std::vector<std::size_t> submitted_;  // by group
  std::vector<double> arrivals_;        // the next of each group
  std::vector<double> faults_;          // the next of each mode
  std::set<double> wake_ups_;           // when a hold or a run's safety ends
  bool needs_pass_ = false;
  std::size_t serials_ = 0;
  int unfinished_ = 0;  // of the measured jobs

  std::array<double, 8> by_step_{};  // node-seconds, as are the rest
  double lost_ = 0;
  double preempted_ = 0;
  double idle_ = 0;
  double repair_ = 0;
};

}  // namespace

SharedHistory simulate_shared(const Scenario& scenario, Random& random) {
  return SharedCluster(scenario, random).run();
}

}  // namespace faultline::reference
