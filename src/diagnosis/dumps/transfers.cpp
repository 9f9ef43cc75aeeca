// Each rank numbers its sends and receives by itself. They are matched by their two ends, and by
// counting the messages that each end has had.

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/dumps/job.hpp"

namespace faultline::diagnosis {
namespace {

struct ChannelEnd {
  const Recording& recording;
  const Recording::Channel& channel;

  [[nodiscard]] const Recording::GroupState& group() const {
    return recording.groups[channel.group];
  }

  /// The calls before this index have finished.
  [[nodiscard]] std::uint32_t limit() const {
    return channel.waiting.value_or(static_cast<std::uint32_t>(recording.entries.size()));
  }

  [[nodiscard]] bool waits_in_batch() const {
    return channel.waiting &&
           std::count_if(recording.channels.begin(), recording.channels.end(),
                         [&](auto& each) { return each.waiting == channel.waiting; }) > 1;
  }

  [[nodiscard]] std::ptrdiff_t finished_since(std::uint32_t place) const {
    const std::vector<std::uint32_t>& places = channel.places;
    return std::lower_bound(places.begin(), places.end(), limit()) -
           std::lower_bound(places.begin(), places.end(), place);
  }
};

/// How many more messages `one` has finished than `other`, if that can be told. Where the
/// buffers have wrapped, they are counted from the last collective that both made.
std::optional<std::ptrdiff_t> lead_of(const ChannelEnd& one, const ChannelEnd& other) {
  if (one.group().has_all_p2p && other.group().has_all_p2p) {
    return one.finished_since(0) - other.finished_since(0);
  }
  if (!one.recording.without_gaps || !other.recording.without_gaps) return {};
  const auto key_at = [](const ChannelEnd& end, std::uint32_t place) {
    const Recording::Entry& entry = end.recording.entries[place];
    const Recording::GroupState& group = end.recording.groups[entry.group];
    const bool marks = entry.synchronises && !group.counts_batches;
    return marks ? std::optional(std::pair(group.joined, entry.sequence)) : std::nullopt;
  };
  std::set<std::uint32_t> shared;
  for (const Recording::GroupState& group : other.recording.groups) shared.insert(group.joined);
  constexpr int most_tries = 4;
  int tries = 0;
  for (std::uint32_t mine = one.limit(); mine-- > 0 && tries < most_tries;) {
    const auto key = key_at(one, mine);
    if (!key || !shared.contains(key->first)) continue;
    ++tries;
    for (std::uint32_t theirs = other.limit(); theirs-- > 0;) {
      if (key_at(other, theirs) == key)
        return one.finished_since(mine) - other.finished_since(theirs);
    }
  }
  return {};
}

/// `rank` waits in `channel`, whose other end is `peer`.
void count_messages(DumpedJob& job, RankId rank, const Recording::Channel& channel, RankId peer,
                    DumpedJob::OpenChannel& open) {
  constexpr std::size_t most_channels = 64;  // a pipeline has a few, and counting is not free
  const ChannelEnd own{job.recordings[rank], channel};
  const Recording& far = job.recordings[peer];
  if (std::max(own.recording.channels.size(), far.channels.size()) > most_channels) return;
  for (const Recording::Channel& each : far.channels) {
    const ChannelEnd other{far, each};
    if (each.source != channel.source || each.destination != channel.destination ||
        other.group().joined != own.group().joined) {
      continue;
    }
    const std::optional<std::ptrdiff_t> lead = lead_of(own, other);
    if (lead && *lead < 0) open.ahead = peer;
    if (lead && *lead > 0 && each.waiting) open.ahead = rank;
    if (!lead && (own.waits_in_batch() || other.waits_in_batch())) {
      job.evidence.uncounted.insert(open.communicator);
    }
  }
}

}  // namespace

void match_transfers(DumpedJob& job) {
  const std::vector<Rank>& ranks = job.telemetry.ranks;
  std::vector<Communicator>& communicators = job.telemetry.communicators;
  const auto rank_of = [&](std::uint32_t number) {
    const auto place = std::partition_point(ranks.begin(), ranks.end(),
                                            [&](const Rank& rank) { return rank.number < number; });
    return static_cast<RankId>(place - ranks.begin());
  };
  std::map<std::array<std::uint32_t, 3>, std::size_t> places;
  for (RankId rank = 0; rank < ranks.size(); ++rank) {
    for (const Recording::Channel& channel : job.recordings[rank].channels) {
      const Recording::GroupState& group = job.recordings[rank].groups[channel.group];
      if (!group.ranks || std::max(channel.source, channel.destination) >= group.ranks->size()) {
        continue;
      }
      const RankId source = rank_of((*group.ranks)[channel.source]);
      const RankId destination = rank_of((*group.ranks)[channel.destination]);
      if ((source == rank) == (destination == rank)) continue;
      job.evidence.links.push_back({source, destination});
      if (!channel.waiting) continue;
      const auto [place, is_new] =
          places.try_emplace({group.joined, source, destination}, job.channels.size());
      if (is_new) {
        job.channels.emplace_back().communicator = static_cast<std::uint32_t>(communicators.size());
        count_messages(job, rank, channel, source + destination - rank, job.channels.back());
        communicators.push_back(
            {.name = fmt::format("{}, {} -> {}", communicators[group.joined].name,
                                 ranks[source].number, ranks[destination].number),
             .members = {std::min(source, destination), std::max(source, destination)},
             .numbered = false});
      }
      job.channels[place->second].ends.emplace_back(rank, &channel);
    }
  }
}

}  // namespace faultline::diagnosis
