#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "faultline/scenario/scenario.hpp"
#include "scenario/node.hpp"

// The types that a key can have. Each has `read`, which converts a Node or throws BadValue;
// `write`, which gives TOML that reads back exactly; and `description`, for messages and the key
// reference. A type whose value is a table throws InputError instead, with keys relative to that
// table.

namespace faultline::types {

struct Text {
  static std::string read(const Node& node);
  static std::string write(const std::string& text) { return toml_string(text); }
  static std::string description() { return "text"; }
};

struct Flag {
  static bool read(const Node& node);
  static std::string write(bool flag) { return flag ? "true" : "false"; }
  static std::string description() { return "true or false"; }
};

struct Whole {
  std::int64_t least;
  std::int64_t most;

  [[nodiscard]] std::int64_t read(const Node& node) const;
  static std::string write(std::int64_t number) { return std::to_string(number); }
  [[nodiscard]] std::string description() const;
};

struct WholeOrUnlimited {
  static constexpr double least = 1;

  static std::int64_t read(const Node& node);
  static std::string write(std::int64_t number);
  static std::string description() { return "a whole number from 1, or \"unlimited\""; }
};

struct Number {
  double least;
  double most;

  [[nodiscard]] double read(const Node& node) const;
  static std::string write(double number);
  [[nodiscard]] std::string description() const;
};

struct Time {
  bool may_be_zero;
  const char* usual_unit = "h";  // for the hint to a number with no unit

  [[nodiscard]] Duration read(const Node& node) const;
  static std::string write(Duration duration) { return toml_string(exact_text(duration)); }
  [[nodiscard]] std::string description() const;
};

struct Times {
  static std::vector<Duration> read(const Node& node);
  static std::string write(const std::vector<Duration>& durations);
  static std::string description() { return "a list of durations"; }
};

/// Returns the node's string in lower case, or an empty one if the node is not a string.
std::string word_in(const Node& node);

/// Returns the file that the node names, relative to the file in which it was written.
std::filesystem::path path_in(const Node& node);

/// Returns the index of the node's word in `names`, ignoring letter case.
std::size_t read_word(const Node& node, const std::vector<std::string>& names);

std::string describe_words(const std::vector<std::string>& names);

template <class Enum>
struct Word {
  std::vector<std::string> names;  // in the order of the enumerators

  [[nodiscard]] Enum read(const Node& node) const {
    return static_cast<Enum>(read_word(node, names));
  }
  [[nodiscard]] std::string name(Enum value) const {
    return names.at(static_cast<std::size_t>(value));
  }
  [[nodiscard]] std::string write(Enum value) const { return toml_string(name(value)); }
  [[nodiscard]] std::string description() const { return describe_words(names); }
};

struct Interval {
  static std::variant<Duration, CheckpointRule> read(const Node& node);
  static std::string write(const std::variant<Duration, CheckpointRule>& interval);
  static std::string description();
};

struct TimeOrDistribution {
  static RandomTime read(const Node& node);
  static std::string write(const RandomTime& time);
  static std::string description() { return "a duration or a distribution"; }
};

struct LifetimeDistribution {
  static DistributionSpec read(const Node& node);
  static std::string write(const DistributionSpec& distribution);
  static std::string description() {
    return "an exponential, weibull, lognormal or gamma distribution";
  }
};

struct Tokens {
  static constexpr double least = 1;
  static constexpr double most = 1e9;

  static TokenCount read(const Node& node);
  static std::string write(TokenCount count);
  static std::string description() { return "a mean number, or a distribution of numbers"; }
};

struct NumberOrTime {
  static std::variant<double, Duration> read(const Node& node);
  static std::string write(const std::variant<double, Duration>& value);
  static std::string description() { return "a number or a duration above 0"; }
};

/// The type of a key that takes one number, or a list of up to `most`.
struct Numbers {
  Number each;
  std::size_t most;
  [[nodiscard]] std::vector<double> read(const Node& node) const;
  static std::string write(const std::vector<double>& numbers);
  [[nodiscard]] std::string description() const;
};

struct Burst {
  static constexpr double least = 1;

  static BurstSpec read(const Node& node);
  static std::string write(BurstSpec burst);
  static std::string description() { return "a count, a list of counts, or { mean = 4 }"; }
};

struct Sizes {
  Whole each;

  [[nodiscard]] JobSize read(const Node& node) const;
  static std::string write(const JobSize& size);
  static std::string description() { return "a count, or { values = [1, 8], weights = [9, 1] }"; }
};

struct FaultLog {
  static std::vector<LoggedFault> read(const Node& node);
  static std::string write(const std::vector<LoggedFault>& faults);
  static std::string description() { return "a list of [hour, node, hours in repair]"; }
};

struct CountOrList {
  using Value = std::variant<std::int64_t, std::vector<std::int64_t>>;
  static Value read(const Node& node);
  static std::string write(const Value& value);
  static std::string description() { return "a count, or a list of node numbers"; }
};

struct Hours {
  static WeeklyHours read(const Node& node);
  static std::string write(const WeeklyHours& hours);
  static std::string description() { return R"("Mon-Fri 09:00-17:00", or a list of such)"; }
};

struct TimeOfWeek {
  static double read(const Node& node);
  static std::string write(double hour);
  static std::string description() { return R"(a day and a time, as "Fri 17:00")"; }
};

struct Precision {
  static PrecisionSpec read(const Node& node);
  static std::string write(PrecisionSpec spec);
  static std::string description() { return "a table of measure and half_width"; }
};

}  // namespace faultline::types
