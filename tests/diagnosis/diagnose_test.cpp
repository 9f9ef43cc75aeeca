#include <algorithm>

#include "diagnosis/generated.hpp"

namespace faultline::diagnosis {
namespace {

TEST_CASE("a slow cell, row and column are a connection, sender and receiver", "[diagnosis]") {
  const auto check = [](const std::string& target, const Suspect& suspect) {
    Generated({"slow_communication," + target}).check_only(Syndrome::slow_communication, suspect);
  };
  check("connection=45-77", {Part::connection, {45, 77}});
  check("sender=45", {Part::sender, {45}});
  check("receiver=45", {Part::receiver, {45}});
  check("rank=45", {Part::rank, {45}});
  check("node=1", {Part::node, {8, 9, 10, 11, 12, 13, 14, 15}});
}

TEST_CASE("a straggler is named, and not those that it makes late", "[diagnosis]") {
  const Generated run({"slow_computation,rank=45,by=50%"});
  run.check_only(Syndrome::slow_computation, {Part::rank, {45}});
  // Its lasting speed is off by 1%, and a median of 20 iterations by about as much.
  test::check_within_4_se({run.found.findings.front().slowdown, 1.5 * 0.015}, 0.5);
  CHECK(test::contains(run.text(), "it holds up 127 ranks"));
  Generated({"slow_computation,node=1"})
      .check_only(Syndrome::slow_computation, {Part::node, {8, 9, 10, 11, 12, 13, 14, 15}});
}

TEST_CASE("a slowdown that began late is found", "[diagnosis]") {
  Generated({"slow_computation,rank=3,at=95s"})
      .check_only(Syndrome::slow_computation, {Part::rank, {3}});
}

TEST_CASE("a stall is followed across communicators to its origin", "[diagnosis]") {
  Generated({"non_communication_hang,rank=45"})
      .check_only(Syndrome::non_communication_hang, {Part::rank, {45}});
  Generated({"communication_hang,rank=45"})
      .check_only(Syndrome::communication_hang, {Part::rank, {45}});
  Generated({"communication_hang,connection=45-53"})
      .check_only(Syndrome::communication_hang, {Part::connection, {45, 53}});
}

TEST_CASE("a victim is not blamed because its last record is lost", "[diagnosis]") {
  const Generated run({"non_communication_hang,rank=45"});
  int victims = 0;
  int blamed = 0;
  for (std::size_t i = 0; i < run.telemetry.collectives.size(); ++i) {
    if (run.telemetry.collectives[i].finished) continue;
    Telemetry lossy = run.telemetry;
    lossy.collectives.erase(lossy.collectives.begin() + static_cast<std::ptrdiff_t>(i));
    ++victims;
    if (!names_exactly(lossy, diagnose(lossy).findings, run.faults)) ++blamed;
  }
  CHECK(victims == 127);
  // The culprit's partner in a pair cannot be told from it if neither has a record there.
  CHECK(blamed <= 1);
}

TEST_CASE("two faults at once are both named", "[diagnosis]") {
  const std::vector<std::vector<std::string>> pairs{
      {"slow_computation,rank=3,by=80%", "slow_computation,rank=11,by=25%"},
      {"slow_computation,rank=3", "slow_communication,receiver=90"},
      {"slow_communication,sender=3", "slow_communication,connection=70-78"},
      {"non_communication_hang,rank=3,at=90s", "slow_communication,sender=90"},
      {"non_communication_hang,rank=3", "non_communication_hang,rank=20"},
      {"non_communication_hang,rank=3,at=33s", "communication_hang,rank=84,at=31s"}};
  for (const auto& faults : pairs) {
    const Generated run(faults);
    INFO(faults.front() << '\n' << run.text());
    CHECK(names_exactly(run.telemetry, run.found.findings, run.faults));
  }
}

TEST_CASE("without transfer times, communicators still show a slow rank", "[diagnosis]") {
  Generated run({"slow_communication,rank=45,by=50%"});
  run.telemetry.transfers.clear();
  run.found = diagnose(run.telemetry);
  run.check_only(Syndrome::slow_communication, {Part::rank, {45}});
}

TEST_CASE("computing during a collective raises no finding, and distorts none", "[diagnosis]") {
  const Training job{.tensor = 1, .pipeline = 1, .data = 32, .jitter = 0.01, .overlap = 0.9};
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Generated healthy({}, job, seed);
    INFO(healthy.text());
    CHECK(healthy.found.verdict == Verdict::healthy);
  }
  const Generated run({"slow_computation,rank=5"}, job);
  run.check_only(Syndrome::slow_computation, {Part::rank, {5}});
  test::check_within_4_se({run.found.findings.front().slowdown, 1.3 * 0.011}, 0.3);
}

TEST_CASE("a stage with more work is no straggler, even without a replica", "[diagnosis]") {
  const Training job{.data = 1, .last_stage = 0.5};
  const Generated healthy({}, job);
  CHECK(healthy.found.verdict == Verdict::healthy);
  CHECK(test::contains(healthy.text(), "by design"));
  Generated({"slow_computation,rank=27"}, job)
      .check_only(Syndrome::slow_computation, {Part::rank, {27}});
  CHECK(Generated({"slow_computation,node=3,by=60%,at=60s"}, job).found.drain == std::vector{3U});

  // A middle stage should be like its neighbours, but nothing proves it.
  const Generated middle({"slow_computation,node=1,by=60%"}, {.data = 1});
  CHECK(names_exactly(middle.telemetry, middle.found.findings, middle.faults));
  CHECK(middle.found.drain.empty());
}

TEST_CASE("links between pods are slower by design, and still show a fault", "[diagnosis]") {
  for (const std::uint32_t pod : {2U, 6U, 8U}) {
    CAPTURE(pod);
    const Training job{.nodes_per_pod = pod};
    Generated healthy({}, job);
    CHECK(healthy.found.verdict == Verdict::healthy);
    healthy.telemetry.transfers.clear();
    CHECK(diagnose(healthy.telemetry).findings.empty());

    const Generated run({"slow_communication,connection=45-77"}, job);
    run.check_only(Syndrome::slow_communication, {Part::connection, {45, 77}});
    // The median of 24 parts, each of one or two transfers with 5% jitter.
    test::check_within_4_se({run.found.findings.front().slowdown, 1.3 * 0.011}, 0.3);
    CHECK(Generated({"slow_communication,node=5,by=50%"}, job).found.drain == std::vector{5U});
  }
}

TEST_CASE("healthy is said only on enough evidence", "[diagnosis]") {
  CHECK(Generated({}).found.verdict == Verdict::healthy);
  CHECK(Generated({}, {}, 7, 1).found.verdict == Verdict::not_enough_evidence);
  CHECK(Generated({}, {.jitter = 0.5}).found.verdict == Verdict::not_enough_evidence);
  CHECK(diagnose({}).verdict == Verdict::not_enough_evidence);
}

TEST_CASE("a collective in flight is no hang until it is overdue", "[diagnosis]") {
  const Training job;
  const Injection fault = parse_injection("non_communication_hang,rank=9,at=60s", job);
  const Telemetry truth = simulate(job, {fault}, 20, {5, 0});
  CHECK(diagnose(observe(truth, job, 0, 80, {5, 0})).findings.empty());
  CHECK(diagnose(observe(truth, job, 0, 80, {5, 0}), {.hang_seconds = 15}).findings.size() == 1);
  CHECK(diagnose(observe(truth, job, 0, 100, {5, 0})).findings.size() == 1);
}

TEST_CASE("random jobs: clocks, order and repeats of records change nothing", "[diagnosis]") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Stream stream({seed, 0}, Purpose("property"));
    const auto below = [&](std::size_t count) {
      return choose(stream.next(), static_cast<std::uint32_t>(count)).index;
    };
    const std::uint32_t tensor = 2U << below(3);
    const Training job{.tensor = tensor,
                       .pipeline = 2 + below(2),
                       .data = 4 + below(3),
                       .ranks_per_node = tensor,
                       .micro_batches = 1 + below(3),
                       .missing = 0};
    Injection fault = random_injection(job, syndromes.at(seed % 4), stream);
    fault.slowdown = 0.5;
    fault.onset = is_hang(fault.syndrome) ? 20 + 10 * open_uniform(stream.next()) : 0;
    const Telemetry plain = generate(job, {fault}, 20, {seed, 1});
    const Diagnosis expected = diagnose(plain);
    INFO(seed << ": " << name_of(fault.part) << ' ' << fault.target << '\n'
              << diagnosis_text(plain, expected));
    CHECK(names_exactly(plain, expected.findings, {fault}));

    Telemetry other = plain;
    for (int i = 0; i < 50; ++i)
      other.collectives.push_back(plain.collectives[below(plain.collectives.size())]);
    for (Collective& record : other.collectives) {
      record.start += 3600.0 * other.ranks[record.rank].node;
      record.end += 3600.0 * other.ranks[record.rank].node;
    }
    for (std::size_t i = other.collectives.size(); i > 1; --i) {
      std::swap(other.collectives[i - 1], other.collectives[below(i)]);
    }
    std::reverse(other.transfers.begin(), other.transfers.end());
    CHECK(diagnosis_text(plain, diagnose(other)) == diagnosis_text(plain, expected));
  }
}

TEST_CASE("calibration meets the targets, within its sampling error", "[diagnosis]") {
  const CalibrationPlan plan{.seed = 11, .trials = 60, .healthy_windows = 200};
  const Calibration calibration = calibrate(plan);
  for (const Syndrome syndrome : syndromes) {
    const Score& score = calibration.scores.at(static_cast<std::size_t>(syndrome));
    const double target = is_hang(syndrome) ? 0.99 : 0.95;
    CAPTURE(name_of(syndrome));
    CHECK(score.right >= 60 * target - 4 * std::sqrt(60 * target * (1 - target)));
    CHECK(score.right + score.wrong + score.unnamed + score.missed == 60);
    // A victim may have begun to wait up to an iteration before the onset.
    if (is_hang(syndrome)) CHECK(score.delays.front() > 30 - iteration_seconds);
    if (is_hang(syndrome)) CHECK(score.delays.back() < 30 + poll_seconds + 2 * iteration_seconds);
  }
  CHECK(calibration.false_alarms <= 0.2 + 4 * std::sqrt(0.2));
}

TEST_CASE("calibration counts what goes wrong", "[diagnosis]") {
  const Calibration blind =
      calibrate({.trials = 3, .healthy_windows = 1, .least_slowdown = 0, .most_slowdown = 0});
  CHECK(blind.scores.back().missed == 3);
  const Calibration jumpy = calibrate({.training = {.jitter = 0.001},
                                       .thresholds = {.slowdown = 0.005},
                                       .trials = 3,
                                       .healthy_windows = 5});
  CHECK(jumpy.false_alarms == 5);
  CHECK(jumpy.scores.back().wrong == 3);
  CHECK(test::contains(scenario_fragment(jumpy, ""), "false_alarm_every = \"0.00139 d\""));
}

}  // namespace
}  // namespace faultline::diagnosis
