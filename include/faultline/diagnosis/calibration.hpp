#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "faultline/diagnosis/generator.hpp"

namespace faultline::diagnosis {

/// A monitor looks for hangs at every poll, and for slowdowns at the end of every window.
inline constexpr double poll_seconds = 5;
inline constexpr double window_seconds = 120;
inline constexpr int windows_until_missed = 3;

struct CalibrationPlan {
  Training training{};
  Thresholds thresholds{};
  std::uint64_t seed = 1;
  std::uint32_t trials = 1'000;  // for each syndrome
  std::uint32_t healthy_windows = 20'000;
  double least_slowdown = 0.2;  // sizes are uniform between these
  double most_slowdown = 1;
};

/// What the monitor's first alarm said, over the trials of one syndrome.
struct Score {
  std::uint32_t right = 0;    // the syndrome, the faulty nodes and no others
  std::uint32_t wrong = 0;    // any other answer with a suspect
  std::uint32_t unnamed = 0;  // an alarm without a suspect
  std::uint32_t missed = 0;
  std::vector<double> delays;  // seconds from onset to alarm, sorted
};

struct Calibration {
  CalibrationPlan plan;
  std::array<Score, syndromes.size()> scores;
  std::uint32_t false_alarms = 0;
};

/// The job must span two nodes or more. To give up, throw from `before_trial`.
Calibration calibrate(
    const CalibrationPlan& plan, const std::function<void()>& before_trial = [] {});

/// A fault with this syndrome in a random part of the job, from time 0.
Injection random_injection(const Training& training, Syndrome syndrome, Stream& stream);

/// True if the findings name each fault's syndrome and nodes, and nothing else.
bool names_exactly(const Telemetry& telemetry, const std::vector<Finding>& findings,
                   const std::vector<Injection>& faults);

/// The [diagnosis] tables of a scenario. `command` is quoted as the way to make them again.
std::string scenario_fragment(const Calibration& calibration, const std::string& command);
std::string calibration_json(const Calibration& calibration);

}  // namespace faultline::diagnosis
