#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "faultline/random/lifetime.hpp"
#include "faultline/scenario/services.hpp"

// The part of a Model that describes inference services. Times are in hours, and rates are in
// requests an hour. docs/model/services.md has the formulas.
namespace faultline {

/// A value that is constant within each of its steps, which repeat without end.
struct Steps {
  std::vector<double> ends;  // from the start of a round; a lone step has no end
  std::vector<double> values;
  double lag = 0;             // a round begins so long after time 0
  bool follows_week = false;  // or so long after Monday 00:00

  static Steps constant(double value) { return {.ends = {HUGE_VAL}, .values = {value}}; }

  /// Lengthens the last step if it has the same value.
  void append(double end, double value);

  [[nodiscard]] double period() const { return ends.back(); }
  [[nodiscard]] double mean() const;
  [[nodiscard]] double least() const { return std::ranges::min(values); }
  [[nodiscard]] double most() const { return std::ranges::max(values); }
};

/// The time that an otherwise empty replica takes for a prompt.
struct PrefillTime {
  Distribution distribution;
  std::optional<Lifetime> tail{};  // for the families that have one

  [[nodiscard]] double chance_above(double hours) const;
};

/// Like replicas that share one queue.
struct StageModel {
  std::string name;        // empty if the service has no stages
  std::uint32_t kind = 0;  // the replicas are jobs of this kind, in SharedModel::kinds
  Delay start;

  Steps wanted;
  std::optional<AutoscaleSpec> autoscale;

  // A request holds its slot for `fixed_time`, and for its output tokens. Each slot in use after
  // the first adds `token_slope` to the time of a token.
  std::uint32_t slots = 1;  // no more than the prefill can keep busy
  double fixed_time = 0;
  double output_tokens = 0;
  double token_alone = 0;
  double token_slope = 0;
  double most_prefills = HUGE_VAL;  // in an hour
  double squared_cv_of_time = 1;
  double squared_cv_of_arrivals = 1;

  // The objective.
  double wait_and_prefill = HUGE_VAL;
  PrefillTime prefill;
  double per_token = HUGE_VAL;

  [[nodiscard]] double token_time(double in_use) const {
    return token_alone + token_slope * (in_use - 1);
  }

  /// The rate at which one replica answers requests, with so many slots in use.
  [[nodiscard]] double throughput(double in_use) const {
    if (in_use == 0) return 0;
    return std::min(most_prefills, in_use / (fixed_time + output_tokens * token_time(in_use)));
  }

  [[nodiscard]] double replica_capacity() const { return throughput(slots); }

  /// The inverse of throughput(), for a rate of at most the capacity.
  [[nodiscard]] double in_use_at(double rate) const;

  /// What an autoscaler with no delay would want. Without one, the fixed number.
  [[nodiscard]] double replicas_for(double demand) const;
};

struct ServiceModel {
  std::string name;
  Steps demand;
  double patience = 0;
  std::vector<StageModel> stages;  // in the order in which a request passes them
};

/// The share of requests that miss the objective in the steady state, on healthy replicas.
double steady_late_share(const StageModel& stage, double demand, std::uint32_t replicas);

}  // namespace faultline
