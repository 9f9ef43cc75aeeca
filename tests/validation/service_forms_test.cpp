// Services against closed forms, Markov chains and worked histories. Times are in hours.

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "support/catch.hpp"
#include "support/sampled.hpp"
#include "validation/shared_history.hpp"

namespace faultline::test {
namespace {

using ServiceKeys = std::vector<std::string>;

/// Each replica can answer 4 requests a second.
const std::string plain_service = R"(
  cluster = { nodes = 8, nodes_per_rack = 2 }
  run.horizon = "240 h"
  [services.s]
  replicas = 4
  slots = 8
  request = { dist = "exponential", mean = "2 s" }
  demand = 10
  max_wait = "1 s"
)";

const std::string token_service = R"(
  cluster.nodes = 8
  run.horizon = "1 h"
  [services.s]
  replicas = 5
  slots = 16
  tokens = { input = 1000, output = 200 }
  prefill = 10000
  token_time = { alone = "10 ms", full = "25 ms" }
  objective = { first_token = "0.6 s", per_token = "22 ms" }
  demand = 14
)";

Sampled sampled_service(const std::string& toml, const ServiceKeys& keys, std::uint64_t count = 1) {
  return {toml, count, {keys.begin(), keys.end()}};
}

double of_service(const Sampled& run, const std::string& name) {
  return run.mean("services.s." + name).value;
}

double late_by_erlang_c(int slots, double demand, double seconds, double max_wait) {
  const double offered = demand * seconds;
  if (offered >= slots) return 1;
  double blocked = 1;
  for (int n = 1; n <= slots; ++n) blocked = offered * blocked / (n + offered * blocked);
  const double waits = blocked / (1 - offered / slots * (1 - blocked));
  return waits * std::exp(-(slots - offered) * max_wait / seconds);
}

double binomial_chance(int count, int of, double chance) {
  const double ways = std::tgamma(of + 1) / std::tgamma(count + 1) / std::tgamma(of - count + 1);
  return ways * std::pow(chance, count) * std::pow(1 - chance, of - count);
}

/// Also requires the sample to be large enough that an error of a tenth would show.
void check_miss(const Sampled& run, const std::string& name, double truth) {
  const Estimate estimate = run.mean("services.s." + name);
  check_within_4_se(estimate, truth);
  CHECK(estimate.standard_error < 0.025 * std::min(truth, 1 - truth));
}

TEST_CASE("a service with no fault waits as Erlang C says", "[services]") {
  const auto [replicas, slots, load] = GENERATE(table<int, int, double>(
      {{1, 1, 0.5}, {4, 1, 0.05}, {4, 8, 0.8}, {7, 3, 0.999}, {1000, 64, 0.99}, {1000, 64, 0.97}}));
  const double demand = load * replicas * slots / 2;
  const Sampled run = sampled_service(
      plain_service, {"cluster.nodes=1000", fmt::format("services.s.replicas={}", replicas),
                      fmt::format("services.s.slots={}", slots), "services.s.max_wait=1ms",
                      fmt::format("services.s.demand={}", demand)});
  CAPTURE(replicas, slots, load);
  CHECK(of_service(run, "missed_by_cause.demand") ==
        near(late_by_erlang_c(replicas * slots, demand, 2, 0.001), 1e-8));
  CHECK(of_service(run, "served") == 1);
  CHECK(of_service(run, "replicas_up") == near(replicas));
  CHECK(run.mean("cluster.time.serving").value == near(replicas / 1000.0));
}

TEST_CASE("one slot with a constant time waits as Pollaczek and Khinchine say", "[services]") {
  // The chance of a wait of over t is C exp(-t / m), so two of them give its mean, C m.
  const auto late = [](const char* wait) {
    return of_service(
        sampled_service(plain_service,
                        {"services.s.replicas=1", "services.s.slots=1", "services.s.request=2s",
                         "services.s.demand=0.3", std::string("services.s.max_wait=") + wait}),
        "missed.late");
  };
  CHECK(late("0s") / std::log(late("0s") / late("1s")) == near(0.6 * 2 / (2 * 0.4), 1e-9));
}

TEST_CASE("tokens slow down as a birth-death chain says", "[services]") {
  const auto late_by_chain = [](int replicas, double demand, double most_in_use) {
    const auto rate = [](int in_use) { return in_use / (0.1 + 200 * (0.009 + 0.001 * in_use)); };
    double all = 0;
    double late = 0;
    double weight = 1;
    for (int found = 0; found < 5000; ++found) {
      all += weight;
      if (found + 1 > replicas * most_in_use) {
        // Once all slots are in use, a request waits for `ahead` departures within 0.5 s.
        const int ahead = found - 16 * replicas + 1;
        const double expected = 0.5 * replicas * rate(16);
        double chance = most_in_use < 16 ? 1 : 0;
        double term = std::exp(-expected);
        for (int k = 0; most_in_use == 16 && k < ahead; term *= expected / ++k) chance += term;
        late += weight * chance;
      }
      const int held = std::min(found + 1, 16 * replicas);
      const int fuller = held % replicas;
      weight *= demand /
                (fuller * rate(held / replicas + 1) + (replicas - fuller) * rate(held / replicas));
    }
    return late / all;
  };
  const int replicas = GENERATE(5, 6, 8);
  const std::string count = fmt::format("services.s.replicas={}", replicas);
  CHECK(of_service(sampled_service(token_service, {count}), "missed.late") ==
        near(late_by_chain(replicas, 14, 13), 1e-8));
  CHECK(of_service(sampled_service(token_service, {count, "services.s.objective.per_token=22.7ms"}),
                   "missed.late") == near(late_by_chain(replicas, 14, 13.7), 1e-8));
  CHECK(of_service(sampled_service(token_service, {count, "services.s.objective.per_token=25ms"}),
                   "missed.late") == near(late_by_chain(replicas, 14, 16), 1e-8));
}

TEST_CASE("a replica prefills one request at a time, and long prompts are late", "[services]") {
  const Sampled run = sampled_service(R"(
    cluster.nodes = 1
    run.horizon = "1 h"
    [services.s]
    replicas = 1
    slots = 64
    tokens = { input = { dist = "exponential", mean = 1000 }, output = 1 }
    prefill = 1000
    objective.first_token = "4 s"
    demand = 0.5)",
                                      {});
  CHECK(of_service(run, "missed.late") == near(std::exp(-(1 - 0.5) * 4), 1e-4));  // as in M/M/1
}

TEST_CASE("with independent faults, Erlang C is mixed over a binomial", "[services]") {
  const Sampled run = sampled_service(
      plain_service,
      {"cluster.nodes=4", "run.horizon=" + std::string(GENERATE("1h", "60h")),
       R"(failure.n={ unit = "node", mtbf = "20 h", repair = { dist = "gamma", shape = 2, mean = "5 h" } })"},
      12'000);
  double late = 0;
  double served = 0;
  double available = 0;
  for (int up = 0; up <= 4; ++up) {
    const double chance = binomial_chance(up, 4, 0.8);
    late += chance * late_by_erlang_c(8 * up, 10, 2, 1);
    served += chance * std::min(1.0, 0.4 * up);
    available += up >= 3 ? chance : 0;
  }
  check_miss(run, "service_reliability", 1 - late);
  check_miss(run, "served", served);
  check_miss(run, "availability", available);
  check_within_4_se(run.mean("services.s.replicas_up"), 3.2);
  check_miss(run, "missed_by_mode.n", late - late_by_erlang_c(32, 10, 2, 1));
}

TEST_CASE("a stopped replica loses its share of requests until it is detected", "[services]") {
  const auto [fault, detect] = GENERATE(
      table<std::string, double>({{R"(unit = "node", repair = "1 min", detect = "1 h")", 1},
                                  {R"(unit = "job", effect = "hang")", 0.5}}));
  const Sampled run = sampled_service(
      plain_service,
      {"services.s.replicas=2", "services.s.demand=1", "services.s.start=30min", "run.warmup=50h",
       "recovery.diagnose=15min", "recovery.restart=9h", "diagnosis.timeout=30min",
       fmt::format(R"(failure.n={{ {}, mtbf = "10 h", idle_factor = 0 }})", fault)},
      400);
  const double cycle = 10 + detect + 0.25 + 0.5;
  const double up = 10 / cycle;
  const double dead = detect / cycle;
  const double down = 1 - up - dead;
  check_miss(run, "missed.failed", dead * dead + 2 * dead * (down + up / 2));
  check_within_4_se(run.mean("services.s.missed.shed"), down * down);
  check_within_4_se(run.mean("services.s.replicas_up"), 2 * up);
}

TEST_CASE("a crash cuts off the answers that its replica is streaming", "[services]") {
  // A replica that gets 2 requests a second has n = 2 (0.1 + 200 (0.009 + 0.001 n)) in progress.
  const Sampled run =
      sampled_service(token_service,
                      {"services.s.demand=10", "services.s.objective={ per_token = '1 s' }",
                       R"(failure.n={ unit = "node", mtbf = "1 h", repair = "1 s" })"},
                      500);
  check_miss(run, "missed.failed", 5 * (3.8 / 0.6) / (10 * 3600));
}

TEST_CASE("spread replicas outlive a rack, and packed ones do not", "[services]") {
  const auto with = [](const std::string& placement) {
    return sampled_service(
        plain_service,
        {"services.s.replicas=2", "services.s.demand=1", "services.s.start=1h",
         "services.s.placement=" + placement, "cluster.nodes=16", "run.warmup=20h",
         R"(failure.r={ unit = "rack", mtbf = "10 h", repair = "1 s" })"},
        600);
  };
  const double down = 1 - std::exp(-0.1);  // a fault came within the last hour
  check_miss(with("packed"), "availability", 1 - down);
  check_within_4_se(with("spread").mean("services.s.availability"), 1 - down * down);
}

TEST_CASE("replicas go back to their own racks, and so stay spread", "[services]") {
  // A replica is down for the hour after a fault of its rack, and its stand-in's rack has no time
  // to fail. Without rebalancing, a fault leaves both in the other rack.
  const auto availability = [](const char* rebalance) {
    return sampled_service(
               plain_service,
               {"services.s.replicas=2", "services.s.demand=1", "services.s.start=1h",
                "services.s.placement=spread", "cluster.nodes=4", "run.warmup=100h", rebalance,
                R"(failure.r={ unit = "rack", mtbf = "10 h", repair = "1 s" })"},
               600)
        .mean("services.s.availability");
  };
  const double down = 1 - std::exp(-0.1);
  check_within_4_se(availability("services.s.rebalance=true"), 1 - down * down);
  CHECK(availability("services.s.rebalance=false").value < 1 - 3 * down * down);
}

TEST_CASE("a drain with no stated time falls at any hour of a daily demand", "[services]") {
  // All requests come after noon. A drain at midnight, when it is due, would miss none.
  const auto [every, drains] = GENERATE(table<std::string, double>({{"48 h", 5}, {"24 h", 10}}));
  const Sampled run = sampled_service(
      plain_service,
      {"cluster.nodes=1", "services.s.replicas=1", "services.s.max_wait=1h",
       "services.s.demand={ peak = 1, daily = [0, 1] }",
       fmt::format(
           R"(failure.m={{ unit = "node", effect = "drain", every = "{}", repair = "6 min" }})",
           every)},
      2000);
  check_within_4_se(run.mean("services.s.missed.shed"), drains * 0.1 / 240);
}

TEST_CASE("a straggler slows its share of the tokens, and corruption spoils its share",
          "[services]") {
  // Each replica ails for 2 h in a cycle of 12 h.
  const ServiceKeys two{"services.s.replicas=2", "services.s.demand=0.01", "run.horizon=240h",
                        "run.warmup=50h"};
  const auto with = [&](const char* effect) {
    ServiceKeys keys = two;
    keys.push_back(fmt::format(
        R"(failure.n={{ unit = "node", mtbf = "10 h", detect = "2 h", repair = "1 s", {} }})",
        effect));
    return sampled_service(token_service, keys, 400);
  };
  const double ails = 1.0 / 6;
  check_miss(with(R"(effect = "slow", slowdown = 3)"), "missed_by_mode.n",
             ails * ails + 2 * ails * (1 - ails) / 4);
  check_within_4_se(with(R"(effect = "slow", slowdown = 3)").mean("cluster.interruptions.n"),
                    2 * 240 / 12.0);
  check_miss(with(R"(effect = "corrupt")"), "missed.corrupt", ails);
}

TEST_CASE("maintenance takes replicas away, and the backlog after it counts", "[services]") {
  // The one replica is out from 10 h to 11 h, and then has 4 - 3 requests a second to spare.
  const auto [patience, shed, backlog] = GENERATE(
      table<std::string, double, double>({{"0s", 1, 0}, {"15min", 0.75, 0.75}, {"2h", 0, 3}}));
  const Sampled run = sampled_service(
      plain_service,
      {"cluster.nodes=1", "services.s.replicas=1", "services.s.demand=3", "services.s.max_wait=1h",
       "services.s.start=10min", "services.s.patience=" + patience, "run.horizon=20h",
       R"(failure.m={ unit = "node", effect = "drain", every = "100 h", first = "10 h", repair = "50 min" })"});
  CHECK(of_service(run, "missed.failed") == 0);
  CHECK(20 * of_service(run, "missed.shed") == Approx(shed).margin(1e-6));
  CHECK(20 * of_service(run, "missed.backlog") == Approx(backlog).margin(1e-6));
  CHECK(20 * of_service(run, "missed_by_mode.m") == near(1 + backlog, 1e-6));
  CHECK(of_service(run, "availability") == near(0.95, 1e-9));
}

TEST_CASE("after a loss, the other replicas are on time until they have filled", "[services]") {
  // With n slots in use a request takes 20 + n / 500 s, and is late above 25,000. The replica that
  // is left gets 400 a second in place of 200, so dn/dt = 400 - n / (20 + n / 500).
  const Sampled run = sampled_service(R"(
    cluster.nodes = 2
    run.horizon = "20 h"
    failure.m = { unit = "node", effect = "drain", every = "100 h", first = "10 h", repair = "1 h" }
    [services.s]
    replicas = 2
    slots = 50001
    tokens = { input = 1, output = 1000 }
    token_time = { alone = "20.002 ms", full = "120.002 ms" }
    objective.per_token = "70 ms"
    demand = 400)",
                                      {});
  const auto seconds_to = [](double n) { return -n / 100 - 500 * std::log(8000 - 0.2 * n); };
  const double filling = seconds_to(25'000) - seconds_to(4000 / 0.6);
  REQUIRE(filling > 200);
  CHECK(3600 * (1 - 20 * of_service(run, "missed.late")) == near(filling, 1e-3));
}

TEST_CASE("a backlog follows the demand that made it", "[services]") {
  // For 8 h the demand is 1.5 times the capacity, so the wait reaches its limit of 1 h after 3 h.
  // The last of those requests leaves at 9 h, and the 1 h of light demand behind it takes 20 min.
  const Sampled run = sampled_service(
      plain_service, {"services.s.demand={ peak = 24, daily = [6, 1, 0] }", "run.horizon=24h",
                      "services.s.patience=1h", "services.s.max_wait=1h"});
  CHECK(of_service(run, "missed.shed") == near(8 * 6 / (8 * 28.0), 1e-9));
  CHECK(of_service(run, "missed.backlog") == near(4 * (4.0 / 3) / (8 * 28), 1e-9));
  CHECK(of_service(run, "missed_by_cause.demand") ==
        near(1 - of_service(run, "service_reliability")));
}

TEST_CASE("a request needs every stage", "[services]") {
  const Sampled run = sampled_service(
      plain_service, {"services.s.stages.a.replicas=3",
                      R"(services.s.stages.b={ replicas = 2, slots = 12, replica_nodes = 2 })"});
  const double on_time = 1 - late_by_erlang_c(24, 10, 2, 1);
  CHECK(of_service(run, "service_reliability") == near(on_time * on_time, 1e-9));
  CHECK(of_service(run, "stages.b.replicas_up") == near(2));
  CHECK(of_service(run, "node_hours") == near(7 * 240));
}

/// It wants 2 replicas until noon, and then 6.
const ServiceKeys scaled_by_day{
    "services.s.demand={ peak = 12, daily = [1, 3] }", "services.s.max_wait=1h",
    R"(services.s.autoscale={ target = 0.5, max = 8, delay = "30 min", cooldown = "2 h" })",
    "services.s.start=15min", "services.s.priority=1"};

TEST_CASE("an autoscaler is late by its delay and the start, and keeps replicas for its cooldown",
          "[services]") {
  const Sampled run = sampled_service(plain_service, scaled_by_day);
  CHECK(of_service(run, "node_hours") == near(240 * (2 + 4 * 14 / 24.0), 1e-9));
  CHECK(of_service(run, "replicas_up") == near(2 + 4 * 13.75 / 24, 1e-9));
  CHECK(of_service(run, "availability") == near(1 - 0.75 / 24, 1e-9));
  CHECK(of_service(run, "missed_by_cause.scaling") == near(0.75 * 12 / (12 * 16), 1e-9));
  CHECK(of_service(run, "missed.shed") == near(0.75 * 4 / (12 * 16), 1e-9));
}

TEST_CASE("training gives way at the peak, and the ledger shows what it loses", "[services]") {
  ServiceKeys keys = scaled_by_day;
  keys.insert(keys.end(), {R"(jobs.t={ nodes = 6, work = "500 h" })", "checkpoint.interval=4h",
                           "recovery.restart=30min"});
  SECTION("with no pre-emption the service stays short") {
    const Sampled run = sampled_service(plain_service, keys);
    CHECK(of_service(run, "missed_by_cause.no_nodes") == near(11.5 * 12 / (12 * 16), 1e-9));
  }
  keys.emplace_back("scheduler.preempt=true");
  SECTION("the job runs from 02:30 to 12:30, and saves 8 h of that") {
    const Sampled run = sampled_service(plain_service, keys);
    const auto hours = [&](const char* account) {
      return run.mean(std::string("cluster.time.") + account).value * 8 * 240;
    };
    CHECK(of_service(run, "missed_by_cause.no_nodes") == 0);
    CHECK(hours("productive") == near(6 * 10 * 8, 1e-9));
    CHECK(hours("preempted") == near(6 * (2 + 9 * 1.5), 1e-9));
    CHECK(hours("restart") == near(6 * 9 * 0.5, 1e-9));
  }
  SECTION("an elastic job goes on with the nodes that are left") {
    keys.insert(keys.end(), {R"(jobs.t.elastic={ policy = "shrink", replica_nodes = 2 })",
                             "checkpoint.interval=continuous", "recovery.restart=0s"});
    const Sampled run = sampled_service(plain_service, keys);
    CHECK(of_service(run, "missed_by_cause.no_nodes") == 0);
    CHECK(run.mean("cluster.time.productive").value == near((6 - 4 * 14 / 24.0) / 8, 1e-6));
  }
}

TEST_CASE("a backlog that moves on to the next stage keeps its cause", "[services]") {
  // Node 0 holds the first stage, which is out from 10 h to 11 h. It then drains twice as fast as
  // the second stage can answer, so the 3 h of requests need 3 h more, at 4 - 3 a second.
  const Sampled run = sampled_service(
      plain_service,
      {"cluster.nodes=2", "services.s.replicas=1", "services.s.demand=3", "services.s.max_wait=1h",
       "services.s.stages.a={ replicas = 1, slots = 16 }", "services.s.stages.b.replicas=1",
       "services.s.patience=9h", "run.horizon=20h",
       R"(failure.m={ unit = "node", effect = "drain", every = "100 h", first = "10 h", repair = "1 h" })"});
  CHECK(20 * of_service(run, "missed_by_mode.m") == near(4, 1e-6));
  CHECK(of_service(run, "missed_by_cause.demand") == Approx(0).margin(1e-9));
}

TEST_CASE("a power cap slows a service as much as it does a job", "[services]") {
  const char* cap = "power.cap=400";
  const Sampled job(R"(cluster.nodes = 1
                       job = { nodes = 1, work = "1 h" }
                       checkpoint.interval = "continuous")",
                    1, {{cap}});
  const double pace = job.mean("completion_time").value;
  REQUIRE(pace > 1.05);
  CHECK(of_service(sampled_service(plain_service, {cap}), "missed.late") ==
        near(late_by_erlang_c(32, 10, 2 * pace, 1), 1e-8));
}

TEST_CASE("a weekly demand follows the day on which the run starts", "[services]") {
  const auto served = [](const ServiceKeys& start) {
    ServiceKeys keys{"services.s.demand={ peak = 32, weekly = [1, 1, 1, 1, 1, 4, 4] }",
                     "run.horizon=48h"};
    keys.insert(keys.end(), start.begin(), start.end());
    return of_service(sampled_service(plain_service, keys), "served");
  };
  CHECK(served({}) == 1);
  CHECK(served({"repair.time_zero=Sat 00:00"}) == near(0.5));
  CHECK(served({R"(job={ nodes = 1, work = "1 h", start = 2027-01-02 })",
                "checkpoint.interval=continuous"}) == near(0.5));
}

TEST_CASE("a forecast finds the job and the replicas running, beside today's repairs",
          "[services]") {
  ServiceKeys keys{R"(job={ nodes = 4, work = "10 h" })",
                   "checkpoint.interval=continuous",
                   R"(today={ elapsed = "2 h", work_done = "2 h" })",
                   "services.s.start=1h",
                   "recovery.detect=1h",
                   "cluster.nodes=12",
                   "run.point=true"};
  SECTION("spread replicas leave the job its racks") {
    keys.insert(keys.end(), {"services.s.placement=spread", "services.s.replicas=6",
                             R"(locality={ unit = "rack", nodes = 2 })"});
  }
  SECTION("nodes that are in repair crash no replica") {
    keys.insert(keys.end(), {"today.in_repair=[0, 5, 6]", "today.repair=1d"});
  }
  const Sampled run = sampled_service(plain_service, keys);
  CHECK(run.mean("completion_time").value == near(10, 1e-9));
  CHECK(of_service(run, "served") == 1);
}

TEST_CASE("a contract on a service judges the requests of each window", "[services]") {
  const ServiceKeys keys{
      "cluster.nodes=1",
      "services.s.replicas=1",
      "services.s.demand=1",
      "services.s.max_wait=1h",
      R"(failure.m={ unit = "node", effect = "drain", every = "1000 h", first = "45 h", repair = "12 h" })",
      R"(sla={ level = "service", service = "s", window = "48 h", promise = 0.9 })"};
  const Sampled run = sampled_service(plain_service, keys);
  CHECK(run.mean("sla_worst_window").value == near(1 - 9 / 48.0, 1e-9));
  CHECK(run.mean("sla_breached_windows").value == 1);
  ServiceKeys excused = keys;
  excused.emplace_back("sla.exclude=m");
  CHECK(sampled_service(plain_service, excused).mean("sla_worst_window").value == near(1, 1e-9));
}

}  // namespace
}  // namespace faultline::test
