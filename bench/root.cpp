// Under mpiexec -n 2, prints the seconds that the root spends on one lease. Rank 1 plays 10,000
// ranks that finish each lease at once, so the root is never idle. The messages are as many as in
// a run, and as long.

#include <cstdio>

#include "faultline/core/bytes.hpp"
#include "faultline/mpi/mpi_world.hpp"
#include "parallel/dispatcher.hpp"
#include "timing.hpp"

namespace {

using namespace faultline;

constexpr int played_ranks = 10'000;
constexpr std::uint64_t leases = 1'000'000;

void post_range(World& world, int to, Range range) {
  ByteWriter out;
  out.put(range);
  out.put(std::uint64_t{0});
  world.post(to, out.take());
}

Range next_range(World& world) {
  while (true) {
    if (const auto mail = world.poll()) return ByteReader(mail->bytes).get<Range>();
  }
}

/// An empty range stands for a request.
void serve(World& world) {
  Dispatcher dispatcher({0, leases}, played_ranks);
  for (std::uint64_t message = 0; message < 2 * leases; ++message) {
    const Range range = next_range(world);
    if (range.empty()) dispatcher.request(1, {1, 0});
    if (!range.empty()) dispatcher.report_done(range);
    while (const auto lease = dispatcher.next_lease()) post_range(world, 1, lease->range);
  }
}

void play_ranks(World& world) {
  constexpr std::uint64_t in_flight = 32;
  for (std::uint64_t asked = 0, done = 0; done < leases; ++done) {
    for (; asked < std::min(done + in_flight, leases); ++asked) post_range(world, 0, {});
    post_range(world, 0, next_range(world));
  }
}

}  // namespace

int main() {
  const std::unique_ptr<World> ranks = start_mpi();
  World& world = *ranks;
  if (world.size() != 2) {
    std::fputs("usage: mpiexec -n 2 faultline-bench-root\n", stderr);
    return 2;
  }
  const double seconds = seconds_each(1, [&] { (world.is_root() ? serve : play_ranks)(world); });
  world.finish_sending();
  if (world.is_root()) std::printf("%g\n", seconds / leases);
}
