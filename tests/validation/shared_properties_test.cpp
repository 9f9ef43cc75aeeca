// What must hold in every history of a shared cluster, whatever its mechanisms.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/catch.hpp"
#include "support/random_scenario.hpp"
#include "validation/shared_history.hpp"

namespace faultline::test {
namespace {

/// Checks the engine's sums against its list of runs, and that list against the rules.
class Audit {
 public:
  Audit(const Scenario& scenario, const Model& model, const Trace& history)
      : scenario_(scenario),
        shared_(*model.shared),
        history_(history),
        outcome_(*history.shared),
        jobs_(runs_by_job(model, history)) {
    check_node_hours();
    check_requests();
    check_owners();
    check_repairs();
    check_runs();
    if (outcome_.unfinished == 0) check_littles_law();
    if (outcome_.unfinished == 0 && !scenario.run.horizon) check_work();
  }

  /// Empty if all is well.
  [[nodiscard]] const std::string& breaches() const { return breaches_; }

 private:
  void expect(bool holds, const char* rule, double time) {
    if (!holds && breaches_.size() < 300) breaches_ += fmt::format("{}, at {} h; ", rule, time);
  }

  void expect_equal(const char* what, double value, double truth) {
    if (std::abs(value - truth) <= 1e-6 * (1 + std::abs(truth))) return;
    breaches_ += fmt::format("{} is {}, not {}; ", what, value, truth);
  }

  static std::vector<std::uint32_t> nodes_of(const Trace::Run& run) {
    std::vector<std::uint32_t> nodes;
    for (const auto& [first, count] : run.nodes) {
      for (std::uint32_t i = 0; i < count; ++i) nodes.push_back(first + i);
    }
    return nodes;
  }

  [[nodiscard]] double share_of_node(const Trace::Run& run) const {
    const JobKind& kind = shared_.kinds[run.kind];
    return kind.nodes > 0 ? 1 : kind.gpus / static_cast<double>(scenario_.cluster.gpus_per_node);
  }

  void check_node_hours() {
    const auto& hours = outcome_.node_hours;
    const double all = std::accumulate(hours.begin(), hours.end(), 0.0);
    expect_equal("the sum of the accounts", all,
                 outcome_.hours * static_cast<double>(scenario_.cluster.nodes));
    double held = 0;
    for (const Trace::Run& run : history_.runs) {
      held += std::max(0.0, std::min(run.end, outcome_.hours) - std::max(run.start, 0.0)) *
              share_of_node(run) * static_cast<double>(nodes_of(run).size());
    }
    expect_equal("the time that jobs held",
                 all - outcome_[NodeAccount::idle] - outcome_[NodeAccount::repair], held);
    double by_group = 0;
    for (const JobSetOutcome& group : outcome_.groups) by_group += group.node_hours;
    for (const ServiceOutcome& service : outcome_.services) by_group += service.node_hours;
    expect_equal("the sum of the groups' node-hours", by_group, held);
    expect(outcome_.stranded_node_hours <= outcome_[NodeAccount::idle] + 1e-6,
           "more is stranded than idle", outcome_.hours);
    if (shared_.lead > 0 || scenario_.run.warmup || scenario_.today) return;
    expect(std::ranges::min(hours) > -1e-6, "an account is negative", outcome_.hours);
  }

  void check_requests() {
    for (const ServiceOutcome& service : outcome_.services) {
      const auto& causes = service.missed_by_cause;
      const double rounding = 1e-9 * service.requests;
      expect_equal("the sum of the causes", std::accumulate(causes.begin(), causes.end(), 0.0),
                   service.missed);
      expect(std::ranges::min(causes) >= -rounding, "a cause is negative", outcome_.hours);
      expect(service.failed + service.shed + service.corrupt <= service.missed + rounding &&
                 service.missed <= service.requests + rounding,
             "a part of the requests is more than its whole", outcome_.hours);
      expect(std::ranges::max(service.replica_hours) <= service.node_hours + 1e-6,
             "a replica serves without nodes", outcome_.hours);
    }
  }

  void check_owners() {
    std::map<std::uint32_t, std::map<double, double>> changes;  // by node and time
    for (const Trace::Run& run : history_.runs) {
      for (const std::uint32_t node : nodes_of(run)) {
        expect(node < scenario_.cluster.nodes, "a node does not exist", run.start);
        changes[node][run.start] += share_of_node(run);
        changes[node][run.end] -= share_of_node(run);
      }
    }
    for (const auto& [node, of_node] : changes) {
      double owned = 0;
      for (const auto& [time, change] : of_node) {
        owned += change;
        expect(owned <= 1, "a node has two owners", time);
      }
    }
  }

  /// A job may hold a faulty node until it has found the fault, but no job may be given one.
  void check_repairs() {
    for (const Trace::Failure& failure : history_.failures) {
      const FailureSpec* mode =
          failure.mode < scenario_.failures.size() ? &scenario_.failures[failure.mode] : nullptr;
      if (mode == nullptr || mode->unit != Unit::node || !failure.repaired) continue;
      if (failure.impact != Trace::Impact::spare || mode->effect != Effect::crash) continue;
      for (const Trace::Run& run : history_.runs) {
        if (run.end <= failure.time || run.start >= *failure.repaired - 1e-9) continue;
        expect(std::ranges::count(nodes_of(run), failure.unit) == 0, "a job holds a node in repair",
               run.start);
      }
    }
  }

  void check_runs() {
    for (const auto& [job, runs] : jobs_) {
      const JobGroup& group = shared_.groups[job.first];
      double free_from = runs.front().submitted;
      for (const Trace::Run& run : runs) {
        if (group.is_main_job && scenario_.today) continue;  // it ran before time 0
        expect(run.start >= free_from && run.end >= run.start, "runs are out of order", run.start);
        free_from = run.end;
        expect(run.how != Trace::Run::End::completed || &run == &runs.back(),
               "a job runs after its end", run.end);
        expect(run.end - run.start <= group.limit.value_or(INFINITY) + 1e-6,
               "a run outlasts its limit", run.end);
        expect(run.how != Trace::Run::End::preempted ||
                   (shared_.scheduler.preempt && !group.is_main_job),
               "a job is pre-empted that may not be", run.end);
        if (job.first < scenario_.jobs.size()) check_placement(run, scenario_.jobs[job.first]);
      }
    }
  }

  void check_placement(const Trace::Run& run, const JobGroupSpec& group) {
    const std::vector<std::uint32_t> nodes = nodes_of(run);
    const std::uint32_t size = std::max(1U, shared_.kinds[run.kind].nodes);
    expect(nodes.size() <= size, "a job has too many nodes", run.start);
    if (run.how != Trace::Run::End::completed || group.elastic) return;
    expect(nodes.size() == size, "a job ends with too few nodes", run.end);
    if (!group.locality) return;
    std::map<std::int64_t, std::int64_t> by_rack;
    for (const std::uint32_t node : nodes) ++by_rack[node / scenario_.cluster.nodes_in(Unit::rack)];
    for (const auto& [rack, count] : by_rack) {
      expect(count % group.locality->nodes == 0, "a segment is split", run.end);
    }
  }

  /// The area under the number of jobs in the system, or in the queue, is the sum of their times.
  void check_littles_law() {
    for (std::size_t group = 0; group < scenario_.jobs.size(); ++group) {
      std::map<double, std::pair<int, int>> changes;  // of the jobs present, and of those running
      double count = 0;
      for (const auto& [job, runs] : jobs_) {
        const double submitted = runs.front().submitted;
        if (job.first != group || submitted < 0) continue;
        if (submitted >= shared_.measured_until.value_or(INFINITY)) continue;
        ++count;
        ++changes[submitted].first;
        --changes[runs.back().end].first;
        for (const Trace::Run& run : runs) {
          ++changes[run.start].second;
          --changes[run.end].second;
        }
      }
      double in_system = 0;
      double in_queue = 0;
      for (const auto& [time, change] : changes) {
        in_system -= time * change.first;
        in_queue -= time * (change.first - change.second);
      }
      const JobTotals& totals = outcome_.groups[group].all;
      expect_equal("the jobs submitted", static_cast<double>(totals.submitted), count);
      expect_equal("the jobs completed", static_cast<double>(totals.completed), count);
      expect_equal("the turnaround", totals.turnaround.totals().sum, in_system);
      expect_equal("the queue time", totals.queue_time.totals().sum, in_queue);
    }
  }

  /// Where the ledger covers every job to its end, the productive time is the jobs' work.
  void check_work() {
    double gpu_work = 0;
    for (const JobSetOutcome& group : outcome_.groups) gpu_work += group.all.gpu_work;
    expect_equal("the productive time", outcome_[NodeAccount::productive],
                 gpu_work / static_cast<double>(scenario_.cluster.gpus_per_node));
  }

  const Scenario& scenario_;
  const SharedModel& shared_;
  const Trace& history_;
  const SharedOutcome& outcome_;
  std::map<JobName, std::vector<Trace::Run>> jobs_;
  std::string breaches_;
};

TEST_CASE("every history of a random shared cluster keeps the rules", "[shared-properties]") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 500));
  const std::string toml =
      seed < 300 ? random_shared_scenario(seed) : random_service_scenario(seed);
  CAPTURE(seed, toml);
  Scenario scenario = parse_scenario(toml);
  Model model = resolve(scenario);
  if (model.shared->lead > 200) {  // near its capacity, which would take seconds
    scenario.run.warmup = std::chrono::hours(20);
    model = resolve(scenario);
  }
  Simulator simulator(model);
  for (std::uint64_t index = 0; index < 3; ++index) {
    CAPTURE(index);
    const Trace history = trace(model, {seed, index}, 400);
    if (history.shared == nullptr) break;  // a few overloads have too many runs to audit
    const std::string breaches = Audit(scenario, model, history).breaches();
    CAPTURE(breaches);
    REQUIRE(breaches.empty());
    // A trace starts from a new simulator, so this also shows that a used one keeps nothing.
    REQUIRE(simulator.run({seed, index}).shared->node_hours == history.shared->node_hours);
  }
}

}  // namespace
}  // namespace faultline::test
