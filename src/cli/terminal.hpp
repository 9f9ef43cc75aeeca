#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace faultline::cli {

/// To stdout. Throws if it cannot be written.
void print_result(std::string_view text);

/// To stderr, with "kind: " before each line.
void print_message(std::string_view kind, std::string_view text);

/// Indented, with the first column to the left and the others to the right.
std::string table(const std::vector<std::vector<std::string>>& rows);

/// With enough digits to tell it from 0% and from 100%.
std::string percent(double fraction, int decimals = 2);

}  // namespace faultline::cli
