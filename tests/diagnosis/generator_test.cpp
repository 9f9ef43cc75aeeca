#include <algorithm>
#include <map>
#include <numeric>

#include "diagnosis/generated.hpp"
#include "faultline/core/input_error.hpp"

namespace faultline::diagnosis {
namespace {

double generated_run_seconds(const Training& job, const std::vector<Injection>& faults) {
  return simulate(job, faults, 20, {3, 0}).collectives.back().end;
}

TEST_CASE("no rank leaves a collective before the last has entered", "[diagnosis]") {
  const Telemetry truth = simulate({}, {}, 3, {1, 0});
  std::map<std::pair<std::uint32_t, std::int64_t>, double> last_entry;
  for (const Collective& record : truth.collectives) {
    double& last = last_entry[{record.communicator, record.sequence}];
    last = std::max(last, record.start);
  }
  // Per iteration: 4 passes through 16 tensor groups and 96 pairs, and 32 data groups.
  CHECK(last_entry.size() == std::size_t{3} * (4 * (16 + 96) + 32));
  CHECK(std::all_of(truth.collectives.begin(), truth.collectives.end(), [&](auto& record) {
    return record.end > last_entry.at({record.communicator, record.sequence});
  }));
}

TEST_CASE("one slow rank sets the pace of the whole job", "[diagnosis]") {
  const Training job{.tensor = 1, .pipeline = 1, .data = 32, .jitter = 0};
  const double healthy = generated_run_seconds(job, {});
  const double slowed =
      generated_run_seconds(job, {{Syndrome::slow_computation, Part::rank, 5, 0, 1}});
  // Computing is 77% of 6 s, and the slowest of 32 healthy ranks is a few percent late already.
  CHECK((slowed - healthy) / 20 > 0.6 * iteration_seconds);
  CHECK((slowed - healthy) / 20 < 0.8 * iteration_seconds);
}

TEST_CASE("overlap hides the gradients' time, and pods add to it", "[diagnosis]") {
  const Training job{.tensor = 1, .pipeline = 1, .data = 16, .jitter = 0};
  const auto seconds = [](const Training& each) {
    std::vector<double> ends;
    for (const Collective& record : simulate(each, {}, 21, {3, 0}).collectives) {
      if (record.rank == 0 && record.bytes >= 0x1p32F) ends.push_back(record.end);
    }
    std::adjacent_difference(ends.begin(), ends.end(), ends.begin());
    std::sort(ends.begin(), ends.end());
    return ends[ends.size() / 2];  // the median iteration has no hiccup
  };
  Training overlapping = job;
  overlapping.overlap = 0.5;
  Training apart = job;
  apart.nodes_per_pod = 1;
  CHECK(seconds(job) - seconds(overlapping) == Approx(0.03 * iteration_seconds).margin(1e-3));
  CHECK(seconds(apart) - seconds(job) == Approx(0.06 * iteration_seconds).margin(1e-3));
}

TEST_CASE("a hang spreads until every other rank waits", "[diagnosis]") {
  const Generated run({"non_communication_hang,rank=45"}, {.missing = 0});
  std::vector<int> waits(128);
  for (const Collective& record : run.telemetry.collectives) {
    if (!record.finished) ++waits[record.rank];
  }
  CHECK(waits[45] == 0);
  CHECK(std::count(waits.begin(), waits.end(), 1) == 127);
}

TEST_CASE("a monitor loses records, and reads clocks that are off", "[diagnosis]") {
  const Training job{.missing = 0.1};
  const Telemetry truth = simulate(job, {}, 10, {1, 0});
  const auto all = static_cast<double>(truth.collectives.size());
  const auto kept = static_cast<double>(observe(truth, job, 0, 1e3, {1, 0}).collectives.size());
  test::check_probability(kept / all, 0.9, all);

  const Telemetry whole = observe(truth, {.missing = 0}, 0, 1e3, {1, 0});
  const auto offset = [&](std::size_t i) {
    return whole.collectives[i].start - truth.collectives[i].start;
  };
  CHECK(offset(0) == Approx(offset(7)).margin(1e-3));  // ranks 0 to 7 share a node
  CHECK(std::abs(offset(0) - offset(8)) > 0.01);
}

TEST_CASE("a fault that the job cannot have is refused", "[diagnosis]") {
  for (const char* text : {"slow,rank=1", "slow_computation", "slow_computation,rank=128",
                           "slow_computation,sender=1", "slow_communication,connection=0-9",
                           "slow_computation,rank=1,by=much", "slow_computation,rank=1,at=5"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_injection(text, {}), BadValue);
  }
}

}  // namespace
}  // namespace faultline::diagnosis
