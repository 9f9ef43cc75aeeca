#include "faultline/engine/trace.hpp"

#include "faultline/engine/simulator.hpp"
#include "faultline/scenario/load.hpp"
#include "support/catch.hpp"
#include "support/random_scenario.hpp"

namespace faultline::test {
namespace {

void check_spans(const Past& past, const Trace& replay, const Outcome& outcome) {
  Ledger booked;
  std::vector<double> by_mode(outcome.modes.size());
  double reached = 0;
  for (const Trace::Span& span : replay.spans) {
    REQUIRE(span.start == std::exchange(reached, span.end));
    booked[span.account] += span.end - span.start;
    if (span.mode) by_mode[*span.mode] += span.end - span.start;
  }
  Ledger expected = outcome.ledger;
  expected[Account::productive] += std::exchange(expected[Account::checkpoint], 0) +
                                   std::exchange(expected[Account::slowdown], 0) - past.work;
  expected[Account::lost] -= past.elapsed - past.work;
  for (std::size_t i = 0; i < account_count; ++i) {
    REQUIRE(booked.hours[i] == Approx(expected.hours[i]).margin(1e-9));
  }
  for (std::size_t i = 0; i < by_mode.size(); ++i) {
    REQUIRE(by_mode[i] == Approx(outcome.modes[i].cost).margin(1e-9));
  }
}

/// Where each fault takes one node, the traced repairs must give the engine's peak.
void check_repairs(const Model& model, const Trace& replay, const Outcome& outcome) {
  const auto single = [](const Mode& mode) { return mode.level == Level::node; };
  if (!std::all_of(model.cluster.modes.begin(), model.cluster.modes.end(), single)) return;
  std::ptrdiff_t peak = 0;
  for (const Trace::Failure& latest : replay.failures) {
    const double now = std::max(0.0, latest.time);
    peak = std::max(
        peak, std::count_if(replay.failures.begin(), replay.failures.end(),
                            [&](const Trace::Failure& each) {
                              return each.taken_out && each.time <= now &&
                                     (each.repaired.value_or(HUGE_VAL) > now || each.time == now);
                            }));
  }
  // Of faults at one instant, one may be repaired in no time before the next.
  const auto instant = [](const Trace::Failure& each) { return each.repaired == each.time; };
  if (model.needs_general_loop &&
      std::any_of(replay.failures.begin(), replay.failures.end(), instant))
    return;
  REQUIRE(peak == outcome.peak_nodes_out);
}

/// A trace sees every step, so it takes none of the short cuts of a run.
void check_same(const Outcome& traced, const Outcome& outcome) {
  REQUIRE(traced.ledger.hours == outcome.ledger.hours);
  REQUIRE(traced.outage_steps == outcome.outage_steps);
  REQUIRE(traced.first_interruption == outcome.first_interruption);
  REQUIRE(traced.peak_nodes_out == outcome.peak_nodes_out);
  const auto fields = [](const ModeOutcome& mode) {
    return std::tuple(mode.failures, mode.interruptions, mode.cost);
  };
  REQUIRE(std::ranges::equal(traced.modes, outcome.modes, {}, fields, fields));
}

TEST_CASE("lone faults that are passed in one step leave the same bits", "[engine]") {
  const Override scarce =
      GENERATE(Override{"title=as it is"}, Override{"repair.crews=15"},
               Override{"cluster.nodes=2066"}, Override{"failure.faulty_gpu.idle_factor=3"});
  // About half reach the horizon.
  const Model model = resolve(
      load_scenario(FAULTLINE_INPUTS "/llama3-405b.toml",
                    {scarce, {"job.work=10d"}, {"job.deadline=10d"}, {"run.horizon=10.9d"}}));
  Simulator simulator(model);
  for (std::uint64_t index = 0; index < 500; ++index) {
    check_same(trace(model, {1, index}, 100'000).outcome.value(), simulator.run({1, index}));
  }
}

TEST_CASE("a trace accounts for all that the trajectory did", "[engine]") {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    const Model model = resolve(parse_scenario(any_random_scenario(seed)));
    const Outcome outcome = Simulator(model).run({seed, 5});
    const Trace replay = trace(model, {seed, 5}, 100'000);
    check_same(replay.outcome.value(), outcome);
    const auto interrupts = std::count_if(
        replay.failures.begin(), replay.failures.end(),
        [](const Trace::Failure& each) { return each.impact == Trace::Impact::interrupts; });
    REQUIRE((model.needs_general_loop ||
             interrupts == static_cast<std::ptrdiff_t>(outcome.interruptions)));
    MechanismTotals noted;
    for (const LoggedEvent& note : replay.notes)
      noted.counts[static_cast<std::size_t>(note.what)] += note.time >= 0 ? 1 : 0;
    REQUIRE(noted.counts == outcome.totals.counts);
    check_spans(model.past, replay, outcome);
    check_repairs(model, replay, outcome);
  }
}

}  // namespace
}  // namespace faultline::test
