// Finds members that make different calls under one sequence number, which is a bug in the program.

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/dumps/job.hpp"
#include "diagnosis/phrases.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

/// Calls this near to each other are taken to differ for one reason, as after a skipped call.
constexpr std::int64_t mismatch_reach = 8;

/// The members that made each kind of call, by its signature.
using CallersBySignature = std::map<std::uint32_t, std::vector<RankId>>;

struct Mismatch {
  std::int64_t sequence = 0;
  bool stalls = false;  // the group got no further
  CallersBySignature callers;
};

/// Visits the entries that count. What follows a rank's first wait may be its error handling.
template <class Visit>
void each_signed_entry(const DumpedJob& job, Visit visit) {
  for (RankId rank = 0; rank < job.recordings.size(); ++rank) {
    const Recording& recording = job.recordings[rank];
    for (std::uint32_t i = 0; i < recording.entries.size(); ++i) {
      const Recording::Entry& entry = recording.entries[i];
      const Recording::GroupState& own = recording.groups[entry.group];
      const std::int64_t stalled = job.groups[own.joined].stalled;
      const bool after_failure = own.gloo && i > job.first_waits[rank];
      if (entry.signature == 0 || after_failure || (stalled >= 0 && entry.sequence > stalled)) {
        continue;
      }
      visit(rank, own.joined, entry);
    }
  }
}

std::int64_t last_reached(const DumpedJob::Group& group) {
  return group.stalled >= 0 ? group.stalled : group.latest;
}

/// For each group with a mismatch, finds where its last run of mismatches begins.
std::map<std::size_t, Mismatch> locate_mismatches(const DumpedJob& job) {
  constexpr std::uint32_t mismatched = 2;  // no call has this value, as signatures are odd
  const std::vector<DumpedJob::Window> windows = job.windows();
  std::vector<std::vector<std::uint32_t>> signatures(windows.size());
  for (std::size_t i = 0; i < windows.size(); ++i) signatures[i].resize(windows[i].size);
  each_signed_entry(job, [&](RankId, std::size_t group, const Recording::Entry& entry) {
    const auto place = windows[group].place(entry);
    if (!place) return;
    std::uint32_t& seen = signatures[group][*place];
    seen = seen == 0 || seen == entry.signature ? entry.signature : mismatched;
  });

  std::map<std::size_t, Mismatch> found;
  for (std::size_t i = 0; i < windows.size(); ++i) {
    const std::int64_t end = last_reached(job.groups[i]);
    std::optional<std::int64_t> last;
    for (std::size_t place = 0; place < windows[i].size; ++place) {
      if (signatures[i][place] != mismatched) continue;
      const std::int64_t sequence = windows[i].first + static_cast<std::int64_t>(place);
      if (!last || sequence - *last > mismatch_reach) found[i].sequence = sequence;
      last = sequence;
      found[i].stalls = end - sequence <= mismatch_reach;
    }
  }
  if (found.empty()) return found;
  each_signed_entry(job, [&](RankId rank, std::size_t group, const Recording::Entry& entry) {
    const auto mismatch = found.find(group);
    if (mismatch == found.end() || mismatch->second.sequence != entry.sequence) return;
    std::vector<RankId>& same_call = mismatch->second.callers[entry.signature];
    if (same_call.empty() || same_call.back() != rank) same_call.push_back(rank);
  });
  return found;
}

/// What each set of callers called. For a batch, that is the first part in which they differ.
std::vector<std::string> differing_calls(const DumpedJob& job, std::size_t group,
                                         std::int64_t sequence,
                                         std::span<const std::vector<RankId>> callers) {
  std::vector<std::vector<std::string>> calls;
  for (const std::vector<RankId>& same_call : callers) {
    const Recording& recording = job.recordings[same_call.front()];
    const auto own = std::find_if(recording.groups.begin(), recording.groups.end(),
                                  [&](auto& each) { return each.joined == group; });
    calls.push_back(look_up_call(recording, own->name, sequence));
  }
  const auto differ = std::mismatch(calls.front().begin(), calls.front().end(),
                                    calls.back().begin(), calls.back().end());
  const auto part = static_cast<std::size_t>(differ.first - calls.front().begin());
  std::vector<std::string> texts(calls.size());
  std::transform(calls.begin(), calls.end(), texts.begin(), [&](auto& parts) {
    return parts.empty() ? "" : parts[std::min(part, parts.size() - 1)];
  });
  return texts;
}

Finding mismatch_finding(const DumpedJob& job, std::size_t group, const Mismatch& mismatch) {
  constexpr std::size_t most_shown = 4;
  constexpr std::size_t most_looked_up = 20;
  std::vector<std::vector<RankId>> callers;
  for (const auto& [signature, ranks] : mismatch.callers) callers.push_back(ranks);
  std::sort(callers.begin(), callers.end(), [](auto& a, auto& b) {
    return std::pair(a.size(), a.front()) < std::pair(b.size(), b.front());
  });
  const bool has_majority =
      callers.size() > 1 && callers.back().size() > callers[callers.size() - 2].size();
  Suspect odd{Part::rank, {}};
  for (const auto& same_call : std::span(callers).first(callers.size() - (has_majority ? 1 : 0))) {
    odd.ranks.insert(odd.ranks.end(), same_call.begin(), same_call.end());
  }
  std::sort(odd.ranks.begin(), odd.ranks.end());
  odd.ranks.erase(std::unique(odd.ranks.begin(), odd.ranks.end()), odd.ranks.end());

  std::vector<std::string> evidence{
      fmt::format("the members of {} made unlike calls as collective {}{}",
                  in_quotes(job.telemetry.communicators[group].name), mismatch.sequence,
                  has_majority ? "" : ", and no call has a majority")};
  if (callers.size() > most_shown)
    callers.erase(callers.begin() + most_shown - 1, callers.end() - 1);
  if (job.evidence.mismatches.size() < most_looked_up) {
    const std::vector<std::string> calls = differing_calls(job, group, mismatch.sequence, callers);
    for (std::size_t i = 0; i < callers.size(); ++i) {
      if (calls[i].empty()) continue;
      evidence.push_back(ranks_text(job.telemetry, callers[i]) + " called " + calls[i]);
    }
  }
  return {.syndrome = Syndrome::mismatch,
          .suspect = std::move(odd),
          .evidence = std::move(evidence),
          .remedy = Remedy::fix_program};
}

/// Compares a send with its receive. The two ends' oldest calls are sure to be one message only if
/// both wait for nothing else.
void compare_ends(DumpedJob& job, const DumpedJob::OpenChannel& channel) {
  const auto& ends = channel.ends;
  const auto is_first = [&](auto& end) {
    return end.second->waiting == job.first_waits[end.first];
  };
  if (ends.size() != 2 || channel.ahead || job.evidence.uncounted.contains(channel.communicator) ||
      ends.front().second->signature == ends.back().second->signature ||
      !std::all_of(ends.begin(), ends.end(), is_first)) {
    return;
  }
  Suspect both{Part::rank, {}};
  std::vector<std::string> evidence{
      "a send and its receive differ in size or type in " +
      in_quotes(job.telemetry.communicators[channel.communicator].name)};
  for (const auto& [rank, end] : ends) {
    both.ranks.push_back(rank);
    evidence.push_back(ranks_text(job.telemetry, {rank}) + " called " + end->call);
    job.evidence.in_mismatch.insert(rank);
  }
  job.evidence.mismatches.push_back({.syndrome = Syndrome::mismatch,
                                     .suspect = both,
                                     .evidence = std::move(evidence),
                                     .remedy = Remedy::fix_program});
}

}  // namespace

void find_mismatches(DumpedJob& job) {
  DumpEvidence& evidence = job.evidence;
  if (!evidence.of_one_moment) return;
  for (const auto& [group, mismatch] : locate_mismatches(job)) {
    if (mismatch.callers.size() < 2) continue;
    evidence.mismatches.push_back(mismatch_finding(job, group, mismatch));
    if (!mismatch.stalls) continue;
    for (const auto& [rank, own] : job.groups[group].members) {
      // A call that does not fit can crash any member.
      if (own == nullptr || own->entered >= mismatch.sequence) evidence.in_mismatch.insert(rank);
    }
  }
  for (const DumpedJob::OpenChannel& channel : job.channels) compare_ends(job, channel);
}

}  // namespace faultline::diagnosis
