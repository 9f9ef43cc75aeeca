#pragma once

#include "faultline/scenario/load.hpp"
#include "scenario/key.hpp"

namespace faultline {

/// Returns the keys `columns`, `units` and `checksum` of a [jobs.NAME].
Keys trace_option_keys(TraceOptions& options);

/// Where the rows of a trace may come from, other than its file.
struct StoredTraces {
  std::string_view attached{};  // what follows the scenario's own text; it replaces the files
  EarlierScenario earlier{};    // it stands in for files that are gone
};

/// Gives each group that names a trace its rows.
void load_traces(const Node& document, const StoredTraces& stored, Scenario& scenario,
                 Problems& problems);

}  // namespace faultline
