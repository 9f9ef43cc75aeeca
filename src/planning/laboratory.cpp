#include "planning/laboratory.hpp"

#include <cstdio>
#include <map>
#include <utility>

#include "faultline/engine/sampler_version.hpp"
#include "faultline/parallel/team.hpp"
#include "faultline/study/study.hpp"
#include "planning/variants.hpp"

namespace faultline::planning {
namespace {

Stretch sample_tasks(World& world, int threads, const Stage& stage, std::uint64_t first,
                     const Supervision& supervision) {
  const Experiment experiment = experiment_for(stage);
  Tally unused = experiment.empty_tally;
  try {
    return Team(world, threads, experiment).sample({first, stage.tasks()}, unused, supervision);
  } catch (const std::exception& error) {
    if (world.size() == 1) throw;
    std::fprintf(stderr, "error: %s\n", error.what());
    world.abort(1);  // the others are still sampling, and cannot be told
    throw;
  }
}

/// Throws InputError if a journal of an earlier release would give a point other numbers.
void check_sampler(const Journal& journal, const Stage& stage) {
  const int version = SavedRun::from_bytes(journal.runs.front()).sampler;
  if (version == latest_sampler_version) return;
  for (const Point& point : stage.points) {
    std::string what;
    Problems invalid;  // such a point has no numbers
    collect(invalid, [&] {
      what = other_sampler(version, Study(scenario_of(stage.bases[point.base], point.settings)));
    });
    if (what.empty()) continue;
    throw Outdated({{},
                    "",
                    "cannot go on from this study: " + what,
                    "choose another output with -o, or start afresh with --force and no --resume"});
  }
}

void note_new_clusters(const Stage& stage, std::vector<Reading>& readings) {
  std::map<std::uint64_t, Variants> variants;  // by base
  for (std::size_t i = 0; i < stage.points.size(); ++i) {
    if (!readings[i].valid()) continue;
    const Point& point = stage.points[i];
    if (point.draw) continue;  // the scenario as written has its own warning
    Variants& own = variants.try_emplace(point.base, stage.bases[point.base]).first->second;
    readings[i].no_steady_state = why_no_steady_state(own.with(point.settings));
  }
}

}  // namespace

std::vector<Reading> Laboratory::sample(const Stage& stage) {
  std::vector<Reading> readings = sample_until_stopped(stage);
  if (stopped_) throw Stopped();
  return readings;
}

std::vector<Reading> Laboratory::sample_until_stopped(const Stage& stage) {
  const Journal& journal = records_.journal();
  check_sampler(journal, stage);
  if (journal.tasks < earlier_tasks_ + stage.tasks()) sample_rest(stage);
  std::vector<Reading> readings(stage.points.size() + (stage.pooled ? 1 : 0),
                                {std::string(not_sampled)});
  for (Reading& reading : readings) {
    if (earlier_readings_ < journal.readings.size())
      reading = journal.readings[earlier_readings_++];
  }
  note_new_clusters(stage, readings);
  earlier_tasks_ += stage.tasks();
  stopped_ = journal.tasks < earlier_tasks_;
  return readings;
}

void Laboratory::sample_rest(const Stage& stage) {
  const auto next_task = [&] { return records_.journal().tasks - earlier_tasks_; };
  const auto trajectories_of = [&](std::uint64_t tasks) {
    return tasks / stage.tasks_per_point() * stage.trajectories +
           tasks % stage.tasks_per_point() * stage.task_size();
  };
  std::map<std::uint64_t, std::string> early;
  Supervision supervision;
  supervision.should_stop = events_.should_stop;
  supervision.should_pause = [&](std::uint64_t done) {
    events_.progress(trajectories_of(done), trajectories_of(stage.tasks()), execution_);
    return false;
  };
  supervision.keep_parcel = [&](std::uint64_t task, std::string_view parcel) {
    early.emplace(task, parcel);
    for (; !early.empty() && early.begin()->first == next_task(); early.erase(early.begin())) {
      record(stage, early.begin()->second);
    }
    records_.take_snapshot_if_due();
  };

  ByteWriter order;
  order.put_text(stage.to_bytes());
  order.put(next_task());
  world_.broadcast(order.take());
  const Stretch stretch = sample_tasks(world_, threads_, stage, next_task(), supervision);
  if (!stretch.error.empty()) throw std::runtime_error(stretch.error);
}

void Laboratory::record(const Stage& stage, std::string_view parcel) {
  Journal& journal = records_.journal();
  const std::uint64_t task = journal.tasks - earlier_tasks_;
  const std::uint64_t part = task % stage.tasks_per_point();
  journal.point.merge(Portion::from_bytes(parcel), stage.batches == 0 ? 0 : part % stage.batches);
  ++journal.tasks;
  if (part + 1 < stage.tasks_per_point()) return;
  Portion point = std::exchange(journal.point, {});
  journal.readings.push_back(point.finished());
  if (!stage.pooled) return;
  if (point.reading.valid()) journal.pool.merge(std::move(point), 0);
  if (task + 1 == stage.tasks()) {
    journal.readings.push_back(std::exchange(journal.pool, {}).finished(true));
  }
}

void assist(World& world, int threads, const RunEvents& events) {
  Supervision supervision;
  supervision.should_stop = events.should_stop;
  for (std::string order = world.broadcast({}); !order.empty(); order = world.broadcast({})) {
    ByteReader in(order);
    const Stage stage = Stage::from_bytes(in.get_text());
    sample_tasks(world, threads, stage, in.get<std::uint64_t>(), supervision);
  }
}

void dismiss(World& world) { world.broadcast({}); }

}  // namespace faultline::planning
