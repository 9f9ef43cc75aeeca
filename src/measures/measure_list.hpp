#pragma once

#include <utility>

#include "faultline/measures/measure.hpp"

namespace faultline {

/// Each file in sets/ adds its measures to this.
struct MeasureList {
  const Model& model;
  const Scenario* scenario = nullptr;  // null if the caller cannot make second passes
  bool catalogue = false;  // the model is blank, and just the measures of mechanisms are wanted
  Measures measures{};
  std::shared_ptr<const Model> kept_model{};  // a measure may outlive `model`

  /// Gives `value` the model of each trajectory, which under a prior is that of its draw.
  Extractor with_model(std::function<double(const Model&, const Outcome&)> value) {
    if (!kept_model) kept_model = std::make_shared<const Model>(model);
    return [stated = kept_model, of = std::move(value)](const Outcome& o) {
      return of(o.drawn != nullptr ? *o.drawn : *stated, o);
    };
  }

  /// Adds a measure that the printed summary has a place of its own for, or leaves out.
  void add(Measure measure) {
    if (!catalogue) measures.push_back(std::move(measure));
  }

  /// Adds a measure of a mechanism, which the printed summary lists wherever it is `wanted`.
  void add_if(bool wanted, Measure measure) {
    if (wanted || catalogue) measures.push_back(std::move(measure));
  }

  /// The same at the top level, reported as a probability or else as a distribution.
  void add_if(bool wanted, const char* name, const char* long_name, Quantity quantity,
              Better better, Extractor value, Prominence prominence = Prominence::normal) {
    const Report report = quantity == Quantity::flag ? Report::probability : Report::distribution;
    add_if(wanted, {{}, name, long_name, quantity, better, report, std::move(value), prominence});
  }

  /// The same for the number of events of one kind, of which fewer are better.
  void count_if(bool wanted, const char* name, const char* long_name, EventKind what) {
    add_if(wanted, name, long_name, Quantity::count, Better::less,
           [what](const Outcome& o) { return o.totals.count(what); });
  }
};

inline double as_flag(bool holds) { return holds ? 1 : 0; }

}  // namespace faultline
