// Parts shortages: periods in which some repaired nodes stay out of service until parts arrive.

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys shortage_keys(ShortageSpec& shortages) {
  return {
      required(key("share", shortages.share, probability,
                   "Chance that a node that goes to repair during a parts shortage stays out until "
                   "the shortage ends.")),
      required(key("every", shortages.every, positive_time,
                   "Mean time from the end of one shortage to the next.")),
      required(key("lasts", shortages.lasts, positive_time, "Mean length of a shortage.")),
  };
}

void declare_shortages(Scenario& scenario, Tables& tables) {
  tables.add_optional({"shortages"}, scenario.shortages, shortage_keys);
}

}  // namespace

Mechanism shortages_mechanism() { return {.tables = declare_shortages}; }

}  // namespace faultline
