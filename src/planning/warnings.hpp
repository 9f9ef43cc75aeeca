#pragma once

#include "faultline/planning/question.hpp"
#include "planning/reading.hpp"

// The points of a study whose figures are missing or may mislead.

namespace faultline::planning {

/// Whether some trajectory had work left at the horizon. Its cost is then only a lower bound.
bool is_cut_off(const Base& base, const Reading& reading);

InputError none_valid(const Base& base, const std::string& noun, const Reading& first);

/// Warns of points that are invalid or overloaded, and of those whose work outlasts the horizon.
/// `noun` is what they are called. Throws InputError if all are invalid.
void add_warnings(Page& page, const Base& base, const std::vector<Reading>& readings,
                  const std::string& noun);

}  // namespace faultline::planning
