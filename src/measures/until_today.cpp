#include "measures/until_today.hpp"

#include <algorithm>

#include "faultline/engine/shared_outcome.hpp"

namespace faultline {

Outcome outcome_until_today(const Model& model) {
  static const SharedOutcome nothing_shared;
  Outcome past;
  past.shared = &nothing_shared;
  past.completed = true;  // or the work that is left would count as late
  past.modes.resize(model.cluster.modes.size());
  past.wall_time = model.past.elapsed;
  past.ledger[Account::productive] = model.past.work;
  past.ledger[Account::lost] = model.past.elapsed - model.past.work;
  return past;
}

std::optional<double> stated_past(const Model& model, std::optional<double> SpentSpec::*member) {
  return model.past.spent && member != nullptr ? (*model.past.spent).*member : std::nullopt;
}

Extractor since_start(MeasureList& list, Consumption consumption) {
  const std::optional<double> stated = consumption.stated;
  const double planned = stated ? consumption.until_today(list.model) : 0;
  return list.with_model(
      [of = std::move(consumption), stated, planned](const Model& drawn, const Outcome& o) {
        if (!stated) return std::max(of.whole(drawn, o), 0.0);
        const double own = o.drawn != nullptr ? of.until_today(drawn) : planned;
        // A drawn price scales the stated past as it does the original's, so that pairs share a
        // past.
        const double past = planned > 0 ? *stated * own / planned : *stated;
        return std::max(past + (of.whole(drawn, o) - own), 0.0);
      });
}

}  // namespace faultline
