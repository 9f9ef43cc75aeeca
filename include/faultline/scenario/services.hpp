#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "faultline/scenario/fleet.hpp"
#include "faultline/scenario/random_time.hpp"

// The tables of an inference service. docs/model/services.md says what they do.
namespace faultline {

/// A demand that changes with time. It follows either the calendar or `rates`.
struct DemandSpec {
  std::optional<double> peak;                 // in requests a second; it scales the rest
  std::optional<std::vector<double>> daily;   // relative rates in equal parts of a day
  std::optional<std::vector<double>> weekly;  // the same of a week, from Monday

  // Steps that begin at time 0, and repeat. Reading a trace fills these in.
  std::optional<std::vector<double>> rates;    // in requests a second
  std::optional<std::vector<double>> seconds;  // that each rate lasts, or one value for all
};

/// A plain number is a mean.
using TokenCount = std::variant<double, DistributionOf<double>>;

struct TokensSpec {
  TokenCount input = 0.0;
  TokenCount output = 0.0;
};

struct TokenTimeSpec {
  Duration alone{};
  Duration full{};
};

struct ObjectiveSpec {
  std::optional<Duration> first_token;
  std::optional<Duration> per_token;
};

struct AutoscaleSpec {
  double target = 0.7;
  std::int64_t min = 1;
  std::int64_t max = 0;
  Duration delay{};
  Duration cooldown{};
};

enum class RackPlacement { packed, spread };

/// A set of like replicas: one `[services.NAME.stages.NAME]`, or the same keys of a service.
struct ServiceStageSpec {
  std::string name;
  std::optional<std::int64_t> replicas;
  std::optional<AutoscaleSpec> autoscale;
  std::optional<std::int64_t> replica_nodes;
  std::optional<RackPlacement> placement;
  std::optional<bool> rebalance;
  std::optional<LocalitySpec> locality;
  std::optional<RandomTime> start;
  std::optional<std::int64_t> slots;

  // A request takes either `request`, or what its tokens take.
  std::optional<RandomTime> request;
  std::optional<Duration> max_wait;
  std::optional<double> prefill;  // input tokens a second
  std::optional<TokenTimeSpec> token_time;
};

/// One `[services.NAME]`.
struct ServiceSpec {
  std::string name;
  std::variant<double, DemandSpec> demand = 0.0;  // a plain number is in requests a second
  std::optional<double> arrival_cv;
  Duration patience{};
  std::int64_t priority = 0;
  std::optional<TokensSpec> tokens;
  std::optional<ObjectiveSpec> objective;

  ServiceStageSpec own;                  // its only stage, or else what its stages leave out
  std::vector<ServiceStageSpec> stages;  // in order of name

  /// Returns "services.NAME", with the name quoted if TOML needs that.
  [[nodiscard]] std::string key() const;

  /// Returns the key of a stage's table. That of `own`, which has no name, is the service's.
  [[nodiscard]] std::string key_of(const ServiceStageSpec& stage) const;

  /// Returns the stages in the order in which a request passes them, with what they inherit.
  [[nodiscard]] std::vector<ServiceStageSpec> pipeline() const;
};

}  // namespace faultline
