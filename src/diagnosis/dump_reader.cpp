#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <limits>

#include "diagnosis/dump.hpp"
#include "faultline/core/hash.hpp"

namespace faultline::diagnosis {
namespace {

bool ends_batch(const Dump::Entry& entry) { return entry.operation.ends_with(":coalesced"); }

/// The operations of a batch are never updated. The "coalesced" entry after them has their state,
/// and in some releases passes for a collective even if they are all sends and receives.
void resolve_batches(std::vector<Dump::Entry>& entries) {
  for (std::size_t last = 0; last < entries.size(); ++last) {
    Dump::Entry& batch = entries[last];
    if (!ends_batch(batch)) continue;
    for (std::size_t i = last; i-- > 0;) {
      Dump::Entry& part = entries[i];
      if (part.group != batch.group || part.sequence != batch.sequence ||
          part.p2p_sequence != batch.p2p_sequence || ends_batch(part)) {
        break;
      }
      part.state = batch.state;
      batch.p2p = batch.p2p || part.p2p;
    }
  }
}

/// Source and destination within the group, from "nccl:send 0->1" or "nccl:recv 1<-0".
std::optional<std::array<std::uint32_t, 2>> ends_in(const std::string& operation) {
  unsigned own = 0;
  unsigned peer = 0;
  if (std::sscanf(operation.c_str(), "%*s %8u->%8u", &own, &peer) == 2) return {{own, peer}};
  if (std::sscanf(operation.c_str(), "%*s %8u<-%8u", &own, &peer) == 2) return {{peer, own}};
  return std::nullopt;
}

const std::vector<std::uint32_t>& ranks_in(const Dump& dump, const Dump::Entry& entry) {
  static const std::vector<std::uint32_t> none;
  const auto listed = dump.groups.find(entry.group);
  return listed == dump.groups.end() ? none : listed->second;
}

bool is_default_group(const Dump::Entry& entry) { return entry.description == "default_pg"; }

std::string group_name(const Dump::Entry& entry) {
  if (entry.description.empty() || entry.description == "undefined") return entry.group;
  return fmt::format("{} ({})", entry.group, entry.description);
}

}  // namespace

/// Groups that were split from one parent share a name, and differ in their ranks.
std::uint32_t DumpReader::group(const Dump& dump, const Dump::Entry& entry) {
  const std::vector<std::uint32_t>& ranks = ranks_in(dump, entry);
  std::uint64_t hash = 0;
  if (!is_default_group(entry)) {
    for (const std::uint32_t rank : ranks) hash += mix(rank + golden_step);
  }
  const std::uint32_t place =
      collection_.communicator(fmt::format("{} {}", hash, entry.group), group_name(entry));
  std::vector<RankId>& members = collection_.telemetry.communicators[place].members;
  if (members.empty()) {
    for (const std::uint32_t rank : ranks) members.push_back(collection_.rank(rank));
  }
  if (ranks.empty() && is_default_group(entry)) world_ = place;
  return place;
}

/// Each rank counts its sends and receives by itself, so they are matched by their two ends.
std::optional<std::uint32_t> DumpReader::channel(const Dump& dump, const Dump::Entry& entry) {
  auto ends = ends_in(entry.operation);
  const std::vector<std::uint32_t>& ranks = ranks_in(dump, entry);
  if (!ends) return std::nullopt;
  if (!ranks.empty() || !is_default_group(entry)) {
    if (std::max(ends->front(), ends->back()) >= ranks.size()) return std::nullopt;
    for (std::uint32_t& end : *ends) end = ranks[end];
  }
  const std::string name =
      fmt::format("{}, {} -> {}", group_name(entry), ends->front(), ends->back());
  const std::uint32_t place = collection_.communicator("p2p " + name, name);
  collection_.telemetry.communicators[place] = {
      name, {collection_.rank(ends->front()), collection_.rank(ends->back())}, false};
  return place;
}

void DumpReader::read(TextFile& file) {
  Dump dump = parse_dump(file);
  const auto [known, is_new] = files_.emplace(dump.rank, file.path().string());
  if (!is_new) {
    throw file.error("", fmt::format("rank {} already has the dump {}", dump.rank, known->second),
                     "give one for each rank, named as in rank_12.json");
  }
  resolve_batches(dump.entries);
  records_starts_ = records_starts_ || dump.records_starts;
  const RankId rank = collection_.rank(dump.rank);
  collection_.telemetry.ranks[rank].lacks_dump = false;

  std::map<std::string, std::uint32_t> groups;
  std::map<std::uint32_t, std::size_t> waiting;  // by channel, its oldest unfinished entry
  const auto add = [&](std::size_t i, std::uint32_t communicator, std::int64_t sequence) {
    const Dump::State state = dump.entries[i].state;
    const bool finished = state == Dump::State::completed;
    const auto order = static_cast<double>(i);
    const double end = finished ? order : std::numeric_limits<double>::infinity();
    (state == Dump::State::scheduled ? scheduled_ : collection_.telemetry.collectives)
        .push_back({rank, communicator, sequence, order, end, 0, finished});
  };
  for (std::size_t i = 0; i < dump.entries.size(); ++i) {
    const Dump::Entry& entry = dump.entries[i];
    if (!groups.contains(entry.group)) groups[entry.group] = group(dump, entry);
    if (!entry.p2p) {
      add(i, groups[entry.group], entry.sequence);
    } else if (const auto place = channel(dump, entry)) {
      waiting.emplace(*place, i);
      if (entry.state == Dump::State::completed) waiting.erase(*place);
    }
  }
  for (const auto& [place, i] : waiting) add(i, place, 0);
  // A group may have no entries left in the buffer, and still tell of a rank with no dump.
  for (const auto& [name, ranks] : dump.groups) {
    if (groups.contains(name)) continue;
    for (const std::uint32_t member : ranks) collection_.rank(member);
  }
}

void DumpReader::finish() {
  constexpr std::uint32_t most_unlisted = 1 << 20;
  Telemetry& telemetry = collection_.telemetry;
  // Where starts are recorded, a GPU that never reached a scheduled collective has not entered it.
  if (!records_starts_) {
    telemetry.collectives.insert(telemetry.collectives.end(), scheduled_.begin(), scheduled_.end());
  }
  if (!world_) return;
  for (std::uint32_t number = 0; number < std::min(files_.rbegin()->first, most_unlisted);
       ++number) {
    collection_.rank(number);
  }
  for (RankId rank = 0; rank < telemetry.ranks.size(); ++rank) {
    telemetry.communicators[*world_].members.push_back(rank);
  }
}

}  // namespace faultline::diagnosis
