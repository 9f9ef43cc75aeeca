#include "faultline/parallel/reduce.hpp"

#include <chrono>
#include <thread>

#include "faultline/core/bytes.hpp"

namespace faultline {
namespace {

/// A rank that is ahead may send its message for a later hop first, which waits in `early`.
std::string await_from(World& world, int sender, std::map<int, std::string>& early) {
  while (!early.contains(sender)) {
    if (std::optional<World::Message> message = world.poll()) {
      early.emplace(message->from, std::move(message->bytes));
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
  return std::move(early.extract(sender).mapped());
}

}  // namespace

void reduce_by_key(World& world, KeyedParts& parts,
                   const std::function<int(std::uint64_t)>& owner_of,
                   const std::function<void(KeyedParts&)>& merge) {
  const int ranks = world.size();
  std::map<int, std::string> early;
  // A part takes one hop for each bit of the distance to its owner, round the ring of ranks.
  for (int hop = 1; hop < ranks; hop *= 2) {
    merge(parts);
    std::vector<std::uint64_t> leaving;
    for (const auto& [key, unused] : parts) {
      if (((owner_of(key) - world.rank() + ranks) % ranks & hop) != 0) leaving.push_back(key);
    }
    ByteWriter out;
    out.put_all<std::uint64_t>(leaving);
    for (const std::uint64_t key : leaving) out.put_text(parts.extract(key).mapped().front());
    world.post((world.rank() + hop) % ranks, out.take());

    const std::string arrived = await_from(world, (world.rank() - hop + ranks) % ranks, early);
    ByteReader in(arrived);
    for (const std::uint64_t key : in.get_all<std::uint64_t>()) {
      parts[key].emplace_back(in.get_text());
    }
  }
  world.finish_sending();
  merge(parts);
  world.greatest(0);  // no rank may post anything else while another still waits for a hop
}

}  // namespace faultline
