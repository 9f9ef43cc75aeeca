// CTest runs these alone and under mpiexec.

#include "faultline/parallel/team.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <thread>

#include "faultline/mpi/mpi_world.hpp"
#include "faultline/parallel/reduce.hpp"
#include "support/catch.hpp"

namespace faultline::test {
namespace {

World& world() {
  static const std::unique_ptr<World> shared = start_mpi();  // a process can start it only once
  return *shared;
}

/// A trajectory's value is its number.
class Numbers : public Sampler {
 public:
  explicit Numbers(std::function<void(std::uint64_t)> side_effect)
      : side_effect_(std::move(side_effect)) {}

  bool sample(std::uint64_t trajectory, std::span<double> row, std::span<std::int64_t> counters,
              const std::atomic<bool>& /*cancelled*/) override {
    side_effect_(trajectory);
    row[0] = static_cast<double>(trajectory);
    ++counters[0];
    return true;
  }

 private:
  std::function<void(std::uint64_t)> side_effect_;
};

Experiment numbers(const std::function<void(std::uint64_t)>& side_effect = [](std::uint64_t) {}) {
  return {
      {0, {{{}, Histogram{}}}, {0}}, {0}, [=] { return std::make_unique<Numbers>(side_effect); }};
}

void check_holds_exactly(const Tally& tally, std::uint64_t end) {
  if (!world().is_root()) return;
  CHECK(tally.trajectories == end);
  CHECK(tally.counters[0] == static_cast<std::int64_t>(end));
  CHECK(tally.columns[0].moments.sum() ==
        static_cast<double>(end) * (static_cast<double>(end) - 1) / 2);
}

TEST_CASE("every trajectory is sampled once, and its row reaches the root", "[team]") {
  const auto count = GENERATE(as<std::uint64_t>(), 0, 1, 2, 1000, 3'000'000);
  std::vector<double> rows(count, -1);
  SamplingHooks hooks;
  if (world().is_root()) {
    hooks.keep_rows = [&](Range range, std::span<const double> values) {
      std::copy(values.begin(), values.end(), &rows.at(range.first));
    };
  }
  Tally tally = numbers().empty_tally;
  const SamplingEnd last =
      Team(world(), 1 + world().rank(), numbers()).sample({0, count}, tally, hooks);
  CHECK(last.end == count);
  check_holds_exactly(tally, count);
  std::uint64_t right = 0;
  while (right < count && rows[right] == static_cast<double>(right)) ++right;
  CHECK(right == (world().is_root() ? count : 0));
}

TEST_CASE("pauses and stops leave a prefix, from which sampling goes on", "[team]") {
  constexpr std::uint64_t count = 3'000'000;
  Team team(world(), 2, numbers());
  Tally tally = numbers().empty_tally;
  int pauses = 0;
  for (std::uint64_t done = 0; done < count; ++pauses) {
    int polls = 0;
    SamplingHooks hooks;
    if (pauses % 2 == 0) {
      hooks.should_pause = [](std::uint64_t /*done*/) { return true; };
    } else if (world().rank() == world().size() - 1) {
      hooks.should_stop = [&] { return ++polls > pauses; };
    }
    done = team.sample({done, count}, tally, hooks).end;
    check_holds_exactly(tally, done);
  }
  CHECK(pauses > 3);
}

TEST_CASE("an error on one rank ends the sampling on all", "[team]") {
  Tally tally = numbers().empty_tally;
  SamplingHooks hooks;
  Experiment experiment = numbers();
  SECTION("in a thread") {
    experiment = numbers([](std::uint64_t trajectory) {
      if (trajectory > 5000 && world().rank() == world().size() - 1)
        throw std::runtime_error("oops");
    });
  }
  SECTION("in keeping the rows") {
    hooks.keep_rows = [](Range range, std::span<const double> /*rows*/) {
      if (range.end > 5000) throw std::runtime_error("oops");
    };
  }
  const SamplingEnd last =
      Team(world(), 2, experiment).sample({0, 1'000'000'000'000}, tally, hooks);
  CHECK(last.stopped);
  CHECK(contains(last.error, "oops"));
  check_holds_exactly(tally, last.end);
}

TEST_CASE("a rank that keeps its own rows sends none to the root", "[team]") {
  constexpr std::uint64_t count = 300'000;
  std::uint64_t kept = 0;
  std::atomic<std::uint64_t> sampled = 0;
  SamplingHooks hooks;
  hooks.keep_rows = [&](Range /*range*/, std::span<const double> rows) { kept += rows.size(); };
  Tally tally = numbers().empty_tally;
  Team(world(), 1, numbers([&](std::uint64_t /*trajectory*/) { ++sampled; }))
      .sample({0, count}, tally, hooks);
  check_holds_exactly(tally, count);
  CHECK(kept == sampled);
}

TEST_CASE("a rank that is full pauses all", "[team]") {
  std::atomic<bool> full = false;
  Experiment experiment = numbers();
  experiment.on_tallied = [&](Range /*range*/) { full = world().rank() == world().size() - 1; };
  SamplingHooks hooks;
  hooks.is_full = [&] { return full.load(); };
  Tally tally = experiment.empty_tally;
  const SamplingEnd last =
      Team(world(), 1, experiment).sample({0, 1'000'000'000'000}, tally, hooks);
  CHECK_FALSE(last.stopped);
  check_holds_exactly(tally, last.end);
}

TEST_CASE("the parts of each key meet at its owner, each once", "[team]") {
  constexpr int keys = 20;
  const int ranks = world().size();
  const auto holds = [](int rank, int key) { return (key + 1) % (rank + 2) != 0; };
  KeyedParts parts;
  KeyedParts expected;
  for (int key = 0; key < keys; ++key) {
    std::string all;
    for (int rank = 0; rank < ranks; ++rank) {
      if (!holds(rank, key)) continue;
      all += static_cast<char>('a' + rank);
      if (rank == world().rank())
        parts[static_cast<std::uint64_t>(key)] = {all.substr(all.size() - 1)};
    }
    if (key % ranks == world().rank() && !all.empty()) {
      expected[static_cast<std::uint64_t>(key)] = {all};
    }
  }
  const auto join_sorted = [](KeyedParts& some) {
    for (auto& [key, own] : some) {
      own = {std::accumulate(own.begin(), own.end(), std::string())};
      std::ranges::sort(own.front());
    }
  };
  reduce_by_key(
      world(), parts, [&](std::uint64_t key) { return static_cast<int>(key) % ranks; },
      join_sorted);
  CHECK(parts == expected);
}

TEST_CASE("a slow rank is given little", "[team]") {
  constexpr int count = 300'000;
  const bool slow = world().rank() == 1;
  std::atomic<int> own = 0;
  Tally tally = numbers().empty_tally;
  Team(world(), 1, numbers([&](std::uint64_t /*trajectory*/) {
         ++own;
         if (slow) std::this_thread::sleep_for(std::chrono::milliseconds(5));
       }))
      .sample({0, count}, tally);
  check_holds_exactly(tally, count);
  CHECK(world().greatest(slow ? own.load() : 0) < count / 100);
}

}  // namespace
}  // namespace faultline::test
