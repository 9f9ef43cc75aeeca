#pragma once

#include <functional>
#include <string>

#include "faultline/parallel/world.hpp"

namespace faultline {

/// Runs `step` on the root and gives all ranks what it returned. If it throws, all ranks throw:
/// an InputError for an InputError, and a RunError for anything else.
std::string on_root(World& world, const std::function<std::string()>& step);

}  // namespace faultline
