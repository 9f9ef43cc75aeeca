#include "faultline/core/input_error.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/text.hpp"

namespace faultline {
namespace {

std::string describe_all(const Problems& problems) {
  constexpr std::size_t most_shown = 50;
  std::string text;
  for (std::size_t i = 0; i < std::min(problems.size(), most_shown); ++i) {
    text += (i == 0 ? "" : "\n") + describe(problems[i]);
  }
  if (problems.size() > most_shown) {
    text += fmt::format("\nand {} more problems", with_commas(problems.size() - most_shown));
  }
  return text;
}

}  // namespace

std::string describe(const Problem& problem) {
  std::string text = problem.origin.source;
  if (problem.origin.line > 0) text += fmt::format(":{}", problem.origin.line);
  if (!text.empty()) text += ": ";
  if (!problem.key.empty()) text += problem.key + ": ";
  text += problem.what;
  if (!problem.remedy.empty()) text += "; " + problem.remedy;
  return printable(text);
}

InputError::InputError(Problems problems)
    : std::runtime_error(describe_all(problems)), problems_(std::move(problems)) {}

}  // namespace faultline
