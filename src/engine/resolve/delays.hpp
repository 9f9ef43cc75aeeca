#pragma once

#include <string>

#include "faultline/engine/mechanisms.hpp"

namespace faultline {

Distribution distribution_of(const DistributionSpec& spec);

/// `key` names the delay's random stream.
Delay delay_of(const RandomTime& time, const std::string& key);
Delay delay_of(const RandomTime& time, Purpose purpose);

/// A copy of the delay that takes `factor` times as long.
Delay scaled(Delay delay, double factor);

}  // namespace faultline
