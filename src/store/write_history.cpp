#include "store/write_history.hpp"

#include <algorithm>

#include "faultline/engine/drawn_model.hpp"
#include "faultline/engine/shared_outcome.hpp"
#include "faultline/engine/trace.hpp"
#include "faultline/measures/load.hpp"
#include "faultline/scenario/load.hpp"

namespace faultline {
namespace {

using hdf5::Type;
using Run = Trace::Run;

// These keep the history to a few megabytes, which is also as much as a chart can show.
constexpr std::size_t most_runs = 20'000;
constexpr std::size_t most_ranges = 100'000;

/// Keeps the runs that start before `until`, in order of their starts, for as long as they fit.
/// Returns the time before which no run is missing.
double keep_first_runs(std::vector<Run>& runs, double until) {
  std::ranges::stable_sort(runs, {}, &Run::start);
  std::size_t ranges = 0;
  for (std::size_t kept = 0; kept < runs.size(); ++kept) {
    ranges += runs[kept].nodes.size();
    if (runs[kept].start <= until && kept < most_runs && ranges <= most_ranges) continue;
    until = std::clamp(runs[kept].start, 0.0, until);
    runs.resize(kept);
  }
  return until;
}

void write_runs(hdf5::Group& group, const SharedModel& shared, const std::vector<Run>& runs) {
  std::vector<double> values;
  const auto column = [&](auto field) -> std::span<const double> {
    values.clear();
    for (const Run& run : runs) values.push_back(static_cast<double>(std::invoke(field, run)));
    return values;
  };
  const auto index_of = [&](const Run& run) { return &run - runs.data(); };
  const hdf5::Dataset axis = group.add_axis({"run", "number of the run"}, column(index_of));
  const auto add = [&](const hdf5::Label& label, Type type, auto field) {
    group.add(label, type, {&axis}, column(field));
  };
  add({"group", "index into group_name"}, Type::integer,
      [&](const Run& run) { return shared.kinds[run.kind].group; });
  add({"team", "index into team_name, or -1"}, Type::integer, [&](const Run& run) {
    const std::uint32_t team = shared.kinds[run.kind].team;
    return team == no_team ? -1.0 : team;
  });
  add({"job", "number of the job in its group; below 0 if it came before time 0"}, Type::integer,
      &Run::number);
  add({"gpus", "GPUs of the job"}, Type::integer,
      [&](const Run& run) { return shared.kinds[run.kind].gpus; });
  add({"submitted", "submission of the job", "h"}, Type::real, &Run::submitted);
  add({"start", "start of the run", "h"}, Type::real, &Run::start);
  add({"end", "end of the run", "h"}, Type::real, &Run::end);
  add({"ended", "index into ending"}, Type::flag, &Run::how);
}

void write_node_ranges(hdf5::Group& group, const std::vector<Run>& runs) {
  std::vector<double> numbers;
  std::vector<double> owners;
  std::vector<double> firsts;
  std::vector<double> counts;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const auto& [first, count] : runs[run].nodes) {
      numbers.push_back(static_cast<double>(numbers.size()));
      owners.push_back(static_cast<double>(run));
      firsts.push_back(first);
      counts.push_back(count);
    }
  }
  const hdf5::Dataset axis = group.add_axis({"range", "number of the range of nodes"}, numbers);
  group.add({"range_run", "the run that held the range"}, Type::integer, {&axis}, owners);
  group.add({"first_node", "first node of the range"}, Type::integer, {&axis}, firsts);
  group.add({"nodes", "nodes in the range"}, Type::integer, {&axis}, counts);
}

void write_names(hdf5::Group& group, const SharedModel& shared) {
  std::vector<std::string> names;
  names.reserve(shared.groups.size());
  for (const JobGroup& each : shared.groups) names.push_back(label_of(each));
  group.add_axis({"group_name", "group of jobs"}, names);
  names.clear();
  for (const TeamModel& team : shared.teams) names.push_back(team.name);
  if (!names.empty()) group.add_axis({"team_name", "team"}, names);
  names.clear();
  for (int how = 0; how <= static_cast<int>(Run::End::cut_off); ++how) {
    names.emplace_back(name_of(static_cast<Run::End>(how)));
  }
  group.add_axis({"ending", "why a run ended"}, names);
}

}  // namespace

void write_history(hdf5::Group& file, const ResultContent& content) {
  const SamplerSpans spans = content.run.samplers();
  const auto first = std::ranges::find_if(
      spans, [&](const SamplerSpan& span) { return content.can_replay(span.trajectories.first); });
  if (first == spans.end()) return;
  hdf5::Group group = file.add_group("history");
  constexpr std::size_t most_failures = 1'000'000;
  const TrajectoryKey key{content.summary.seed, first->trajectories.first};
  std::optional<DrawnModel> draws;
  if (content.model.has_prior) draws.emplace(parse_scenario(content.run.scenario), content.model);
  const Model& model = draws ? draws->draw(key).model() : content.model;
  Trace replay = trace(model, key, most_failures, most_runs);

  double wanted = model.shared->measured_until.value_or(HUGE_VAL);
  double reached = 0;
  for (const Run& run : replay.runs) reached = std::max(reached, run.end);
  if (replay.outcome) {
    const double end_of_job = replay.outcome->wall_time - model.past.elapsed;
    wanted = reached = std::max(replay.shared->hours, end_of_job);
  }
  const double until = keep_first_runs(replay.runs, std::min(wanted, reached));
  group.set("trajectory", static_cast<std::int64_t>(key.index));
  group.set("nodes", model.cluster.nodes);
  group.set_real("until", until);
  group.set("whole", until == wanted ? 1 : 0, Type::flag);
  if (replay.runs.empty()) return;
  write_names(group, *model.shared);
  write_runs(group, *model.shared, replay.runs);
  write_node_ranges(group, replay.runs);
}

}  // namespace faultline
