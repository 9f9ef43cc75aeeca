#include "faultline/diagnosis/calibration.hpp"

#include <algorithm>
#include <set>

namespace faultline::diagnosis {
namespace {

/// A job that has just started has not yet shown who is in which communicator.
constexpr double warm_up_seconds = 3 * iteration_seconds;

/// Enough iterations to last `seconds`, with a margin for layouts that are quicker than usual.
std::uint32_t iterations_for(double seconds) {
  return static_cast<std::uint32_t>(1.3 * seconds / iteration_seconds) + 1;
}

/// Every syndrome, and the healthy windows, have trajectories of their own.
TrajectoryKey key_of(const CalibrationPlan& plan, std::size_t family, std::uint32_t trial) {
  return {plan.seed, std::uint64_t{family} << 32 | trial};
}

/// Injects one fault, polls as a monitor would until the first alarm, and scores that alarm.
void run_trial(const CalibrationPlan& plan, Syndrome syndrome, TrajectoryKey key, Score& score) {
  Stream stream(key, Purpose("injection"));
  Injection fault = random_injection(plan.training, syndrome, stream);
  const double phase = window_seconds * open_uniform(stream.next());
  fault.onset = warm_up_seconds + phase;
  fault.slowdown = plan.least_slowdown +
                   (plan.most_slowdown - plan.least_slowdown) * open_uniform(stream.next());
  const double horizon = windows_until_missed * window_seconds;
  const Telemetry truth =
      simulate(plan.training, {fault}, iterations_for(warm_up_seconds + horizon), key);

  const double period = is_hang(syndrome) ? poll_seconds : window_seconds;
  for (int poll = static_cast<int>(phase / period) + 1; poll * period <= horizon; ++poll) {
    const double now = warm_up_seconds + poll * period;
    const Telemetry seen = observe(truth, plan.training, now - window_seconds, now, key);
    std::vector<Finding> findings = diagnose(seen, plan.thresholds).findings;
    if (std::fmod(poll * period, window_seconds) != 0) {
      std::erase_if(findings, [](const Finding& finding) { return !is_hang(finding.syndrome); });
    }
    if (findings.empty()) continue;
    score.delays.push_back(now - fault.onset);
    if (std::none_of(findings.begin(), findings.end(), [](auto& each) { return each.suspect; })) {
      ++score.unnamed;
    } else {
      ++(names_exactly(seen, findings, {fault}) ? score.right : score.wrong);
    }
    return;
  }
  ++score.missed;
}

bool raises_false_alarm(const CalibrationPlan& plan, TrajectoryKey key) {
  // The window opens and closes in the middle of an iteration, as a monitor's does.
  const double from = iteration_seconds * open_uniform(Stream(key, Purpose("phase")).next());
  const double now = from + window_seconds;
  const Telemetry seen =
      observe(simulate(plan.training, {}, iterations_for(now), key), plan.training, from, now, key);
  return diagnose(seen, plan.thresholds).verdict == Verdict::faulty;
}

}  // namespace

Injection random_injection(const Training& training, Syndrome syndrome, Stream& stream) {
  std::vector<Part> parts{Part::rank, Part::node};
  const bool slow_traffic = syndrome == Syndrome::slow_communication;
  const bool traffic = slow_traffic || syndrome == Syndrome::communication_hang;
  if (traffic) parts.push_back(Part::connection);
  if (slow_traffic) parts.insert(parts.end(), {Part::sender, Part::receiver});
  const auto one_of = [&](const auto& all) {
    return all[choose(stream.next(), static_cast<std::uint32_t>(all.size())).index];
  };

  Injection fault{syndrome, one_of(parts)};
  std::vector<RankId> peers;
  do {
    fault.target = choose(stream.next(), training.ranks()).index;
    peers = network_peers(training, fault.target);
  } while (traffic && peers.empty());
  if (fault.part == Part::connection) fault.destination = one_of(peers);
  if (fault.part == Part::receiver) fault.target = one_of(peers);
  if (fault.part == Part::node) fault.target = training.node_of(fault.target);
  return fault;
}

bool names_exactly(const Telemetry& telemetry, const std::vector<Finding>& findings,
                   const std::vector<Injection>& faults) {
  using Blame = std::set<std::pair<Syndrome, std::uint32_t>>;
  Blame named;
  for (const Finding& finding : findings) {
    if (!finding.suspect) continue;
    for (const RankId rank : finding.suspect->ranks) {
      named.emplace(finding.syndrome, telemetry.ranks[rank].node);
    }
  }
  Blame culprits;
  for (const Injection& fault : faults) {
    culprits.emplace(fault.syndrome,
                     fault.part == Part::node ? fault.target : telemetry.ranks[fault.target].node);
    if (fault.part != Part::connection) continue;
    culprits.emplace(fault.syndrome, telemetry.ranks[fault.destination].node);
  }
  return named == culprits;
}

Calibration calibrate(const CalibrationPlan& plan, const std::function<void()>& before_trial) {
  Calibration calibration{.plan = plan, .scores = {}};
  for (std::size_t i = 0; i < syndromes.size(); ++i) {
    Score& score = calibration.scores.at(i);
    for (std::uint32_t trial = 0; trial < plan.trials; ++trial) {
      before_trial();
      run_trial(plan, syndromes.at(i), key_of(plan, i, trial), score);
    }
    std::sort(score.delays.begin(), score.delays.end());
  }
  for (std::uint32_t window = 0; window < plan.healthy_windows; ++window) {
    before_trial();
    if (raises_false_alarm(plan, key_of(plan, syndromes.size(), window))) {
      ++calibration.false_alarms;
    }
  }
  return calibration;
}

}  // namespace faultline::diagnosis
