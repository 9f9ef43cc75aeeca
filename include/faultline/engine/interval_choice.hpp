#pragma once

namespace faultline {

/// What became of the checkpoint intervals that a scenario leaves to the engine.
struct IntervalChoice {
  bool departs_from_closed_form = false;  // for "optimal", the closed form's was not the best
};

}  // namespace faultline
