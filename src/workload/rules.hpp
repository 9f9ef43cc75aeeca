#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "faultline/core/input_error.hpp"
#include "workload/plan.hpp"

namespace faultline::workload {

/// The first reason why a layout does not divide or does not fit in memory, without a remedy.
std::optional<Problem> problem_of(const Task& task, const Layout& layout);

enum class Offload { avoid, accept };

/// Whether the layout divides and fits. This is quicker than problem_of, as it words no message.
bool is_feasible(const Task& task, const Layout& layout, Offload offload);

/// The layers of the fullest stage.
std::int64_t layers_per_stage(const Task& task, const Layout& layout);

/// All divisors of a number, in rising order.
std::vector<std::int64_t> divisors(std::int64_t number);

}  // namespace faultline::workload
