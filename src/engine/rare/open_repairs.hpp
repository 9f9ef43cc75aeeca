#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "engine/rare/steering.hpp"
#include "engine/rare/tilted_draws.hpp"

namespace faultline {

/// The end of a repair that has been in the fleet with a placeholder for its time.
struct SettledRepair {
  double placeholder;
  double end;
};

/// The repairs in progress whose ends have not been drawn yet. They are drawn step by step, so that
/// steering can prolong a repair that began before the nodes ran short.
class OpenRepairs {
 public:
  /// All three must outlive it.
  OpenRepairs(const RepairBacklog& backlog, TiltedDraws& draws, Steering& steering);

  void restart();

  /// Returns the repair's time if it ends in its first step. If not, it returns a placeholder that
  /// is so far in the future that adding the present makes no difference to it.
  double begin(const SteppedRepair& kind, std::optional<std::size_t> channel, double now);

  /// When the next steps are due.
  [[nodiscard]] double next_time() const {
    return open_.empty() ? never : open_.front().tick * tick_;
  }

  /// Takes the steps that are due. The result is valid until the next call.
  const std::vector<SettledRepair>& take_steps(double now);

  /// The trajectory has ended, so the rest of each repair is drawn with no tilt.
  void finish();

 private:
  struct OpenRepair {
    DelayDraw draw;
    const SteppedRepair* kind;
    double began;
    double placeholder;
    std::size_t steps_taken;
    double tick;  // at which it takes the next
  };

  std::optional<double> take_step(OpenRepair& repair, double now);
  double draw_rest(const OpenRepair& repair);

  TiltedDraws& draws_;
  Steering& steering_;
  double tick_;  // hours

  std::deque<OpenRepair> open_;  // in the order of their ticks
  std::vector<SettledRepair> settled_;
  double last_placeholder_ = 0;
};

}  // namespace faultline
