#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "faultline/core/duration.hpp"

namespace faultline {

enum class Family { exponential, weibull, lognormal, gamma, uniform, empirical };

template <class Value>
struct DistributionOf {
  Family dist = Family::exponential;
  std::optional<double> shape;
  std::optional<double> sigma;
  std::optional<Value> mean;
  std::optional<Value> scale;
  std::optional<Value> median;
  std::optional<Value> min;
  std::optional<Value> max;
  std::optional<std::vector<Value>> values;
};

using DistributionSpec = DistributionOf<Duration>;

using RandomTime = std::variant<Duration, DistributionSpec>;

}  // namespace faultline
