#include <algorithm>
#include <cmath>
#include <map>

#include "faultline/learning/learn.hpp"
#include "faultline/measures/bounds.hpp"
#include "faultline/study/assessor.hpp"
#include "planning/reading.hpp"
#include "planning/stage.hpp"
#include "planning/variants.hpp"

namespace faultline::planning {
namespace {

bool is_wanted(const Measure& measure, const Stage& stage) {
  if (measure.estimator) return false;  // a study compares means
  if (!stage.measures.empty()) {
    return std::count(stage.measures.begin(), stage.measures.end(), measure.path()) > 0;
  }
  return measure.report != Report::curve_only &&
         (stage.by_mode || measure.group.empty() || measure.group == ledger_group);
}

/// So that no trajectory is replayed for a measure that the stage leaves out.
Measures wanted_among(Measures measures, const Stage& stage) {
  std::erase_if(measures, [&](const Measure& measure) { return !is_wanted(measure, stage); });
  return measures;
}

/// One point, ready to be sampled.
class PointSampler {
 public:
  PointSampler(const Stage& stage, const Scenario& scenario)
      : seed_(static_cast<std::uint64_t>(scenario.run.seed)),
        model_(resolve(scenario)),
        measures_(wanted_among(measures_of(scenario, model_), stage)),
        assessor_(scenario, model_, measures_) {
    for (const Measure& measure : measures_) {
      empty_.reading.figures.push_back({measure.path(), measure.long_name, measure.quantity,
                                        measure.scale,
                                        std::vector<Batch>(stage.batches > 0 ? 1 : 0)});
      empty_.reading.figures.back().bounds = bounds_of(measure, model_);
      Column& column = empty_.tally.columns.emplace_back();
      if (has_quantiles(measure.path())) column.histogram.emplace();
    }
  }

  /// Nothing if it was cancelled.
  std::optional<Portion> sample(Range range, std::optional<std::uint64_t> draw,
                                const std::atomic<bool>& cancelled) {
    Portion portion = empty_;
    portion.tally.trajectories = range.size();
    for (std::uint64_t trajectory = range.first; trajectory < range.end; ++trajectory) {
      const Outcome* outcome = assessor_.run({seed_, trajectory}, cancelled, draw);
      if (outcome == nullptr || cancelled.load(std::memory_order_relaxed)) return std::nullopt;
      for (std::size_t i = 0; i < measures_.size(); ++i) {
        const double value = measures_[i].value(*outcome);
        if (std::isnan(value)) continue;
        portion.tally.columns[i].add({&value, 1}, trajectory);
        for (Batch& batch : portion.reading.figures[i].batches) {
          batch = {batch.sum + value, batch.count + 1};
        }
      }
    }
    return portion;
  }

 private:
  std::uint64_t seed_;
  Model model_;
  Measures measures_;
  Assessor assessor_;
  Portion empty_;
};

/// A thread resolves the points that it meets, so that this work too is shared among all cores.
class TaskSampler : public Sampler {
 public:
  explicit TaskSampler(const Stage& stage) : stage_(stage) {}

  bool sample(std::uint64_t task, std::span<double> row, std::span<std::int64_t> /*counters*/,
              const std::atomic<bool>& cancelled) override {
    const Point& point = stage_.points[task / stage_.tasks_per_point()];
    const std::uint64_t offset = task % stage_.tasks_per_point() * stage_.task_size();
    const Range range{point.first + offset,
                      point.first + std::min(offset + stage_.task_size(), stage_.trajectories)};
    row[0] = static_cast<double>(range.size());
    const std::optional<Portion> portion = portion_of(point, range, cancelled);
    if (portion) parcel_ = portion->to_bytes();
    return portion.has_value();
  }

  std::string take_parcel() override { return std::move(parcel_); }

 private:
  std::optional<Portion> portion_of(const Point& point, Range range,
                                    const std::atomic<bool>& cancelled) {
    try {
      if (!sampler_ || point_->base != point.base || point_->settings != point.settings) {
        sampler_.reset();
        Variants& variants =
            variants_.try_emplace(point.base, stage_.bases.at(point.base)).first->second;
        const Scenario& scenario = variants.with(point.settings);
        if (scenario.today && !scenario.today->learned) {
          sampler_.emplace(stage_, learn_from_today(scenario));
        } else {
          sampler_.emplace(stage_, scenario);
        }
      }
      point_ = &point;
      return sampler_->sample(range, point.draw, cancelled);
    } catch (const InputError& error) {
      return Portion{{reason_of(error)}, {}};
    } catch (const std::runtime_error& error) {
      sampler_.reset();
      return Portion{{error.what()}, {}};
    }
  }

  const Stage& stage_;
  std::map<std::uint64_t, Variants> variants_;  // by base
  const Point* point_ = nullptr;
  std::optional<PointSampler> sampler_;
  std::string parcel_;
};

}  // namespace

Experiment experiment_for(const Stage& stage) {
  return {Tally{0, std::vector<Column>(1), {}}, 0,
          [&stage] { return std::make_unique<TaskSampler>(stage); }, true};
}

}  // namespace faultline::planning
