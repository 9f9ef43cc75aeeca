#include "scenario/optional_tables.hpp"
#include "scenario/today.hpp"

namespace faultline {
namespace {

constexpr types::Whole pool_size{0, limits::nodes};

Keys lemon_keys(LemonSpec& lemons) {
  return {
      required(key("fraction", lemons.fraction, probability,
                   "Share of the nodes that are lemons at time 0, or when a warm-up begins.")),
      required(key("factor", lemons.factor, hazard_factor,
                   "Multiplies the hazard of a lemon's GPU and node modes.")),
      key("onset", lemons.onset, positive_time,
          "Mean time until one sound node turns into a lemon. Without it none does."),
      key("cure", lemons.cure, probability, "Chance that a repair that works cures a lemon."),
  };
}

Keys bad_week_keys(BadWeekSpec& weeks) {
  return {
      required(key("factor", weeks.factor, hazard_factor,
                   "Multiplies the hazard of all modes but those of the job, in a bad spell.")),
      required(key("every", weeks.every, positive_time, "Mean calm time between two bad spells.")),
      required(key("lasts", weeks.lasts, positive_time, "Mean length of a bad spell.")),
  };
}

Keys drift_keys(DriftSpec& drift) {
  return {
      required(key("sigma", drift.sigma, types::Number{0, 100},
                   "Standard deviation that chance adds, in the time `per`, to the logarithm of a "
                   "factor on all rates. That factor is 1 at time 0.")),
      key("per", drift.per, positive_time, "The time to which `sigma` refers."),
      key("reverts", drift.reverts, positive_time,
          "Time in which a departure fades to 1/e. Without it the drift is a random walk."),
      key("toward", drift.toward, types::Number{1e-9, 1e9},
          "The median factor to which it reverts. By default 1."),
      key("cap", drift.cap, types::Number{1, 1e4}, "The factor stays between 1 / cap and cap."),
  };
}

Keys replay_keys(ReplaySpec& replay) {
  return {
      required(key("nodes", replay.nodes, node_count, "Nodes that the modes' logs cover.")),
      required(key("span", replay.span, positive_time, "Their length. A replay wraps around.")),
      key("together", replay.together, types::Flag{},
          "The copies that cover a larger cluster all start at one point of the log."),
      key("neighbours", replay.neighbours, types::Flag{},
          "The log's nodes keep their order, and are only turned round by whole pods or racks."),
  };
}

Keys stage_keys(StageSpec& stage) {
  return {
      required(key("time", stage.time, random_time, "Time that a crew needs.")),
      key("chance", stage.chance, probability, "Chance that a unit goes through this stage."),
      key("crews", stage.crews, types::WholeOrUnlimited{}, "Units that it can work on at once."),
      key("miss", stage.miss, probability,
          "Chance that it silently fails to cure. Of burn-in: that it passes an uncured unit."),
  };
}

Keys shortage_keys(ShortageSpec& shortages) {
  return {
      required(key("share", shortages.share, probability,
                   "Chance that a node sent to repair in a shortage stays away until that ends.")),
      required(key("every", shortages.every, positive_time, "Mean time between two shortages.")),
      required(key("lasts", shortages.lasts, positive_time, "Mean length of a shortage.")),
  };
}

Keys retirement_keys(RetirementSpec& rule) {
  return {
      key("faults", rule.faults, types::Whole{1, 1000},
          "Retire a node at this many faults within the window."),
      key("window", rule.window, positive_time, "Without it every fault counts."),
      key("score", rule.score, types::Number{1, 1e6},
          "Retire a node whose score reaches this. Each fault adds 1."),
      key("forgive", rule.forgive, positive_time, "The score falls by 1 in this time, down to 0."),
      key("replace", rule.replace, random_time,
          "Time until a new node takes a retired one's place. Without it none does."),
  };
}

Keys spare_keys(SpareSpec& spares) {
  return {
      key("warm", spares.warm, pool_size,
          "Standbys that step in at once. By default all spares that are not cold or borrowed."),
      key("cold", spares.cold, pool_size, "Spares that must be brought up first."),
      key("cold_delay", spares.cold_delay, random_time, "Time to bring one up."),
      key("borrowed", spares.borrowed, pool_size,
          "Nodes that do other work, and are paid for only while they are on loan. Their lender "
          "bears their faults while they are not."),
      key("borrow_delay", spares.borrow_delay, random_time, "Time to pre-empt that work."),
      key("prefer", spares.prefer, types::Word<Preference>{{"longest_idle", "cleanest"}},
          "Which spare is taken. The cleanest has had the fewest faults."),
  };
}

Keys locality_keys(LocalitySpec& locality) {
  return {
      key("unit", locality.unit, units(), "Rack or pod: a spare can step in only within its own."),
      required(key("nodes", locality.nodes, node_count,
                   "Nodes that the job uses in each rack or pod that it is in.")),
      key("block", locality.block, node_count,
          "Cuts each rack or pod into blocks of so many nodes, which then stand in for it."),
  };
}

Keys today_keys(TodaySpec& today) {
  const Keys fleet{
      key("in_repair", today.in_repair, types::CountOrList{},
          "Nodes that are in repair now: how many, or their numbers from 0. Without it they are as "
          "many as usual."),
      key("repair", today.repair, random_time,
          "Time that a crew still needs for each of them. Without it, what is left of the modes' "
          "own repairs."),
      key("bad_week", today.bad_week, types::Flag{},
          "Whether a bad spell is on. Without it that is drawn at random."),
  };
  return joined({past_keys(today), fleet});
}

}  // namespace

void declare_fleet_tables(Scenario& scenario, OptionalTables& tables) {
  for (std::size_t stage = 0; stage < stage_count; ++stage) {
    tables.declare({"repair", name_of(static_cast<Stage>(stage))}, scenario.repair.stages[stage],
                   stage_keys);
  }
  tables.declare({"shortages"}, scenario.shortages, shortage_keys);
  tables.declare({"retirement"}, scenario.retirement, retirement_keys);
  tables.declare({"spares"}, scenario.spares, spare_keys);
  tables.declare({"locality"}, scenario.locality, locality_keys);
  tables.declare({"lemons"}, scenario.lemons, lemon_keys);
  tables.declare({"bad_weeks"}, scenario.bad_weeks, bad_week_keys);
  tables.declare({"drift"}, scenario.drift, drift_keys);
  tables.declare({"replay"}, scenario.replay, replay_keys);
  tables.declare({"today"}, scenario.today, today_keys);
  if (scenario.today) tables.declare({"today", "learned"}, scenario.today->learned, lesson_keys);
}

}  // namespace faultline
