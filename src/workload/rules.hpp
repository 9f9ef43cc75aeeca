#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "faultline/core/input_error.hpp"
#include "workload/plan.hpp"

namespace faultline::workload {

/// The first reason why a layout does not divide or does not fit in memory, without a remedy.
std::optional<Problem> flaw_of(const Task& task, const Layout& layout);

enum class Offload { avoid, accept };

/// The same as a yes or no, which is quicker.
bool works(const Task& task, const Layout& layout, Offload offload);

/// Of the fullest stage.
std::int64_t layers_per_stage(const Task& task, const Layout& layout);

/// In rising order.
std::vector<std::int64_t> divisors(std::int64_t number);

}  // namespace faultline::workload
