#include "scenario/value_types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/text.hpp"
#include "scenario/keys.hpp"

namespace faultline::types {
namespace {

std::optional<double> number_in(const Node& node) {
  if (const auto* whole = std::get_if<std::int64_t>(&node.value)) {
    return static_cast<double>(*whole);
  }
  if (const auto* number = std::get_if<double>(&node.value)) return *number;
  return std::nullopt;
}

BadValue not_allowed(const Node& node, const std::string& description) {
  return {node.shown() + " is not allowed", "use " + description};
}

BadValue not_a_number(const Node& node, const std::string& description) {
  const bool quoted = std::holds_alternative<std::string>(node.value);
  return not_allowed(node, description + (quoted ? ", in digits with no quotes or commas" : ""));
}

Word<CheckpointRule> checkpoint_rules() { return {{"optimal", "continuous", "none"}}; }

}  // namespace

std::string word_in(const Node& node) {
  const auto* text = std::get_if<std::string>(&node.value);
  return text == nullptr ? "" : lowercase(trimmed(*text));
}

std::filesystem::path path_in(const Node& node) {
  // A name from --set has no line, and is relative to the working folder instead of to a file.
  const std::filesystem::path naming = node.origin.line > 0 ? node.origin.source : "";
  return naming.parent_path() / Text::read(node);
}

std::string Text::read(const Node& node) {
  constexpr std::size_t longest = 2000;
  const auto* text = std::get_if<std::string>(&node.value);
  if (text == nullptr && !node.as_typed) throw not_allowed(node, "text in quotes");
  std::string result = text == nullptr ? *node.as_typed : *text;
  if (result.size() > longest || result.find('\0') != std::string::npos) {
    throw not_allowed(node, fmt::format("text of at most {} bytes, with no NUL", longest));
  }
  return result;
}

bool Flag::read(const Node& node) {
  if (const auto* flag = std::get_if<bool>(&node.value)) return *flag;
  const std::string word = word_in(node);
  if (word != "true" && word != "false") throw not_allowed(node, description());
  return word == "true";
}

std::int64_t Whole::read(const Node& node) const {
  std::int64_t whole = 0;
  if (const auto* integer = std::get_if<std::int64_t>(&node.value)) {
    whole = *integer;
  } else if (const auto number = number_in(node);
             number && std::abs(*number) <= 0x1p53 && *number == std::floor(*number)) {
    whole = static_cast<std::int64_t>(*number);
  } else {
    throw not_a_number(node, description());
  }
  if (whole < least || whole > most) throw not_allowed(node, description());
  return whole;
}

std::string Whole::description() const {
  return fmt::format(
      "a whole number from {} to {}",
      least < 0 ? "-" + with_commas(static_cast<std::uint64_t>(-least)) : std::to_string(least),
      most == INT64_MAX ? "2^63 - 1" : with_commas(static_cast<std::uint64_t>(most)));
}

std::int64_t WholeOrUnlimited::read(const Node& node) {
  if (word_in(node) == "unlimited") return RepairSpec::unlimited;
  try {
    return Whole{1, INT64_MAX}.read(node);
  } catch (const BadValue&) {
    throw not_allowed(node, description());
  }
}

std::string WholeOrUnlimited::write(std::int64_t number) {
  return number == RepairSpec::unlimited ? "\"unlimited\"" : Whole::write(number);
}

double Number::read(const Node& node) const {
  const std::optional<double> number = number_in(node);
  if (!number) throw not_a_number(node, description());
  if (std::isnan(*number) || *number < least || *number > most) {
    throw not_allowed(node, description());
  }
  return *number + 0.0;  // adding 0 turns -0 into 0
}

std::string Number::write(double number) { return fmt::format("{}", number); }

std::string Number::description() const {
  return fmt::format("a number from {:g} to {:g}", least, most);
}

Duration Time::read(const Node& node) const {
  if (const auto number = number_in(node); number && std::isfinite(*number) && *number >= 0) {
    throw BadValue(node.shown() + " has no unit",
                   fmt::format("write it as in \"{} {}\", with ms, s, min, h, d, w or y", *number,
                               usual_unit));
  }
  const auto* text = std::get_if<std::string>(&node.value);
  if (text == nullptr) throw not_allowed(node, description() + ", such as \"20 min\"");
  const Duration duration = parse_duration(*text);
  if (!may_be_zero && duration.count() == 0) throw not_allowed(node, description());
  return duration;
}

std::string Time::description() const { return may_be_zero ? "a duration" : "a duration above 0"; }

std::vector<Duration> Times::read(const Node& node) {
  if (!node.is_array() || node.children.empty()) {
    throw not_allowed(node, R"(one or more durations, as in ["3 min", "10 min"])");
  }
  std::vector<Duration> durations;
  Problems problems;
  for (const Node& element : node.children) {
    try {
      durations.push_back(any_time.read(element));
    } catch (const BadValue& bad) {
      problems.push_back(bad.at(element.origin, ""));
    }
  }
  throw_if_any(std::move(problems));
  return durations;
}

std::string Times::write(const std::vector<Duration>& durations) {
  std::string text;
  for (const Duration duration : durations) {
    text += (text.empty() ? "" : ", ") + Time::write(duration);
  }
  return "[" + text + "]";
}

std::size_t read_word(const Node& node, const std::vector<std::string>& names) {
  const std::string word = word_in(node);
  const auto found = std::find(names.begin(), names.end(), word);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  if (const auto meant = nearest(word, names)) {
    throw BadValue(node.shown() + " is not allowed", fmt::format("did you mean \"{}\"?", *meant));
  }
  throw not_allowed(node, describe_words(names));
}

std::string describe_words(const std::vector<std::string>& names) {
  std::vector<std::string> quoted(names.size());
  std::transform(names.begin(), names.end(), quoted.begin(), in_quotes);
  return listed(quoted);
}

std::variant<Duration, CheckpointRule> Interval::read(const Node& node) {
  const std::string word = word_in(node);
  if (word.empty() || word.front() < 'a' || word.front() > 'z') return positive_time.read(node);
  if (!nearest(word, checkpoint_rules().names)) throw not_allowed(node, description());
  return checkpoint_rules().read(node);
}

std::string Interval::write(const std::variant<Duration, CheckpointRule>& interval) {
  const auto* rule = std::get_if<CheckpointRule>(&interval);
  return rule != nullptr ? checkpoint_rules().write(*rule)
                         : Time::write(std::get<Duration>(interval));
}

std::string Interval::description() {
  return positive_time.description() + ", " + checkpoint_rules().description();
}

std::variant<double, Duration> NumberOrTime::read(const Node& node) {
  if (number_in(node)) return Number{1e-12, 1e12}.read(node);
  return positive_time.read(node);
}

std::string NumberOrTime::write(const std::variant<double, Duration>& value) {
  const auto* number = std::get_if<double>(&value);
  return number != nullptr ? Number::write(*number) : Time::write(std::get<Duration>(value));
}

PrecisionSpec Precision::read(const Node& node) {
  if (!node.is_table()) {
    throw not_allowed(node, R"({ measure = "service_reliability", half_width = 0.001 })");
  }
  PrecisionSpec spec;
  read_inline_table(node, precision_keys(spec));
  return spec;
}

std::string Precision::write(PrecisionSpec spec) { return inline_table(precision_keys(spec)); }

}  // namespace faultline::types
