#include "planning/pass_sampler.hpp"

#include <cstdio>
#include <utility>

#include "planning/rank_tallies.hpp"

namespace faultline::planning {
namespace {

/// The root's part in a pass. The pass changes only at a pause, so it can be saved at any time.
class PassRecorder {
 public:
  PassRecorder(const Tasks& tasks, DesignState& state)
      : tasks_(tasks), state_(state), open_(state.pass.open), next_task_(state.pass.tasks.end) {}

  /// Reports come in any order, and are added in that of the tasks.
  void add_report(std::uint64_t task, std::string_view sums) {
    if (task != next_task_) {
      early_.emplace(task, sums);
      return;
    }
    add_next(sums);
    for (; !early_.empty() && early_.begin()->first == next_task_; early_.erase(early_.begin())) {
      add_next(early_.begin()->second);
    }
  }

  void collect(RankTallies& tallies, std::uint64_t end) {
    Pass& pass = state_.pass;
    const Range done{pass.tasks.first, end};
    const KeyedParts parts = tallies.collect(done, earlier_tallies(end), pass.pool);
    pass.open = std::move(open_);
    pass.tasks = done;
    for (const auto& [point, part] : parts) {
      if (point == tasks_.design().points.size()) {
        pass.pool = part.front();
      } else if (tasks_.complete(done, point)) {
        ByteReader in(part.front());
        pass.close(point, FinishedPoint::read(in));
      } else {
        pass.open[point].tally = part.front();
      }
    }
    open_ = pass.open;
  }

 private:
  [[nodiscard]] bool adds_to_earlier_pass() const { return tasks_.pass().first > 0; }

  void add_next(std::string_view sums) {
    const std::uint64_t task = next_task_++;
    const std::uint64_t point = tasks_.point_of(task);
    OpenPoint& open = open_[point];
    if (adds_to_earlier_pass() && task == tasks_.of_point(point).first) {
      for (const Figure& figure : state_.points.at(point).reading.figures) {
        open.batches.push_back(figure.batches);
      }
    }
    if (tasks_.of_point(point).first < state_.pass.tasks.first) {
      open.sums_to_add.emplace_back(sums);
    } else {
      open.add_sums(tasks_.batch_of(task), sums);
    }
  }

  /// What the root holds of the points that have got new tasks since the last pause.
  [[nodiscard]] KeyedParts earlier_tallies(std::uint64_t end) const {
    const Pass& pass = state_.pass;
    KeyedParts parts;
    if (end == pass.tasks.end) return parts;
    for (std::uint64_t point = tasks_.point_of(pass.tasks.end); point <= tasks_.point_of(end - 1);
         ++point) {
      if (const auto open = pass.open.find(point); open != pass.open.end()) {
        parts[point] = {open->second.tally};
      } else if (adds_to_earlier_pass()) {
        parts[point] = {state_.points.at(point).tally};
      }
    }
    return parts;
  }

  const Tasks& tasks_;
  DesignState& state_;
  std::map<std::uint64_t, OpenPoint> open_;  // with the batch sums since the last pause
  std::map<std::uint64_t, std::string> early_;
  std::uint64_t next_task_;
};

SamplingEnd sample_on_all_ranks(World& world, int threads, const Tasks& tasks, SamplingPlan plan,
                                const std::function<void(RankTallies&, std::uint64_t)>& collect) {
  try {
    RankTallies tallies(world, threads, tasks);
    plan.hooks.is_full = [&] { return tallies.is_full(); };
    plan.after_sampling = [&](const SamplingEnd& last) { collect(tallies, last.end); };
    Tally unused = RankTallies::placeholder();
    return sample_until_done(world, tallies.team(), unused, plan);
  } catch (const std::exception& error) {
    if (world.size() == 1) throw;
    std::fprintf(stderr, "error: %s\n", error.what());
    world.abort(1);  // the other ranks are still at work, and cannot be told
    throw;
  }
}

}  // namespace

void sample_pass(World& world, const Resources& resources, const Tasks& tasks, Range wanted,
                 DesignState& state, const Snapshots& snapshots, const RunEvents& events) {
  const auto take_snapshot_if_due = [&] {
    if (snapshots.is_due()) snapshots.take();
  };
  take_snapshot_if_due();
  ByteWriter order;
  tasks.design().write(order);
  order.put(tasks.pass());
  order.put(wanted.first);
  world.broadcast(order.take());

  PassRecorder recorder(tasks, state);
  SamplingPlan plan;
  plan.hooks.should_stop = events.should_stop;
  plan.hooks.should_pause = [&](std::uint64_t done) {
    const std::uint64_t before = tasks.trajectories_before(wanted.first);
    events.progress(tasks.trajectories_before(done) - before,
                    tasks.trajectories_before(wanted.end) - before, resources.execution);
    return snapshots.is_due();
  };
  if (tasks.design().batches > 0) {
    plan.hooks.keep_report = [&](std::uint64_t task, std::string_view sums) {
      recorder.add_report(task, sums);
    };
  }
  plan.next_range = [&] { return Range{state.pass.tasks.end, wanted.end}; };
  plan.before_going_on = take_snapshot_if_due;
  const SamplingEnd last = sample_on_all_ranks(
      world, resources.threads, tasks, plan,
      [&](RankTallies& tallies, std::uint64_t end) { recorder.collect(tallies, end); });
  if (!last.error.empty()) throw std::runtime_error(last.error);
  // A slow task may have held up every snapshot, and writing the result may yet fail.
  if (!last.stopped) take_snapshot_if_due();
}

void assist(World& world, int threads, const RunEvents& events) {
  SamplingPlan plan;
  plan.hooks.should_stop = events.should_stop;
  for (std::string order = world.broadcast({}); !order.empty(); order = world.broadcast({})) {
    ByteReader in(order);
    const Design design = Design::read(in);
    const Tasks tasks(design, in.get<Range>());
    const auto first = in.get<std::uint64_t>();
    sample_on_all_ranks(world, threads, tasks, plan, [&](RankTallies& tallies, std::uint64_t end) {
      tallies.collect({first, end}, {}, "");
    });
  }
}

void dismiss(World& world) { world.broadcast({}); }

}  // namespace faultline::planning
