#include "faultline/fabric/state.hpp"

#include "fabric/live_fabric.hpp"

namespace faultline {
namespace {

std::uint64_t fault_name(std::size_t mode, std::uint32_t unit) {
  return std::uint64_t{mode} << 32 | unit;
}

/// Names the fault of a server that is down, with a mode number that no real mode has.
std::uint64_t server_name(std::uint32_t unit) { return fault_name(UINT32_MAX, unit); }

}  // namespace

FabricState::FabricState(std::shared_ptr<const FabricPlan> plan, FabricSolver solver)
    : plan_(std::move(plan)),
      live_(std::make_unique<fabric::LiveFabric>(plan_->blueprint(), solver)) {}

FabricState::FabricState(FabricState&& other) noexcept = default;
FabricState& FabricState::operator=(FabricState&& other) noexcept = default;
FabricState::~FabricState() = default;

void FabricState::restart(TrajectoryKey key) { live_->restart(key); }

void FabricState::restart_job() { live_->restart_job(); }

bool FabricState::in_service(std::size_t mode, std::uint32_t unit) const {
  return live_->health().find(fault_name(mode, unit)) == nullptr;
}

FabricState::Nodes FabricState::fail(std::size_t mode, std::uint32_t unit) {
  const fabric::Blueprint& blueprint = plan_->blueprint();
  const fabric::UnitRange& range = blueprint.modes[mode];
  return live_->open(
      {fault_name(mode, unit), blueprint.element(range, unit), range.bandwidth, range.flaps});
}

FabricState::Nodes FabricState::mend(std::size_t mode, std::uint32_t unit) {
  return live_->close(fault_name(mode, unit));
}

FabricState::Nodes FabricState::server_down(std::uint32_t node) {
  if (!plan_->servers_forward()) return {};
  return live_->open({server_name(node), {plan_->blueprint().place_of[node]}});
}

FabricState::Nodes FabricState::server_up(std::uint32_t node) {
  return live_->close(server_name(node));
}

bool FabricState::cut_off(std::uint32_t node) const { return live_->connectivity().cut_off(node); }

double FabricState::pace() const { return live_->pace(); }

double FabricState::pace_over_healthy() const {
  return std::max(1.0, live_->pace() / live_->healthy_pace());
}

}  // namespace faultline
