#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "faultline/core/limits.hpp"

namespace faultline {

/// Call this before parsing JSON from a file: deep nesting would overflow the stack, and an ordered
/// object takes quadratic time in its names. Throws BadValue for those, for a name that is given
/// twice, and for bad syntax. Comments are allowed.
void check_json(std::string_view text, std::size_t most_names = 10 * limits::modes);

enum class NonFinite { as_null, as_string };

/// Rewrites the NaN and Infinity that Python writes, which are not JSON.
std::string replace_non_finite(std::string_view json, NonFinite replacement);

}  // namespace faultline
