#include "faultline/store/sampler_spans.hpp"

#include <random>

#include "faultline/store/saved_run.hpp"
#include "support/catch.hpp"

namespace faultline {

TEST_CASE("a trajectory keeps the first sampler that is noted of it", "[store]") {
  constexpr std::uint64_t trajectories = 24;
  std::mt19937_64 random(1);
  for (int round = 0; round < 300; ++round) {
    SavedRun run{.scenario = "", .sampler = 9, .columns = {}, .tally = {trajectories, {}, {}}};
    std::vector<int> expected(trajectories, run.sampler);
    for (int step = 0; step < 5; ++step) {
      const std::uint64_t first = random() % trajectories;
      const Range range{first, first + random() % (trajectories - first + 1)};
      const int version = 1 + static_cast<int>(random() % 3);
      add_span(run.earlier_samplers, {range, version});
      for (std::uint64_t i = range.first; i < range.end; ++i) {
        if (expected[i] == run.sampler) expected[i] = version;
      }
    }
    run = SavedRun::from_bytes(run.to_bytes());
    std::size_t spans = 1;
    for (std::uint64_t i = 0; i < trajectories; ++i) {
      REQUIRE(run.sampler_of(i) == expected[i]);
      if (i > 0 && expected[i] != expected[i - 1]) ++spans;
    }
    REQUIRE(run.samplers().size() == spans);
  }
}

TEST_CASE("a stored run's earlier samplers must fit its trajectories", "[store]") {
  const auto stored = [](SamplerSpans spans) {
    return SavedRun{"", 3, 10, {}, {10, {}, {}}, std::move(spans)}.to_bytes();
  };
  CHECK_NOTHROW(SavedRun::from_bytes(stored({{{10, 15}, 2}, {{15, 20}, 1}})));
  CHECK_THROWS(SavedRun::from_bytes(stored({{{9, 15}, 1}})));
  CHECK_THROWS(SavedRun::from_bytes(stored({{{10, 21}, 1}})));
  CHECK_THROWS(SavedRun::from_bytes(stored({{{10, 15}, 3}})));
  CHECK_THROWS(SavedRun::from_bytes(stored({{{10, 15}, 1}, {{14, 20}, 2}})));
}

}  // namespace faultline
