#include "engine/fleet/counted_fleet.hpp"

#include <span>

namespace faultline {

bool CountedFleet::suits(const Model& model) {
  return !model.needs_general_loop && !model.needs_named_nodes &&
         std::all_of(model.cluster.modes.begin(), model.cluster.modes.end(), [](const Mode& mode) {
           return !mode.lifetime || (mode.lifetime->memoryless() && mode.level == Level::node);
         });
}

CountedFleet::CountedFleet(const Model& model)
    : nodes_(model.cluster.nodes), job_nodes_(model.job.nodes), shop_(model) {}

void CountedFleet::restart(TrajectoryKey key) {
  working_ = nodes_;
  working_in_job_ = 0;
  fewest_working_ = 0;  // the warm-up sets no record
  deferred_ = 0;
  left_when_settled_ = 0;
  shop_.restart(key);
}

void CountedFleet::start_job() {
  settle(0);
  fewest_working_ = working_;
}

void CountedFleet::note_peak(double now) {
  settle(now);
  fewest_working_ = std::min(fewest_working_, working_);
}

void CountedFleet::settle(double now) {
  const std::size_t added = deferred_ - left_when_settled_;
  std::size_t left = 0;
#pragma GCC unroll 2
  for (const double end : std::span(ends_).first(deferred_)) {
    ends_[left] = end;
    left += end <= now ? 0 : 1;
  }
  working_ += static_cast<std::uint32_t>(deferred_ - left);
  deferred_ = left;
  left_when_settled_ = left;
  // Going through a long list again and again would cost more than the heap does.
  constexpr std::size_t short_list = 32;
  if (left > short_list * (added + 1)) make_events();
}

void CountedFleet::make_events() {
  for (const double end : std::span(ends_).first(deferred_)) shop_.take_over({end, {}});
  deferred_ = 0;
  left_when_settled_ = 0;
}

void CountedFleet::send_to_busy_shop(const Fault& fault, double now) {
  settle(now);
  if (deferred_ >= shop_.idle_crews()) make_events();
  shop_.admit(fault, now);
}

}  // namespace faultline
