#pragma once

#include "learning/inputs.hpp"

namespace faultline::learning {

/// What the past has shown.
struct Lessons {
  Belief belief;
  std::vector<bool> assumed;  // by input: it was given a prior, or a wider one
  LessonSpec remarks{};
};

/// How many standard deviations of the belief lie between the stated value of an input and it.
double distance_from_stated(const Inputs& inputs, const Belief& belief, std::size_t index);

/// The scenario with the belief as its values and its prior. What the past says nothing of stays
/// as it was written. Throws InputError.
Scenario with_lessons(const Scenario& scenario, const Inputs& inputs, Lessons lessons);

}  // namespace faultline::learning
