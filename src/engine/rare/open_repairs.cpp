#include "engine/rare/open_repairs.hpp"

#include <algorithm>
#include <cmath>

namespace faultline {
namespace {

/// A step is taken at the last tick before it begins, so that one event serves several repairs.
constexpr double ticks_per_step = 4;

constexpr double placeholder_spacing = 0x1p200;

}  // namespace

OpenRepairs::OpenRepairs(const RepairBacklog& backlog, TiltedDraws& draws, Steering& steering)
    : draws_(draws), steering_(steering), tick_(backlog.step / ticks_per_step) {}

void OpenRepairs::restart() {
  open_.clear();
  last_placeholder_ = 0;
}

double OpenRepairs::begin(const SteppedRepair& kind, std::optional<std::size_t> channel,
                          double now) {
  steering_.begin_repair(kind.nodes);
  last_placeholder_ += placeholder_spacing;
  OpenRepair repair{.draw = draws_.begin(channel, now),
                    .kind = &kind,
                    .began = now,
                    .placeholder = last_placeholder_,
                    .steps_taken = 0,
                    .tick = std::floor(now / tick_)};
  return take_step(repair, now).value_or(repair.placeholder);
}

const std::vector<SettledRepair>& OpenRepairs::take_steps(double now) {
  settled_.clear();
  for (; next_time() <= now; open_.pop_front()) {
    OpenRepair& repair = open_.front();
    steering_.add_load(-repair.kind->steps[repair.steps_taken - 1].load);
    if (const std::optional<double> time = take_step(repair, now)) {
      // Only rounding can put the end before the present.
      settled_.push_back({repair.placeholder, std::max(now, repair.began + *time)});
    }
  }
  return settled_;
}

/// Returns the repair's whole time if that is now known. If not, the repair joins the queue again.
std::optional<double> OpenRepairs::take_step(OpenRepair& repair, double now) {
  const SteppedRepair& kind = *repair.kind;
  if (repair.steps_taken == kind.steps.size()) {
    steering_.end_repair(kind.nodes, now);
    return kind.law.time_at(draw_rest(repair));
  }
  const RepairStep& step = kind.steps[repair.steps_taken++];
  if (const auto spent = draws_.spend(repair.draw, step.hazard, steering_.factor_of(step), now)) {
    draws_.end(repair.draw, step.hazard_before + *spent);
    const double time = kind.law.time_at(step.hazard_before + *spent);
    steering_.end_repair(kind.nodes, repair.began + time);
    return time;
  }
  steering_.add_load(step.load);
  repair.tick += ticks_per_step;
  open_.push_back(repair);
  return std::nullopt;
}

/// Ends the draw with no further tilt, and returns its cumulative hazard.
double OpenRepairs::draw_rest(const OpenRepair& repair) {
  const RepairStep& last = repair.kind->steps[repair.steps_taken - 1];
  const double hazard = last.hazard_before + last.hazard + repair.draw.budget;
  draws_.end(repair.draw, hazard);
  return hazard;
}

void OpenRepairs::finish() {
  for (const OpenRepair& repair : open_) draw_rest(repair);
}

}  // namespace faultline
