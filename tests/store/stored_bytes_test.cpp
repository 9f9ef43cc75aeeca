#include <bit>

#include "faultline/runner/simulation.hpp"
#include "faultline/scenario/load.hpp"
#include "faultline/store/snapshot_file.hpp"
#include "planning/journal.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace faultline::test {
namespace {

template <class Value>
std::string with_first_replaced(std::string bytes, Value old_value, Value new_value) {
  const auto bytes_of = [](Value value) {
    ByteWriter out;
    out.put(value);
    return out.take();
  };
  return bytes.replace(bytes.find(bytes_of(old_value)), sizeof(Value), bytes_of(new_value));
}

Tally tally_of_three() {
  Tally tally{3, {{{}, Histogram{}}}, {}};
  tally.columns[0].add(std::array{1.5, 2.5, 3.5}, 100);
  return tally;
}

}  // namespace

TEST_CASE("a stored histogram must be one that values could have made", "[store]") {
  const std::string bytes = tally_of_three().to_bytes();
  CHECK(Tally::from_bytes(bytes).to_bytes() == bytes);
  const double value = GENERATE(1.5, 2.5, 3.5);
  const double wrong = GENERATE(-1.0, 9.0, undefined, std::numeric_limits<double>::infinity());
  CHECK_THROWS_AS(Tally::from_bytes(with_first_replaced(bytes, value, wrong)), std::runtime_error);
}

TEST_CASE("the counts of a stored tally must agree", "[store]") {
  Tally tally = tally_of_three();
  SECTION("more values than trajectories") { tally.trajectories = 2; }
  SECTION("values that the histogram lacks") { tally.columns[0].histogram.emplace(); }
  CHECK_THROWS_AS(Tally::from_bytes(tally.to_bytes()), std::runtime_error);
}

TEST_CASE("stored sums leave room to be merged", "[store]") {
  ByteWriter out;
  out.put<std::uint64_t>(GENERATE(std::uint64_t{1}, std::uint64_t{1} << 41));
  out.put<std::uint32_t>(1);
  out.put(__int128_t{1} << 126);
  out.put<std::uint32_t>(0);
  const std::string bytes = out.take();
  ByteReader in(bytes);
  CHECK_THROWS_AS(Moments::read(in), std::runtime_error);
}

TEST_CASE("from none to all of a stored run's trajectories are in an outage", "[store]") {
  const auto stored = [](std::vector<std::int64_t> steps) {
    return SavedRun{"", 1, 0, {}, {3, {}, std::move(steps)}}.to_bytes();
  };
  CHECK_NOTHROW(SavedRun::from_bytes(stored({2, 1, -3})));
  CHECK_THROWS(SavedRun::from_bytes(stored({2, 2})));
  CHECK_THROWS(SavedRun::from_bytes(stored({2, -3})));
  CHECK_THROWS(SavedRun::from_bytes(stored({2, std::numeric_limits<std::int64_t>::max()})));
}

TEST_CASE("a stored tally must fit its scenario's measures", "[store]") {
  const Simulation simulation(load_scenario(FAULTLINE_INPUTS "/minimal.toml"));
  SavedRun run = simulation.new_run(0);
  REQUIRE(run.has_tally_of(simulation.model, simulation.measures));
  std::vector<Column>& columns = run.tally.columns;
  SECTION("counters") { run.tally.counters.pop_back(); }
  SECTION("histograms") { columns[column_of(simulation.measures, "goodput")].histogram.reset(); }
  SECTION("flags") {
    columns[column_of(simulation.measures, "completed")].moments.add(GENERATE(-1, 2));
  }
  CHECK_FALSE(run.has_tally_of(simulation.model, simulation.measures));
}

TEST_CASE("the samples of a snapshot must be those of its tally", "[store]") {
  const Scratch folder;
  OutputGuard guard;
  Workspace workspace(folder.path() / "out.h5", guard);
  const auto reload = [&](Range first, Range second) {
    workspace.save_snapshot(Workspace::Kind::run,
                            snapshot_bytes({.run = {"", 1, 10, {}, {5, {}, {}}},
                                            .rows = {{first, "a.rows"}, {second, "b.rows"}}}));
    return read_snapshot(workspace);
  };
  CHECK_NOTHROW(reload({10, 12}, {12, 15}));
  CHECK_THROWS(reload({10, 12}, {13, 15}));
  CHECK_THROWS(reload({10, 20}, {20, 15}));
  CHECK_THROWS(reload({10, 12}, {12, 14}));
}

TEST_CASE("the figures of a journal must be whole", "[store]") {
  planning::Journal journal;
  planning::Figure& figure =
      journal.designs.emplace_back().points.emplace_back().reading.figures.emplace_back();
  REQUIRE_NOTHROW(planning::Journal::from_bytes(journal.to_bytes()));
  SECTION("quantiles") { figure.quantiles.resize(2); }
  SECTION("quantity") { figure.quantity = std::bit_cast<Quantity>(99); }
  SECTION("name") { figure.name = "\xff"; }
  SECTION("shard") { journal.shard = {.index = 2, .count = 2}; }
  CHECK_THROWS_AS(planning::Journal::from_bytes(journal.to_bytes()), std::runtime_error);
}

}  // namespace faultline::test
