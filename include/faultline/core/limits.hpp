#pragma once

#include <cstddef>
#include <cstdint>

/// Input past these is refused. docs/reference/scenario.md lists them for users.
namespace faultline::limits {

inline constexpr std::int64_t gpus = 100'000'000;
inline constexpr std::int64_t nodes = 20'000'000;
inline constexpr std::int64_t trajectories = 1'000'000'000'000;
inline constexpr std::size_t modes = 2'000;
inline constexpr std::size_t name_bytes = 200;
inline constexpr std::int64_t threads = 4'096;

/// Expected faults in one trajectory. Sampling fails at ten times as many events.
inline constexpr double faults_per_trajectory = 1e8;

/// Expected rounds of one repair, and expected attempts at the last step of a restart ladder.
inline constexpr double attempts = 1000;

/// Expected jobs in one trajectory, and the jobs that can be queued or running at once.
inline constexpr double jobs_per_trajectory = 1e8;
inline constexpr std::size_t jobs_in_system = 2'000'000;

/// The replicas of one stage of a service, and the steps of a demand before it repeats.
inline constexpr std::int64_t replicas = 1'000'000;
inline constexpr std::size_t demand_steps = 600'000;

inline constexpr double shortest_hours = 1e-12;
inline constexpr double longest_hours = 1e15;

inline constexpr std::size_t scenario_bytes = std::size_t{8} << 20;
inline constexpr std::size_t scenario_files = 100;
inline constexpr std::size_t nesting = 16;

}  // namespace faultline::limits
