#pragma once

#include <utility>

#include "faultline/measures/measure.hpp"

namespace faultline {

/// What each file in sets/ adds its measures to.
struct MeasureList {
  const Model& model;
  const Scenario* scenario = nullptr;  // null if there is no TrajectorySampler to replay
  bool catalogue = false;  // the model is blank, and just the measures of mechanisms are wanted
  Measures measures{};

  /// One that the summary has a place of its own for, or leaves out.
  void add(Measure measure) {
    if (!catalogue) measures.push_back(std::move(measure));
  }

  /// One of a mechanism. The summary lists it wherever it is `wanted`.
  void add_if(bool wanted, Measure measure) {
    if (wanted || catalogue) measures.push_back(std::move(measure));
  }

  /// The same at the top level, with the usual report.
  void add_if(bool wanted, const char* name, const char* long_name, Quantity quantity,
              std::function<double(const Outcome&)> value) {
    const Report report = quantity == Quantity::flag ? Report::probability : Report::distribution;
    add_if(wanted, {"", name, long_name, quantity, report, std::move(value)});
  }

  void count_if(bool wanted, const char* name, const char* long_name, EventKind what) {
    add_if(wanted, name, long_name, Quantity::count,
           [what](const Outcome& o) { return o.totals.count(what); });
  }
};

inline double as_flag(bool holds) { return holds ? 1 : 0; }

}  // namespace faultline
