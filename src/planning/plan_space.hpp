#pragma once

#include "faultline/planning/question.hpp"

namespace faultline::planning {

/// One thing that `faultline plan` decides, as a whole number.
struct Decision {
  enum class Kind {
    spares,    // in nodes, or in whole racks where those matter
    crews,     // for plain repairs, or for one stage
    interval,  // between checkpoints, in seconds
  };

  Kind kind;
  std::string key;
  std::int64_t least;
  std::int64_t most;
};

/// A value for each decision.
using Choice = std::vector<std::int64_t>;

/// The plans that are open to a scenario.
class PlanSpace {
 public:
  /// The place of the spares among the decisions.
  static constexpr std::size_t spares = 0;

  /// `base` must outlive it. It resolves the scenario to find the "optimal" intervals.
  explicit PlanSpace(const Base& base);

  [[nodiscard]] const std::vector<Decision>& decisions() const { return decisions_; }
  [[nodiscard]] std::vector<std::size_t> places_of(Decision::Kind kind) const;

  /// Plans with all crews and the "optimal" intervals, whose spares double up to the most.
  [[nodiscard]] const std::vector<Choice>& ladder() const { return ladder_; }

  /// Each is KEY=VALUE.
  [[nodiscard]] std::vector<std::string> settings(const Choice& choice) const;

  /// Puts the settings that every sampled point needs before those of a plan. With no prices they
  /// make `cost` count GPU-hours.
  [[nodiscard]] std::vector<std::string> as_sampled(std::vector<std::string> settings) const;

  /// The scenario of a plan, as it is written for the user.
  [[nodiscard]] Scenario scenario(const Choice& choice) const;

  [[nodiscard]] bool has_prices() const { return has_prices_; }
  [[nodiscard]] bool crews_have_price() const;

 private:
  void add_spares();
  void add_crews();
  void add_intervals(Choice& start);

  const Base& base_;
  bool has_prices_;
  std::int64_t unit_ = 1;          // the nodes that are bought at a time
  std::int64_t fewest_nodes_ = 0;  // that hold the job
  std::vector<Decision> decisions_;
  std::vector<std::string> horizon_;       // a setting, if the scenario's would cut a job short
  std::vector<std::string> unused_tiers_;  // the settings of tiers that are best never written
  std::vector<Choice> ladder_;
};

}  // namespace faultline::planning
