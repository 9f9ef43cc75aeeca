#pragma once

#include <span>
#include <string>

#include "faultline/engine/trace.hpp"
#include "faultline/scenario/variable_scenario.hpp"

namespace faultline::cli {

struct TraceView {
  const Scenario& scenario;
  const Model& model;
  const Trace& trace;
  std::uint64_t trajectory;
  std::span<const Variable> draw{};  // one for each line of the scenario's prior
};

/// One line for each event, in order of time, and then the ledger.
std::string trace_text(const TraceView& view);

/// The same as JSON, unrounded.
std::string trace_json(const TraceView& view);

/// Chrome's trace event format, which Perfetto opens.
std::string trace_timeline(const TraceView& view);

}  // namespace faultline::cli
