// Finds the job's ranks, and who is in which process group.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "diagnosis/dumps/job.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

using GroupState = Recording::GroupState;

bool is_default_group(const Dump::Group& group) { return group.description == "default_pg"; }

/// Gloo files the ranks of its latest group under no name, and counts them from 0.
bool is_nameless(const GroupState& state) {
  return state.name.empty() && state.entered < 0 && !state.has_p2p;
}

std::string group_name(const Dump::Group& group) {
  if (group.description.empty() || group.description == "undefined") return group.name;
  return fmt::format("{} ({})", group.name, group.description);
}

RankList listed_world(const std::vector<Recording>& recordings) {
  RankList world;
  for (const Recording& recording : recordings) {
    for (const GroupState& group : recording.groups) {
      if (!is_default_group(group) || !group.ranks) continue;
      if (!world || group.ranks->size() > world->size()) world = group.ranks;
    }
  }
  return world;
}

/// Gloo does not list a group's ranks. The groups that have one id on their ranks are mostly the
/// rows or columns of a grid, so one that has fewer members than another is short of some.
struct Grid {
  explicit Grid(const std::vector<Recording>& recordings) {
    for (const Recording& recording : recordings) {
      for (const GroupState& group : recording.groups) {
        if (group.ranks || group.id < 0 || is_default_group(group)) continue;
        widest[group.id] = std::max(widest[group.id], ++seen[group.name]);
      }
    }
  }

  [[nodiscard]] bool is_short(const GroupState& group) const {
    if (group.ranks || group.id < 0 || is_default_group(group)) return false;
    return seen.at(group.name) < std::max<std::size_t>(widest.at(group.id), 2);
  }

  std::map<std::string, std::size_t> seen;
  std::map<std::int64_t, std::size_t> widest;
};

/// No gap in the numbers shows that the last rank left no dump, but its groups do.
bool lacks_last_rank(const std::vector<Recording>& recordings) {
  const Grid grid(recordings);
  std::set<std::int64_t> short_ids;
  for (const Recording& recording : recordings) {
    for (const GroupState& group : recording.groups) {
      if (!grid.is_short(group) || grid.widest.at(group.id) < 2) continue;
      if (group.stuck >= 0 && grid.seen.at(group.name) == 1) return true;
      short_ids.insert(group.id);
    }
  }
  return short_ids.size() > 1;
}

std::vector<std::uint32_t> rank_numbers(const std::vector<Recording>& recordings,
                                        const RankList& world, const Hosts& hosts) {
  constexpr std::size_t most_unlisted = 1 << 20;
  std::set<RankList> lists;
  std::vector<std::uint32_t> numbers;
  bool has_default_group = false;
  for (const Recording& recording : recordings) {
    numbers.push_back(recording.rank);
    for (const GroupState& group : recording.groups) {
      has_default_group = has_default_group || is_default_group(group) || group.gloo;
      if (!group.ranks || !lists.insert(group.ranks).second) continue;
      numbers.insert(numbers.end(), group.ranks->begin(), group.ranks->end());
    }
  }
  if (!world && has_default_group) {
    std::size_t count = *std::max_element(numbers.begin(), numbers.end()) + std::size_t{1};
    if (count == recordings.size() && lacks_last_rank(recordings)) ++count;
    count = std::min(std::max(count, hosts.ranks()), most_unlisted);
    for (std::uint32_t number = 0; number < count; ++number) numbers.push_back(number);
  }
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

class Joiner {
 public:
  DumpedJob join(std::vector<Recording> recordings, const Hosts& hosts) {
    RankList world = listed_world(recordings);
    numbers_ = rank_numbers(recordings, world, hosts);
    assign_ranks(std::move(recordings), world);
    hosts.place(job_.telemetry);
    if (!world) world = std::make_shared<const std::vector<std::uint32_t>>(numbers_);
    for (Recording& recording : job_.recordings) {
      for (GroupState& state : recording.groups) {
        if (is_default_group(state)) state.ranks = world;
        if (state.ranks && !is_nameless(state)) join_group(state);
      }
    }
    for (std::uint32_t i = 0; i < job_.groups.size(); ++i) add_listed_members(i);
    for (Recording& recording : job_.recordings) {
      for (GroupState& state : recording.groups) {
        if (state.joined == Recording::unjoined && !is_nameless(state)) join_group(state);
      }
    }
    presume_members();
    collect_members();
    return std::move(job_);
  }

 private:
  [[nodiscard]] RankId rank_of(std::uint32_t number) const {
    return static_cast<RankId>(std::lower_bound(numbers_.begin(), numbers_.end(), number) -
                               numbers_.begin());
  }
  [[nodiscard]] bool lacks_dump(RankId rank) const { return job_.telemetry.ranks[rank].lacks_dump; }

  void assign_ranks(std::vector<Recording> recordings, const RankList& world) {
    constexpr const char* remedy = "give one for each rank, named as in rank_12.json";
    Telemetry& telemetry = job_.telemetry;
    for (const std::uint32_t number : numbers_)
      telemetry.ranks.push_back({.number = number, .node = unplaced, .lacks_dump = true});
    job_.recordings.resize(numbers_.size());
    const std::uint32_t last =
        world ? *std::max_element(world->begin(), world->end()) : numbers_.back();
    std::map<std::string, std::uint32_t> nodes;
    for (Recording& recording : recordings) {
      const RankId rank = rank_of(recording.rank);
      const auto error = [&](const std::string& what) {
        return InputError({{recording.path.string()}, "", what, remedy});
      };
      if (!lacks_dump(rank)) {
        throw error(fmt::format("rank {} already has the dump {}", recording.rank,
                                job_.recordings[rank].path.string()));
      }
      if (recording.rank > last) {
        throw error(
            fmt::format("its name says rank {}, but the job's last is {}", recording.rank, last));
      }
      telemetry.ranks[rank].lacks_dump = false;
      if (!recording.host.empty()) {
        const auto [node, is_new] =
            nodes.emplace(recording.host, static_cast<std::uint32_t>(nodes.size()));
        if (is_new) telemetry.nodes.push_back(recording.host);
        telemetry.ranks[rank].node = node->second;
      }
      job_.evidence.calls += recording.entries.size();
      job_.recordings[rank] = std::move(recording);
    }
  }

  /// Groups that were split from one parent share a name, and differ in their ranks.
  void join_group(GroupState& state) {
    const auto [place, is_new] = places_.try_emplace(
        {state.name, state.ranks}, static_cast<std::uint32_t>(job_.groups.size()));
    state.joined = place->second;
    if (!is_new) return;
    job_.groups.emplace_back();
    job_.telemetry.communicators.push_back({.name = group_name(state)});
    group_specs_.push_back({state.name, state.description, state.ranks});
  }

  void add_member(std::uint32_t group, RankId rank) {
    job_.telemetry.communicators[group].members.push_back(rank);
    if (lacks_dump(rank)) return;
    std::vector<GroupState>& own = job_.recordings[rank].groups;
    auto state = std::find_if(own.begin(), own.end(), [&](const GroupState& each) {
      return each.joined == group ||
             (each.joined == Recording::unjoined && each.name == group_specs_[group].name);
    });
    if (state == own.end()) state = own.emplace(own.end());
    state->name = group_specs_[group].name;
    state->ranks = group_specs_[group].ranks;
    state->joined = group;
  }

  void add_listed_members(std::uint32_t group) {
    for (const std::uint32_t number : *group_specs_[group].ranks)
      add_member(group, rank_of(number));
  }

  /// A short group in which a rank may be waiting lacks the ranks that left no dump. If that is its
  /// first collective, it also lacks those that have used no group of its id.
  void presume_members() {
    constexpr std::size_t most_presumed = 64;
    const Grid grid(job_.recordings);
    std::map<std::pair<std::int64_t, bool>, std::set<std::uint32_t>> short_groups;
    for (const Recording& recording : job_.recordings) {
      for (const GroupState& group : recording.groups) {
        const bool is_last =
            group.gloo && &recording.groups[recording.entries.back().group] == &group;
        if ((group.stuck >= 0 || is_last) && grid.is_short(group)) {
          short_groups[{group.id, group.shown == 1}].insert(group.joined);
        }
      }
    }
    for (const auto& [kind, groups] : short_groups) {
      const std::vector<RankId> others = unaccounted(kind.first, kind.second);
      if (others.size() > most_presumed) continue;
      for (const std::uint32_t group : groups) {
        for (const RankId rank : others) add_member(group, rank);
      }
    }
  }

  [[nodiscard]] std::vector<RankId> unaccounted(std::int64_t id, bool first_collective) const {
    std::vector<RankId> ranks;
    for (RankId rank = 0; rank < numbers_.size(); ++rank) {
      const Recording& recording = job_.recordings[rank];
      const bool used = recording.statuses.contains(id) ||
                        std::any_of(recording.groups.begin(), recording.groups.end(),
                                    [&](const GroupState& each) { return each.id == id; });
      if (lacks_dump(rank) || (first_collective && !used)) ranks.push_back(rank);
    }
    return ranks;
  }

  void collect_members() {
    for (RankId rank = 0; rank < numbers_.size(); ++rank) {
      for (GroupState& state : job_.recordings[rank].groups) {
        if (state.joined == Recording::unjoined) continue;
        job_.groups[state.joined].members.push_back({rank, &state});
      }
    }
    for (std::size_t i = 0; i < job_.groups.size(); ++i) {
      std::vector<DumpedJob::Member>& members = job_.groups[i].members;
      std::vector<RankId>& declared = job_.telemetry.communicators[i].members;
      std::sort(declared.begin(), declared.end());
      declared.erase(std::unique(declared.begin(), declared.end()), declared.end());
      for (const RankId rank : declared) {
        if (lacks_dump(rank)) members.push_back({rank, nullptr});
      }
      std::stable_sort(members.begin(), members.end(),
                       [](auto& a, auto& b) { return a.rank < b.rank; });
    }
  }

  DumpedJob job_;
  std::vector<std::uint32_t> numbers_;  // by rank
  std::map<std::pair<std::string, RankList>, std::uint32_t> places_;
  std::vector<Dump::Group> group_specs_;  // by group
};

}  // namespace

DumpedJob join_dumps(std::vector<Recording> recordings, const Hosts& hosts) {
  return Joiner().join(std::move(recordings), hosts);
}

}  // namespace faultline::diagnosis
