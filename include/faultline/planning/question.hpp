#pragma once

#include <functional>
#include <string>
#include <vector>

#include "faultline/store/study_file.hpp"
#include "faultline/study/run.hpp"

// Questions that take several scenarios to answer. docs/reference/planning.md has their methods.

namespace faultline::planning {

/// Of a grid, and of draws from priors.
inline constexpr std::uint64_t most_points = 50'000;

/// A scenario that is to be varied.
struct Base {
  /// If it has the same past as `original`, it is a change that is yet to be made, and takes what
  /// that has learned. Throws InputError.
  Base(const std::filesystem::path& file, const std::vector<Override>& overrides,
       const Base* original = nullptr);

  /// Where the past itself is varied, each point learns from its own.
  void allow_for(const std::vector<Variation>& axes);

  /// With each KEY=VALUE of `settings`. Throws InputError.
  [[nodiscard]] Scenario with(const std::vector<std::string>& settings) const;

  [[nodiscard]] std::uint64_t trajectories() const {
    return static_cast<std::uint64_t>(scenario.run.trajectories);
  }

  std::string name;
  Scenario scenario;
  std::string toml;  // not resolved, so that defaults still follow the keys that are varied
  std::vector<std::filesystem::path> files;  // all that were read for it
  bool holds_config = false;                 // `toml` has the keys that workload.model.config gave

 private:
  // Before anything was learned from [today].
  Scenario stated_;
  std::string stated_toml_;
};

/// A sentence, and a table under it whose first row is its header.
struct Paragraph {
  std::string text;
  std::vector<std::vector<std::string>> rows{};
};

/// What is shown to people.
struct Page {
  std::vector<Paragraph> paragraphs;
  std::vector<std::string> warnings;

  [[nodiscard]] std::string to_json() const;

  /// Throws std::runtime_error if `json` is not what to_json wrote.
  static Page from_json(const std::string& json);
};

struct Findings;
class Laboratory;

struct Question {
  std::string kind;
  std::vector<Base> bases;
  std::string terms;  // all but the scenarios that decides what is sampled
  std::function<Findings(Laboratory&, const std::vector<Base>&)> answer;
};

// These throw InputError, and sample nothing.

Question sweep(Base base);
Question compare(Base a, Base b);
Question optimize(Base base);

/// With no `keys`, it finds those that can be improved. `by` is the measure that ranks them.
Question tornado(Base base, const std::vector<std::string>& keys, double factor,
                 const std::string& by);

Question predict(Base base, std::uint64_t draws);

struct Request {
  std::function<Question()> pose;                // called on the root
  std::vector<std::filesystem::path> scenarios;  // that it reads, known even if it throws
  std::filesystem::path output;
  std::filesystem::path winner;  // empty if the question has none
  bool force = false;
  bool resume = false;
  std::optional<int> threads;
  Problems problems;
};

struct Answer {
  bool complete = false;
  Page page;  // on the root only, as is the JSON
  std::string json;
};

/// Answers a question into a result file. All ranks call it together, and it throws as run() does.
Answer investigate(World& world, const Request& request, const RunEvents& events = {});

}  // namespace faultline::planning
