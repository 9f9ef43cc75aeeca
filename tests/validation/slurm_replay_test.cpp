// Replays what a real Slurm did, from the records that record_slurm.py made.

#include <fmt/format.h>

#include <fstream>

#include "support/catch.hpp"
#include "validation/shared_history.hpp"

namespace faultline::test {
namespace {

struct SlurmRecord {
  double submit = 0;  // in seconds of the day
  double start = 0;
};

std::vector<SlurmRecord> read_records(const std::string& path) {
  const auto seconds_at = [](const std::string& line, std::size_t letter_t) {
    const auto part = [&](std::size_t at) { return std::stod(line.substr(letter_t + at, 2)); };
    return 3600 * part(1) + 60 * part(4) + part(7);
  };
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  std::vector<SlurmRecord> records;
  while (std::getline(file, line)) {
    const std::size_t first = line.find('T');
    records.push_back({seconds_at(line, first), seconds_at(line, line.find('T', first + 1))});
  }
  return records;
}

struct Agreement {
  double reversed_pairs = 0;  // the share, of the pairs of jobs that were in Slurm's queue together
  double slurm_wait = 0;      // the mean, in seconds
  double wait = 0;
};

Agreement agreement_of(const std::string& scheduler, const std::string& policy) {
  const std::string path =
      fmt::format("{}/../tests/validation/slurm-{}.sacct", FAULTLINE_INPUTS, scheduler);
  const std::vector<SlurmRecord> real = read_records(path);
  const Model model = model_of(fmt::format(
      "cluster.nodes = 32\nscheduler.policy = '{}'\njobs.a.trace = '{}'", policy, path));
  std::vector<double> starts;
  for (const auto& [job, runs] : runs_by_job(model, whole_trace(model))) {
    starts.push_back(real.front().submit + std::round(3600 * runs.front().start));
  }
  REQUIRE(real.size() == 250);
  REQUIRE(starts.size() == 250);

  Agreement result;
  double pairs = 0;
  for (std::size_t i = 0; i < real.size(); ++i) {
    result.slurm_wait += (real[i].start - real[i].submit) / 250;
    result.wait += (starts[i] - real[i].submit) / 250;
    for (std::size_t j = i + 1; j < real.size() && real[j].submit < real[i].start; ++j, ++pairs) {
      result.reversed_pairs += (real[j].start < real[i].start) != (starts[j] < starts[i]) ? 1 : 0;
    }
  }
  result.reversed_pairs /= pairs;
  UNSCOPED_INFO(fmt::format(
      "{} as {}: {:.1f}% of {} pairs reversed; wait {:.1f} s, Slurm's {:.1f} s", scheduler, policy,
      100 * result.reversed_pairs, pairs, result.wait, result.slurm_wait));
  return result;
}

TEST_CASE("fifo starts jobs in the order of Slurm's builtin scheduler", "[slurm-replay]") {
  const Agreement fifo = agreement_of("builtin", "fifo");
  CHECK(fifo.reversed_pairs == 0);
  CHECK(fifo.wait <= fifo.slurm_wait);  // as Slurm takes time to start a job
  CHECK(agreement_of("builtin", "conservative").reversed_pairs > 0.1);
}

TEST_CASE("conservative is the policy that is nearest to Slurm's backfill", "[slurm-replay]") {
  const double reversed = agreement_of("backfill", "conservative").reversed_pairs;
  CHECK(reversed < agreement_of("backfill", "backfill").reversed_pairs);
  CHECK(reversed < agreement_of("backfill", "fifo").reversed_pairs);
}

}  // namespace
}  // namespace faultline::test
