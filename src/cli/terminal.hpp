#pragma once

#include <string>
#include <vector>

#include "faultline/store/result_file.hpp"

// How figures are laid out as plain text.

namespace faultline::cli {

/// An indented table, with the first column aligned left and the others right.
std::string table(const std::vector<std::vector<std::string>>& rows);

/// Four digits, or all of a larger number.
std::string count_text(double count);

/// A percentage, with enough digits to tell it from 0% and from 100%.
std::string percent(double fraction, int decimals = 2);

/// "2 ranks x 8 threads"
std::string describe(const Execution& execution);

}  // namespace faultline::cli
