#pragma once

#include <string>
#include <vector>

#include "faultline/scenario/scenario.hpp"
#include "scenario/key.hpp"
#include "scenario/value_types.hpp"

namespace faultline {

/// The keys of one table.
struct Section {
  std::vector<std::string> names;  // from the top of the document down
  std::string path;                // the same as a dotted key
  Keys keys;
};

/// Every key of `scenario`, in the order in which they are printed. The first is the top level.
std::vector<Section> sections_of(Scenario& scenario);

Keys distribution_keys(DistributionSpec& spec, bool lifetime);

Keys precision_keys(PrecisionSpec& spec);

/// The ways to say how often a mode fails.
std::vector<std::string> rate_keys();

/// Groups of keys of which a mode or a distribution takes only one.
std::vector<std::vector<std::string>> alternative_keys();

types::Word<Unit> units();
types::Word<Family> families();

}  // namespace faultline
