#include "planning/task_sampler.hpp"

namespace faultline::planning {

TaskSampler::ResolvedPoint::ResolvedPoint(const Design& design, const Point& from,
                                          const Scenario& scenario)
    : point(from),
      model(resolve(scenario)),
      measures(std::make_shared<PointMeasures>(design, scenario, model)),
      sampler(scenario, model, measures->measures()) {}

void TaskSampler::move_to(const Point& point) {
  if (resolved_ && resolved_->point.base == point.base &&
      resolved_->point.settings == point.settings) {
    return;
  }
  resolved_.reset();
  const Design& design = tasks_.design();
  Variants& variants = variants_.try_emplace(point.base, design.bases.at(point.base)).first->second;
  resolved_.emplace(design, point, variants.learned_with(point.settings));
}

std::optional<TaskResult> TaskSampler::sample_task(std::uint64_t task,
                                                   const std::atomic<bool>& cancelled) {
  const Design& design = tasks_.design();
  const std::uint64_t point = tasks_.point_of(task);
  trajectory_ = 0;
  move_to(design.points[point]);
  if (design.of_draws) resolved_->sampler.fix_draw(point);

  Tally tally = resolved_->measures->empty();
  std::vector<double> row(tally.columns.size());
  sums_.assign(design.batches > 0 ? row.size() : 0, {});
  const Range range = tasks_.trajectories_of(task);
  for (trajectory_ = range.first; trajectory_ < range.end; ++trajectory_) {
    if (!resolved_->sampler.sample(trajectory_, row, tally.counters, cancelled) ||
        cancelled.load(std::memory_order_relaxed)) {
      return std::nullopt;
    }
    const RowDetails& details = *resolved_->sampler.details();
    tally.add_row(trajectory_, row, details);
    resolved_->measures->add_to_batch(row, details, sums_);
  }
  return TaskResult{.tally = {.tally = std::move(tally)}, .measures = resolved_->measures};
}

bool TaskSampler::sample(std::uint64_t task, std::span<double> /*row*/,
                         std::span<std::int64_t> /*counters*/, const std::atomic<bool>& cancelled) {
  const auto fail = [&](std::string reason) {
    sums_.clear();
    keep_(task, {.tally = {.reason = std::move(reason), .failed_at = trajectory_}});
  };
  try {
    std::optional<TaskResult> result = sample_task(task, cancelled);
    if (!result) return false;
    keep_(task, std::move(*result));
  } catch (const InputError& error) {
    fail(reason_of(error));
  } catch (const std::runtime_error& error) {
    resolved_.reset();
    fail(error.what());
  }
  return true;
}

std::string TaskSampler::take_report() {
  ByteWriter out;
  out.put_all<Batch>(sums_);
  return out.take();
}

}  // namespace faultline::planning
