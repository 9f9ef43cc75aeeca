#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "faultline/parallel/world.hpp"
#include "faultline/runner/request.hpp"
#include "faultline/runner/simulation.hpp"
#include "faultline/scenario/load.hpp"
#include "faultline/store/study_file.hpp"

// Questions that take several scenarios to answer. Answering one is a study, and
// docs/reference/planning.md has the methods.

namespace faultline {
struct Node;
}  // namespace faultline

namespace faultline::planning {

/// The limit on the points of a grid, and on the draws from a prior.
inline constexpr std::uint64_t most_points = 50'000;

/// A scenario that is to be varied.
struct Base {
  /// If it has the same past as `original`, it is a change that is yet to be made, and takes what
  /// that has learned. Throws InputError.
  Base(const ScenarioSource& source, const std::vector<Override>& overrides,
       const Base* original = nullptr, const EarlierScenario& earlier = {});

  /// Restores a base from its `toml` and its resolved scenario, and reads no files.
  static Base stored(std::string name, std::string toml, const std::string& resolved);

  /// Adds to the `changes` that make a variant of `source` those that keep this scenario's speed
  /// until today, if both have come equally far.
  [[nodiscard]] std::vector<Override> with_past_speed(const ScenarioSource& source,
                                                      std::vector<Override> changes,
                                                      const EarlierScenario& earlier) const;

  /// Whether the user gave the key.
  [[nodiscard]] bool states(const std::string& key) const;

  /// Where the past itself is varied, each point learns from its own.
  void allow_for(const std::vector<Variation>& axes);

  /// The scenario with each KEY=VALUE of `settings`. Throws InputError.
  [[nodiscard]] Scenario with(const std::vector<std::string>& settings) const;

  [[nodiscard]] std::uint64_t trajectories() const {
    return static_cast<std::uint64_t>(scenario.run.trajectories);
  }

  std::string name;
  Scenario scenario;
  std::string toml;  // not resolved, so that defaults still follow the keys that are varied
  std::vector<std::filesystem::path> files;  // all that were read for it
  bool holds_config = false;                 // `toml` has the keys that workload.model.config gave
  std::vector<std::string> traced_services;  // `toml` has the rates that their traces gave
  bool states_trajectories = true;           // false if only run.precision sets their number
  std::shared_ptr<const Simulation> simulation;  // without samples, as a study keeps none

 private:
  Base() = default;
  void resolve_simulation();

  /// Learns from `[today]`, or adopts what `original` has learned, and writes out the documents.
  void take_in_past(Node document, const Base* original);

  // These are as stated, before anything was learned from [today].
  Scenario stated_;
  std::string stated_toml_;
  std::string own_past_toml_;  // does not hold a variant to this scenario's speed and bill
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
class DesignRunner;

struct TornadoSpec {
  std::vector<std::string> keys{};  // with none, it finds those that can be improved
  double factor = 2;
  std::string by{};  // the measure that ranks them; if empty, the goodput
};

struct Question {
  std::string kind;
  std::vector<Base> bases;
  std::string terms;  // all but the scenarios that decides what is sampled
  std::function<Findings(DesignRunner&, const std::vector<Base>&)> answer;

  /// It has one design, which does not depend on what is sampled. So it can be extended or sharded.
  bool extends = true;

  /// About how many trajectories all its passes take. If that is given, they share one progress
  /// bar.
  std::optional<std::uint64_t> usual_total{};

  // A merge asks the question again from these and the bases.
  TornadoSpec tornado{};
  std::uint64_t draws = 0;
};

// These throw InputError, and sample nothing.

Question sweep(Base base);
Question compare(Base a, Base b);
Question optimize(Base base);
Question tornado(Base base, const TornadoSpec& spec);
Question predict(Base base, std::uint64_t draws);
Question plan(Base base, double confidence);

/// The size of a plan's confirmation, unless the user gives one.
std::uint64_t trajectories_to_plan(double confidence);

struct Request : SamplingOptions {
  std::function<Question()> pose;                // called on the root
  std::vector<std::filesystem::path> scenarios;  // that it reads, known even if it throws
  std::filesystem::path winner;                  // empty if the question has none
};

struct Answer {
  bool complete = false;
  Page page;  // on the root only, as is the JSON
  std::string json;
};

/// Answers a question into a result file. All ranks call it together, and it throws as run() does.
Answer run_study(World& world, const Request& request, const RunEvents& events = {});

/// Joins the shards of one study into the result that it gives without shards. Throws InputError
/// if one is missing, repeated, unfinished or of another study.
Answer merge_study_shards(const std::vector<std::filesystem::path>& shards,
                          const std::filesystem::path& output, bool force);

}  // namespace faultline::planning
