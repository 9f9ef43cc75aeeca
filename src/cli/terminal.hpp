#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace faultline::cli {

/// Prints to stdout. Throws if the text cannot be written.
void print_result(std::string_view text);

/// Prints to stderr, with "kind: " before each line.
void print_message(std::string_view kind, std::string_view text);

/// An indented table, with the first column aligned left and the others right.
std::string table(const std::vector<std::vector<std::string>>& rows);

/// Four digits, or all of a larger number.
std::string count_text(double count);

/// A percentage, with enough digits to tell it from 0% and from 100%.
std::string percent(double fraction, int decimals = 2);

}  // namespace faultline::cli
