#include "faultline/engine/simulator.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "engine/drivers/any_driver.hpp"
#include "engine/drivers/shared_cluster.hpp"
#include "engine/extend_outcome.hpp"
#include "engine/sla/billed_simulator.hpp"
#include "faultline/core/limits.hpp"

namespace faultline {
namespace {

struct Watchdog : CancellableObserver {
  static constexpr bool takes_whole_outages = true;
};

}  // namespace

bool may_go_on(std::uint64_t events, const std::atomic<bool>& cancelled) {
  constexpr double most = 10 * limits::faults_per_trajectory;
  if (static_cast<double>(events) > most) {
    throw std::runtime_error(fmt::format(
        "a trajectory passed the limit of {:g} fault events; shorten run.horizon", most));
  }
  return !cancelled.load(std::memory_order_relaxed);
}

struct Simulator::Loop {
  explicit Loop(const Model& model) : specialised(driver_for<Watchdog>(model)) {}

  AnyDriver<Watchdog> specialised;
};

Simulator::Simulator(const Model& model) : model_(model) {
  if (model.contract) {
    billed_ = model.shared ? billed_shared_cluster(model) : billed_single_job(model);
  } else if (model.shared) {
    shared_ = std::make_unique<SharedClusterSampler>(model);
  } else {
    loop_ = std::make_unique<Loop>(model);
  }
}

Simulator::~Simulator() = default;

const Outcome& Simulator::run(TrajectoryKey key) {
  const std::atomic<bool> never_cancelled = false;
  return *run(key, never_cancelled);
}

const Outcome* Simulator::run(TrajectoryKey key, const std::atomic<bool>& cancelled) {
  const auto run_loop = [&](auto& loop) {
    loop.observer().cancelled = &cancelled;
    return loop.run(key);
  };
  const auto keep_going = [&](std::uint64_t events) { return may_go_on(events, cancelled); };
  Outcome* outcome = billed_   ? billed_->run(key, cancelled)
                     : shared_ ? shared_->run(key, keep_going)
                               : std::visit(run_loop, loop_->specialised);
  if (outcome != nullptr) extend_outcome(model_, *outcome);
  return outcome;
}

}  // namespace faultline
