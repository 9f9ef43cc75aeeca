#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "cli/trace_formats.hpp"

// What the formats of a trace say of a shared cluster's jobs.

namespace faultline::cli {

/// What holds the nodes of a shared cluster: "job", "replica" or "job or replica".
std::string owner_noun(const TraceView& view);

/// The job's group and number, as in "small 12".
std::string job_text(const TraceView& view, const Trace::Run& run);

/// Ranges of nodes, as in "0-3, 9".
std::string nodes_text(const Trace::Run& run);

std::string run_start_text(const TraceView& view, const Trace::Run& run);
std::string run_end_text(const TraceView& view, const Trace::Run& run);
nlohmann::ordered_json run_json(const TraceView& view, const Trace::Run& run);

/// The jobs of each group, and the ledger of node-hours. The trace must be whole.
std::string cluster_text(const TraceView& view);
nlohmann::ordered_json cluster_json(const TraceView& view);

}  // namespace faultline::cli
