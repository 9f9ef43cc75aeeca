#include "faultline/engine/rare.hpp"

#include <mutex>

#include "engine/rare/pilot.hpp"
#include "engine/rare/tilted_simulator.hpp"

namespace faultline {
namespace {

/// What all threads share. The first that needs the tilt runs the pilot, so a command that samples
/// nothing never does.
class RarePlan {
 public:
  RarePlan(Model model, MissTest test, std::uint64_t seed)
      : missed(std::move(test)), model_(std::move(model)), seed_(seed) {}

  /// Null if cancelled.
  const Tilt* tilt(const std::atomic<bool>& cancelled) {
    const std::lock_guard lock(mutex_);
    if (!channels_) channels_.emplace(model_);
    if (!tilt_) tilt_ = choose_tilt(*channels_, missed, seed_, cancelled);
    return tilt_ ? &*tilt_ : nullptr;
  }

  const MissTest missed;

 private:
  Model model_;
  std::uint64_t seed_;
  std::mutex mutex_;
  std::optional<Channels> channels_;
  std::optional<Tilt> tilt_;
};

/// Samples a trajectory under the tilt. Its result is the importance weight if it missed, or else
/// 0.
class RareMissPass {
 public:
  explicit RareMissPass(std::shared_ptr<RarePlan> plan) : plan_(std::move(plan)) {}

  std::optional<double> operator()(TrajectoryKey key, const std::atomic<bool>& cancelled) {
    if (tilt_ == nullptr) tilt_ = plan_->tilt(cancelled);
    if (tilt_ == nullptr) return std::nullopt;
    if (!simulator_) simulator_ = std::make_shared<TiltedSimulator>(*tilt_);
    const auto [outcome, record, hours] = simulator_->run(key, cancelled);
    if (outcome == nullptr) return std::nullopt;
    return plan_->missed(*outcome) ? portable::exp(-tilt_->log_ratio(*record, responsibility_)) : 0;
  }

 private:
  std::shared_ptr<RarePlan> plan_;
  const Tilt* tilt_ = nullptr;
  std::shared_ptr<TiltedSimulator> simulator_;  // only because a SecondPass must be copyable
  std::vector<double> responsibility_;
};

}  // namespace

SecondPassFactory rare_miss_pass(const Model& model, MissTest missed, std::uint64_t seed) {
  return [plan = std::make_shared<RarePlan>(model, std::move(missed), seed)] {
    return RareMissPass(plan);
  };
}

}  // namespace faultline
