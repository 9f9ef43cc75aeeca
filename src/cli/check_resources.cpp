#include "cli/check_resources.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <fstream>
#include <set>

#include "faultline/core/text.hpp"
#include "faultline/parallel/team.hpp"
#include "faultline/runner/experiment.hpp"

namespace faultline::cli {
namespace {

// These are calibrated to runs of the bundled inputs. bench/estimates.py shows their error.
constexpr double empty_result_bytes = 0.4e6;
constexpr double writer_bytes = 12e6;  // HDF5, and the buffers for sample rows
constexpr double mpi_bytes = 12e6;
constexpr double tally_copies = 7;  // its hash tables, and its bytes in a snapshot and a result
constexpr double rare_slowdown = 4;
constexpr double rare_slowdown_with_repairs = 15;
constexpr double rare_pilot = 30'000;  // trajectories that cost as much as choosing the tilt

// A thread's share of the ring of blocks in parallel/workers.cpp.
constexpr double blocks = 6;
constexpr double seconds_per_block = 0.1;
constexpr double most_block_bytes = 2 << 20;

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double peak_memory() {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return 1024 * kibibytes;
}

struct Pilot {
  Tally tally;
  double seconds_each = 0;
  double sampler_bytes = 0;
  std::string error{};
};

/// Samples in batches that grow, so that the last one gives the speed of a warm thread.
Pilot run_pilot(const Experiment& experiment, std::uint64_t most, Duration length) {
  using Clock = std::chrono::steady_clock;
  const double budget = std::chrono::duration<double>(length).count();
  const Duration patience = 2 * length + std::chrono::seconds(1);
  SamplingHooks hooks;
  hooks.should_stop = [&, start = Clock::now()] {
    return Duration(Clock::now() - start) > patience;
  };

  Pilot pilot{.tally = experiment.empty_tally};
  const double memory_before = peak_memory();
  SingleRank world;
  Team team(world, 1, experiment);
  double spent = 0;
  for (std::uint64_t done = 0, batch = 1; batch > 0;) {
    const double before = cpu_seconds();
    const SamplingEnd end = team.sample({done, done + batch}, pilot.tally, hooks);
    const double seconds = cpu_seconds() - before;
    if (done == 0) pilot.sampler_bytes = peak_memory() - memory_before;
    if (done == 0 || !end.stopped) pilot.seconds_each = seconds / static_cast<double>(batch);
    pilot.error = end.error;
    if (end.stopped) break;
    done = end.end;
    spent += seconds;
    // The first trajectory also pays for setting up, so a second one is always worth its time.
    const double affordable =
        std::max((budget - spent) / pilot.seconds_each, done == 1 ? 1.0 : 0.0);
    const auto next = static_cast<std::uint64_t>(
        std::min({affordable, 8.0 * static_cast<double>(batch), static_cast<double>(most - done)}));
    batch = next < batch ? 0 : next;
  }
  return pilot;
}

/// What pooled values add to the stored size as the trajectories grow by a factor. Each batch
/// fills most bins of the powers of two that the values span.
double growth_in_bytes(const PooledHistogram& pooled, double factor) {
  constexpr double bytes_per_bin = 3;
  std::set<std::size_t> octaves;
  double bins = 0;
  for (const LogBins& batch : pooled.batches()) {
    batch.for_each([&](LogBins::Index index, std::uint64_t) {
      if (index > 0) octaves.insert(index / LogBins::per_octave);
      ++bins;
    });
  }
  const auto room =
      static_cast<double>(PooledHistogram::batch_count * LogBins::per_octave * octaves.size());
  return bytes_per_bin * std::max(0.0, std::min(bins * factor, 0.75 * room) - bins);
}

/// The stored size of the tally after `count` trajectories. A histogram has a bin for each
/// distinct value until it is full, and is then between half full and full.
double tally_bytes(const Tally& pilot, double count) {
  const double sampled = std::max(1.0, static_cast<double>(pilot.trajectories));
  auto bytes = static_cast<double>(pilot.to_bytes().size());
  for (const Column& column : pilot.columns) {
    if (column.pooled) bytes += growth_in_bytes(*column.pooled, count / sampled);
    if (!column.histogram) continue;
    const auto bins = static_cast<double>(column.histogram->bins().size());
    const bool is_continuous = bins > sampled / 4 && (bins > 1 || sampled == 1);
    const double final_bins = std::min(bins * count / sampled, 0.75 * Histogram::most_bins);
    if (is_continuous && final_bins > bins) bytes += (final_bins - bins) * sizeof(Histogram::Bin);
  }
  return bytes;
}

/// Two digits are more than the estimates deserve.
std::string rough(double value) {
  if (value < 100) return fmt::format("{:.2g}", value == 0 ? 0 : std::min(value, 99.0));
  const double step = std::pow(10, std::floor(std::log10(value)) - 1);
  const double rounded = std::round(value / step) * step;
  return rounded < 1e15 ? with_commas(static_cast<std::uint64_t>(rounded))
                        : fmt::format("{:.2g}", rounded);
}

std::string size_text(double bytes) {
  if (bytes < 1e9) return rough(bytes / 1e6) + " MB";
  return bytes < 1e12 ? rough(bytes / 1e9) + " GB" : rough(bytes / 1e12) + " TB";
}

}  // namespace

Resources estimate_resources(const Simulation& simulation, Duration pilot_length) {
  // Choosing the tilt of a rare miss takes too long, so the pilot samples plainly.
  const bool tilts = simulation.scenario.run.rare.value_or(false) && !simulation.model.has_prior;
  Scenario plain = simulation.scenario;
  plain.run.rare = false;
  const Measures measures = measures_of(plain, simulation.model);
  const double setup_seconds = cpu_seconds();
  const Pilot pilot = run_pilot(experiment_for(plain, simulation.model, measures),
                                simulation.all().size(), pilot_length);

  const auto count = static_cast<double>(simulation.all().size());
  const bool repairs = std::ranges::any_of(simulation.model.cluster.modes, &Mode::repaired);
  const double slowdown = repairs ? rare_slowdown_with_repairs : rare_slowdown;
  const double plain_count = tilts ? slowdown * (count + rare_pilot) : count;
  const double tally = tally_bytes(pilot.tally, count);
  const double samples =
      count * static_cast<double>(simulation.sample_names().size() * sizeof(double));
  const double rows_per_block = std::min(count, seconds_per_block / pilot.seconds_each);
  const double ring =
      blocks * std::min(most_block_bytes,
                        rows_per_block * static_cast<double>(measures.size() * sizeof(double)));
  const double result = empty_result_bytes + tally + samples;
  return {
      .timed = pilot.tally.trajectories,
      .core_hours = (setup_seconds + plain_count * pilot.seconds_each) / 3600,
      .rank_bytes = peak_memory() + ring + tally_copies * tally + writer_bytes + mpi_bytes,
      .thread_bytes = pilot.sampler_bytes + ring,
      .result_bytes = result,
      .peak_disk_bytes = result + tally + samples,  // the snapshot stays until the result is whole
      .error = pilot.error};
}

std::string resources_text(const Resources& resources, const Simulation& simulation) {
  if (!resources.error.empty()) return "";
  const double hours = resources.core_hours;
  return fmt::format(
      "#\n# Rough needs of a run of {}{}, from timing {} on this machine:\n"
      "#   core-hours         {}{} ({} on one core)\n"
      "#   memory             {} for a rank, and {} for each further thread\n"
      "#   disk               {} for the result, and {} while it is written\n",
      simulation.precision ? "at most " : "",
      counted(simulation.all().size(), "trajectory", "trajectories"),
      resources.timed == 0 ? "part of one" : with_commas(resources.timed),
      resources.timed == 0 ? "over " : "", rough(hours), hours_text(hours),
      size_text(resources.rank_bytes), size_text(resources.thread_bytes),
      size_text(resources.result_bytes), size_text(resources.peak_disk_bytes));
}

nlohmann::ordered_json resources_json(const Resources& resources) {
  if (!resources.error.empty()) return nullptr;
  return {{"timed_trajectories", resources.timed},
          {"core_hours", resources.core_hours},
          {"rank_memory_bytes", std::round(resources.rank_bytes)},
          {"thread_memory_bytes", std::round(resources.thread_bytes)},
          {"result_bytes", std::round(resources.result_bytes)},
          {"peak_disk_bytes", std::round(resources.peak_disk_bytes)}};
}

}  // namespace faultline::cli
