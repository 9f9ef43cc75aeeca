#include "faultline/study/experiment.hpp"

#include "faultline/study/assessor.hpp"

namespace faultline {
namespace {

class ModelSampler : public Sampler {
 public:
  ModelSampler(const Scenario& scenario, const Model& model, const Measures& measures)
      : assessor_(scenario, model, measures),
        measures_(measures),
        seed_(static_cast<std::uint64_t>(scenario.run.seed)) {}

  bool sample(std::uint64_t trajectory, std::span<double> row, std::span<std::int64_t> counters,
              const std::atomic<bool>& cancelled) override {
    const Outcome* outcome = assessor_.run({seed_, trajectory}, cancelled);
    if (outcome == nullptr) return false;
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = measures_[i].value(*outcome);
    for (std::size_t i = 0; i < counters.size(); ++i) counters[i] += outcome->outage_steps[i];
    return true;
  }

 private:
  Assessor assessor_;
  const Measures& measures_;
  std::uint64_t seed_;
};

}  // namespace

Experiment experiment_for(const Scenario& scenario, const Model& model, const Measures& measures) {
  return {empty_tally(model, measures), scenario.run.samples ? sample_columns(measures) : 0,
          [&] { return std::make_unique<ModelSampler>(scenario, model, measures); }};
}

}  // namespace faultline
