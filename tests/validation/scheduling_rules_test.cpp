// The rules of docs/model/scheduling.md, on histories that were worked by hand.

#include <fmt/format.h>

#include <set>

#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "validation/shared_history.hpp"

namespace faultline::test {
namespace {

/// The one history of a scenario in which nothing is random.
class Worked {
 public:
  explicit Worked(const std::string& toml, std::vector<std::string> keys = {}) {
    keys.emplace_back("run.warmup=0s");
    model_ = model_of(toml, keys);
    history_ = whole_trace(model_);
  }

  /// The hours in which each job held nodes, as in "a 0-2 5-8, b 2-5".
  [[nodiscard]] std::string runs() const {
    std::vector<std::string> jobs;
    for (const auto& [job, runs] : runs_by_job(model_, history_)) {
      std::string& text = jobs.emplace_back(model_.shared->groups[job.first].name);
      for (const Trace::Run& run : runs) text += fmt::format(" {:.6g}-{:.6g}", run.start, run.end);
    }
    return fmt::format("{}", fmt::join(jobs, ", "));
  }

  [[nodiscard]] const SharedOutcome& outcome() const { return *history_.shared; }
  [[nodiscard]] Approx operator[](NodeAccount account) const {
    return Approx(outcome()[account]).margin(1e-9);
  }

 private:
  Model model_;
  Trace history_;
};

/// Node 0 fails at 3 h, and its repair takes 20 h.
const std::string node_0_fails =
    R"(failure.crash={ unit = "node", every = "100000 h", first = "3 h", repair = "20 h" })";

TEST_CASE("the three policies differ in whom a small job may delay", "[scheduling]") {
  const std::string toml = R"(
    cluster.nodes = 4
    jobs.a = { nodes = 2, work = "4 h" }
    jobs.b = { nodes = 3, work = "2 h", submit = "1 h" }
    jobs.c = { nodes = 4, work = "1 h", submit = "1.5 h" }
    jobs.d = { nodes = 1, work = "9 h", submit = "2 h" }
    jobs.e = { nodes = 1, work = "1 h", submit = "3 h" }
  )";
  CHECK(Worked(toml, {"scheduler.policy=fifo"}).runs() == "a 0-4, b 4-6, c 6-7, d 7-16, e 7-8");
  CHECK(Worked(toml).runs() == "a 0-4, b 4-6, c 11-12, d 2-11, e 3-4");
  CHECK(Worked(toml, {"scheduler.policy=conservative"}).runs() ==
        "a 0-4, b 4-6, c 6-7, d 7-16, e 3-4");
}

TEST_CASE("a job beyond its team's quota runs only on idle nodes, and yields", "[scheduling]") {
  const std::string toml = R"(
    cluster.nodes = 4
    teams = { x = { quota = 2 }, y = { quota = 2 } }
    jobs.a = { nodes = 2, work = "10 h", team = "x", priority = 5 }
    jobs.b = { nodes = 2, work = "10 h", team = "x", priority = 5, submit = "1 h" }
    jobs.c = { nodes = 2, work = "3 h", team = "y", submit = "2 h" }
  )";
  CHECK(Worked(toml).runs() == "a 0-10, b 1-11, c 10-13");
  CHECK(Worked(toml, {"jobs.c.submit=1h"}).runs() == "a 0-10, b 4-14, c 1-4");
  const Worked preempting(toml, {"scheduler.preempt=true"});
  CHECK(preempting.runs() == "a 0-10, b 1-2 5-15, c 2-5");
  CHECK(preempting.outcome().teams[0].node_hours == near(42, 1e-9));
  CHECK(preempting.outcome().teams[1].node_hours == near(6, 1e-9));
}

TEST_CASE("victims are of the lowest priority, the latest started, and few", "[scheduling]") {
  const std::string toml = R"(
    cluster.nodes = 6
    scheduler.preempt = true
    checkpoint.interval = "continuous"
    jobs.a = { nodes = 3, work = "10 h" }
    jobs.b = { nodes = 1, work = "10 h", submit = "1 h" }
    jobs.c = { nodes = 1, work = "10 h", submit = "2 h" }
    jobs.d = { nodes = 1, work = "10 h", submit = "3 h", priority = 1 }
    jobs.urgent = { work = "1 h", submit = "4 h", priority = 2 }
  )";
  const auto with_urgent = [&](int nodes) {
    return Worked(toml, {fmt::format("jobs.urgent.nodes={}", nodes)}).runs();
  };
  CHECK(with_urgent(1) == "a 0-10, b 1-11, c 2-4 5-13, d 3-13, urgent 4-5");
  CHECK(with_urgent(2) == "a 0-10, b 1-4 5-12, c 2-4 5-13, d 3-13, urgent 4-5");
  CHECK(with_urgent(3) == "a 0-4 5-11, b 1-11, c 2-12, d 3-13, urgent 4-5");
  CHECK(with_urgent(4) == "a 0-4 5-11, b 1-11, c 2-4 5-13, d 3-13, urgent 4-5");
  // Nobody yields while that would not be enough.
  CHECK(Worked(toml, {"jobs.urgent.nodes=6", "jobs.urgent.priority=1"}).runs() ==
        "a 0-10, b 1-11, c 2-12, d 3-13, urgent 13-14");
}

const std::string one_victim = R"(
  cluster.nodes = 2
  scheduler.preempt = true
  checkpoint = { interval = "4 h", cost = "0.5 h" }
  recovery.restart = "0.25 h"
  jobs.low = { nodes = 2, work = "8 h" }
  jobs.urgent = { nodes = 2, work = "1 h", submit = "5.5 h", priority = 1 }
)";

TEST_CASE("a victim loses its unsaved work, and restarts", "[scheduling]") {
  const Worked history(one_victim);
  CHECK(history.runs() == "low 0-5.5 6.5-10.75, urgent 5.5-6.5");
  CHECK(history[NodeAccount::productive] == 18);
  CHECK(history[NodeAccount::preempted] == 2);
  CHECK(history[NodeAccount::checkpoint] == 1);
  CHECK(history[NodeAccount::restart] == 0.5);
  CHECK(history.outcome().second_order_node_hours == 0);
  CHECK(history.outcome().groups[0].all.preemptions == 1);
  CHECK(history.outcome().groups[0].all.queue_time.totals().sum == near(1, 1e-9));
}

TEST_CASE("a run is safe until preempt_after", "[scheduling]") {
  CHECK(Worked(one_victim, {"scheduler.preempt_after=7h"}).runs() == "low 0-7 8-12.25, urgent 7-8");
  CHECK(Worked(one_victim, {"scheduler.preempt_after=9h"}).runs() == "low 0-8.5, urgent 8.5-9.5");
}

TEST_CASE("a victim saves its work if a checkpoint fits in its grace", "[scheduling]") {
  // It computes until 6 h, saves 5.5 h of work, and so has 2.5 h left.
  const Worked saved(one_victim, {"scheduler.grace=1h"});
  CHECK(saved.runs() == "low 0-6.5 7.5-10.25, urgent 6.5-7.5");
  CHECK(saved[NodeAccount::preempted] == 0);
  const Worked too_short(one_victim, {"scheduler.grace=0.25h"});
  CHECK(too_short.runs() == "low 0-5.75 6.75-11, urgent 5.75-6.75");
  CHECK(too_short[NodeAccount::preempted] == 2.5);
  CHECK(Worked(one_victim, {"scheduler.grace=5h"}).runs() == "low 0-8.5, urgent 8.5-9.5");
}

TEST_CASE("grace saves nothing of a job that has no checkpoints", "[scheduling]") {
  const Worked history(one_victim,
                       {"scheduler.grace=1h", "checkpoint.interval=none", "checkpoint.cost=0s"});
  CHECK(history.runs() == "low 0-6.5 7.5-15.75, urgent 6.5-7.5");
  CHECK(history[NodeAccount::preempted] == 13);
}

const std::string limited = R"(
  cluster.nodes = 1
  checkpoint.interval = "2 h"
  recovery.restart = "0.5 h"
  jobs.a = { nodes = 1, work = "8 h", limit = "5 h" }
  jobs.b = { nodes = 1, work = "1 h", submit = "1 h" }
)";

TEST_CASE("a run stops at its limit, and goes on from its last checkpoint", "[scheduling]") {
  const Worked history(limited);
  CHECK(history.runs() == "a 0-5 5-9.5, b 9.5-10.5");
  CHECK(history[NodeAccount::preempted] == 1);
  CHECK(Worked(limited, {"jobs.a.limit=8h"}).runs() == "a 0-8, b 8-9");
  CHECK_THROWS_AS(Worked(limited, {"jobs.a.limit=2.25h"}), InputError);
}

TEST_CASE("a requeued job can be held, or lose its place", "[scheduling]") {
  CHECK(Worked(limited, {"scheduler.requeue_hold=2h"}).runs() == "a 0-5 7-11.5, b 5-6");
  CHECK(Worked(limited, {"scheduler.requeue_keeps_place=false"}).runs() == "a 0-5 6-10.5, b 5-6");
}

TEST_CASE("the reserve serves replacements and starts no job", "[scheduling]") {
  const std::string toml = R"(
    cluster.nodes = 3
    scheduler.on_fault = "replace"
    checkpoint.interval = "continuous"
    recovery = { detect = "0.5 h", restart = "0.5 h" }
    jobs.a = { nodes = 2, work = "5 h" }
    jobs.b = { nodes = 1, work = "8 h", submit = "1 h" }
  )";
  CHECK(Worked(toml, {node_0_fails, "scheduler.reserve=1"}).runs() == "a 0-3.5 3.5-6, b 6-14");
  const Worked without(toml, {node_0_fails});
  CHECK(without.runs() == "a 0-3.5 3.5-9 9-11.5, b 1-9");
  CHECK(without[NodeAccount::wait] == 5.5);
  CHECK(without[NodeAccount::detect] == 1);
  CHECK(without[NodeAccount::repair] == 8);
}

TEST_CASE("a job that a fault stops pre-empts others: second-order pre-emption", "[scheduling]") {
  const std::string toml = R"(
    cluster.nodes = 6
    scheduler.preempt = true
    checkpoint.interval = "2 h"
    recovery.restart = "0.5 h"
    jobs.large = { nodes = 4, work = "6 h", priority = 1 }
    jobs.small = { nodes = 2, work = "4 h", submit = "0.5 h" }
  )";
  const Worked requeued(toml, {node_0_fails});
  CHECK(requeued.runs() == "large 0-3 3-7.5, small 0.5-3 7.5-10");
  for (const Worked& history :
       {requeued, Worked(toml, {node_0_fails, "scheduler.on_fault=replace"})}) {
    CHECK(history[NodeAccount::lost] == 4);
    CHECK(history[NodeAccount::preempted] == 1);
    CHECK(history[NodeAccount::restart] == 3);
    CHECK(history.outcome().second_order_node_hours == near(2, 1e-9));
  }
}

TEST_CASE("a fault of a node stops all the small jobs on it", "[scheduling]") {
  const Worked history(R"(
    cluster = { nodes = 2, gpus_per_node = 4 }
    jobs.a = { gpus = 2, work = "5 h" }
    jobs.b = { gpus = 1, work = "5 h", submit = "1 h" }
    jobs.c = { gpus = 2, work = "5 h", submit = "2 h" }
  )",
                       {node_0_fails});
  CHECK(history.runs() == "a 0-3 3-8, b 1-3 7-12, c 2-7");
  CHECK(history[NodeAccount::lost] == 2);
}

TEST_CASE("segments strand the nodes that are left in their racks", "[scheduling]") {
  const Worked history(R"(
    cluster = { nodes = 12, nodes_per_rack = 4 }
    jobs.a = { count = 4, nodes = 3, work = "1 h", locality = { nodes = 3 } }
  )");
  CHECK(history.runs() == "a 0-1, a 0-1, a 0-1, a 1-2");
  CHECK(history.outcome().stranded_node_hours == near(4, 1e-9));
  CHECK(history[NodeAccount::idle] == 12);
}

TEST_CASE("a node's next job inherits its straggler", "[scheduling]") {
  const Worked history(R"(
    cluster.nodes = 1
    jobs.a = { nodes = 1, work = "2 h" }
    jobs.b = { nodes = 1, work = "1 h", submit = "4 h" }
    [failure.slow]
    unit = "node"
    effect = "slow"
    slowdown = 2
    every = "100000 h"
    first = "1 h"
    detect = "100 h"
    repair = "1 h"
  )");
  CHECK(history.runs() == "a 0-3, b 4-6");
  CHECK(history[NodeAccount::slowdown] == 2);
}

TEST_CASE("an elastic job stays in the queue until a replica's nodes are free", "[scheduling]") {
  const Worked history(R"(
    cluster.nodes = 2
    [jobs.a]
    count = 2
    submit = "4 h"
    nodes = 2
    work = "1 h"
    elastic = { policy = "shrink", replica_nodes = 1 }
  )",
                       {node_0_fails});
  CHECK(history.runs() == "a 4-6, a 6-8");
}

TEST_CASE("the lead retires no node that would not be replaced", "[scheduling]") {
  const Model model = model_of(R"(
    cluster.nodes = 10
    jobs.a = { every = "1 h", nodes = 1, work = "5 h" }
    checkpoint.interval = "continuous"
    failure.node = { unit = "node", mtbf = "20 h", repair = "1 s" }
    retirement.faults = 1
    run.horizon = "1 s"
  )");
  REQUIRE(model.shared->lead > 10);
  CHECK(Simulator(model).run({1, 0}).shared->peak_nodes_out == 0);
}

TEST_CASE("a load that only faults make too great gets no long lead", "[scheduling]") {
  const Model model = model_of(R"(
    cluster.nodes = 4
    jobs.a = { every = "20 min", nodes = 1, work = "1 h" }
    checkpoint.interval = "continuous"
    failure.bug = { unit = "job", mtbf = "1 h", detect = "1 h" }
    run.horizon = "100 h"
  )");
  CHECK(model.shared->lead <= 1000);
  CHECK(model.shared->lead_is_cut_short);
}

TEST_CASE("a folded trace starts anywhere, and has each job once in a round", "[scheduling]") {
  const Scratch folder;
  const std::string path =
      folder.write("jobs.csv", "submit,duration,nodes\n0,60,1\n3600,60,2\n14400,60,3\n").string();
  const std::string toml = fmt::format("cluster.nodes = 3\njobs.a.trace = '{}'", path);
  CHECK(Worked(toml, {"jobs.a.load=2"}).runs() == "a 0-0.0166667, a 0.5-0.516667, a 2-2.01667");

  const Model model = model_of(toml, {"jobs.a.fold=true"});
  Moments phase;  // of the first job's submission, which is uniform in the round
  Moments phase_squared;
  for (std::uint64_t index = 0; index < 500; ++index) {
    const Trace history = whole_trace(model, {1, index});
    const double round = history.shared->hours;
    std::multimap<std::uint32_t, double> submitted;  // by nodes
    for (const Trace::Run& run : history.runs) {
      if (run.submitted < 0 || run.submitted >= round) continue;
      submitted.emplace(model.shared->kinds[run.kind].nodes, run.submitted);
    }
    REQUIRE(history.shared->groups[0].all.completed == 3);
    REQUIRE(submitted.size() == 3);
    const double first = submitted.find(1)->second;
    REQUIRE(std::fmod(submitted.find(2)->second - first + round, round) == near(1, 1e-5));
    REQUIRE(std::fmod(submitted.find(3)->second - first + round, round) == near(4, 1e-5));
    phase.add(first / round);
    phase_squared.add(first * first / (round * round));
  }
  check_within_4_se(estimate_mean(phase), 1.0 / 2);
  check_within_4_se(estimate_mean(phase_squared), 1.0 / 3);
}

}  // namespace
}  // namespace faultline::test
