// Under mpiexec -n 2, prints the seconds that the root spends on one lease. Rank 1 plays 10,000
// ranks that finish each lease at once, so the root is never idle. The messages are as many as in
// a run, and as long. With TASKS and MEASURES they are those of a study with paired batches, whose
// leases have so many tasks, and the root adds up their batch sums.

#include <cstdio>
#include <cstdlib>
#include <map>

#include "faultline/core/bytes.hpp"
#include "faultline/mpi/mpi_world.hpp"
#include "parallel/dispatcher.hpp"
#include "planning/pass.hpp"
#include "timing.hpp"

namespace {

using namespace faultline;

constexpr int played_ranks = 10'000;
constexpr std::uint64_t leases = 300'000;

void post_range(World& world, int to, Range range, std::string_view reports = {}) {
  ByteWriter out;
  out.put(range);
  out.put_text(reports);
  world.post(to, out.take());
}

std::string next_message(World& world) {
  while (true) {
    if (auto message = world.poll()) return std::move(message->bytes);
  }
}

/// An empty range stands for a request. Each task's sums wait for those of a lease of every rank,
/// as if the earliest lease were always the last to be done.
void serve(World& world, std::uint64_t tasks) {
  constexpr std::uint64_t batches = 400;
  Dispatcher dispatcher({0, leases}, played_ranks);
  std::map<std::uint64_t, std::string> early;
  planning::OpenPoint point;
  for (std::uint64_t count = 0; count < 2 * leases; ++count) {
    const std::string message = next_message(world);
    ByteReader in(message);
    const auto range = in.get<Range>();
    if (range.empty()) {
      dispatcher.request(1, {1, 0});
    } else {
      ByteReader reports(in.get_text());
      for (std::uint64_t i = 0; i < tasks; ++i) {
        early.emplace(range.first * tasks + i, reports.get_text());
      }
      for (; early.size() > played_ranks * tasks; early.erase(early.begin())) {
        point.add_sums(early.begin()->first % batches, early.begin()->second);
      }
      dispatcher.report_done(range);
    }
    while (const auto lease = dispatcher.next_lease()) post_range(world, 1, lease->range);
  }
}

void play_ranks(World& world, std::uint64_t tasks, std::size_t measures) {
  ByteWriter sums;
  sums.put_all<planning::Batch>(std::vector<planning::Batch>(measures));
  const std::string report = sums.take();
  ByteWriter all;
  for (std::uint64_t i = 0; i < tasks; ++i) all.put_text(report);
  const std::string reports = all.take();

  constexpr std::uint64_t in_flight = 32;
  for (std::uint64_t asked = 0, done = 0; done < leases; ++done) {
    for (; asked < std::min(done + in_flight, leases); ++asked) post_range(world, 0, {});
    post_range(world, 0, ByteReader(next_message(world)).get<Range>(), reports);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::unique_ptr<World> ranks = start_mpi();
  World& world = *ranks;
  if (world.size() != 2 || (argc != 1 && argc != 3)) {
    std::fputs("usage: mpiexec -n 2 faultline-bench-root [TASKS MEASURES]\n", stderr);
    return 2;
  }
  const std::uint64_t tasks = argc == 3 ? std::strtoull(argv[1], nullptr, 10) : 0;
  const std::size_t measures = argc == 3 ? std::strtoull(argv[2], nullptr, 10) : 0;
  const double seconds = seconds_each(1, [&] {
    if (world.is_root()) return serve(world, tasks);
    play_ranks(world, tasks, measures);
  });
  world.finish_sending();
  if (world.is_root()) std::printf("%g\n", seconds / leases);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
