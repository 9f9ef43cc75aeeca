#pragma once

#include "learning/inputs.hpp"

namespace faultline::learning {

/// The belief after learning, and what to tell the user about it.
struct Lessons {
  Belief belief;
  std::vector<bool> assumed;  // for each input, whether its prior was assumed or widened
  LessonSpec remarks{};
};

/// Returns how many standard deviations an input's stated value lies from the belief's mean.
double distance_from_stated(const Inputs& inputs, const Belief& belief, std::size_t index);

/// Returns the scenario with the belief as its values and its prior. Inputs that did not change
/// stay as they were written. Throws InputError.
Scenario with_lessons(const Scenario& scenario, const Inputs& inputs, Lessons lessons);

}  // namespace faultline::learning
