#include "diagnosis/dumps/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <tuple>

#include "diagnosis/dumps/calls.hpp"
#include "faultline/core/parse_number.hpp"

namespace faultline::diagnosis {
namespace {

/// Source and destination within the group, from "nccl:send 0->1" or "nccl:recv 1<-0".
std::optional<std::array<std::uint32_t, 2>> ends_in(std::string_view operation) {
  const char* end = operation.data() + operation.size();
  std::uint32_t own = 0;
  std::uint32_t peer = 0;
  const auto [arrow, error] =
      std::from_chars(operation.data() + (operation.find(' ') + 1), end, own);
  if (error != std::errc{} || end - arrow < 3) return std::nullopt;
  if (std::from_chars(arrow + 2, end, peer).ec != std::errc{}) return std::nullopt;
  return *arrow == '<' ? std::array{peer, own} : std::array{own, peer};
}

/// Groups are named by a counter of the job, and have ids from a counter of the rank. Where each
/// has a status, the two orders therefore pair them, even for groups that have no entry left.
void pair_ids_in_order(Dump& dump) {
  std::map<std::uint64_t, Dump::Group*> by_number;
  for (Dump::Group& group : dump.groups) {
    const auto number = parse_number<std::uint64_t>(group.name);
    if (!number) return;
    by_number[*number] = &group;
  }
  const auto agrees = [](const auto& named, const auto& status) {
    return named.second->id < 0 || named.second->id == status.first;
  };
  if (!std::equal(by_number.begin(), by_number.end(), dump.statuses.begin(), dump.statuses.end(),
                  agrees)) {
    return;
  }
  auto status = dump.statuses.begin();
  for (const auto& [number, group] : by_number) group->id = status++->first;
}

/// Whether the program waits for each call. Otherwise NCCL's calls are enqueued ahead of the GPU,
/// and their times tell nothing.
bool waits_for_each(const std::vector<Call>& calls) {
  std::size_t waits = 0;
  for (std::size_t i = 1; i < calls.size(); ++i) {
    const Dump::Entry& entry = calls[i - 1].back();
    if (entry.created > 0 && entry.completed > entry.created &&
        entry.completed <= calls[i].front().created) {
      ++waits;
    }
  }
  return waits > 0 && 10 * waits >= 9 * calls.size();
}

/// How far the times at which the watchdog saw calls end may be off, to judge by their durations.
double watchdog_lag(const Dump& dump) {
  constexpr double two_polls = 0.2;
  double lag = 0;
  for (const Dump::Entry& entry : dump.entries) {
    if (entry.seconds == 0) continue;
    if (entry.started == 0 || entry.completed == 0) return two_polls;
    lag = std::max(lag, std::abs(entry.completed - entry.started - entry.seconds));
  }
  return lag;
}

/// A call that ran while others ended did not hold the rank up until then.
void discount_overlap(std::vector<Recording::Entry>& entries, double lag) {
  std::vector<Recording::Entry*> timed;
  for (Recording::Entry& entry : entries) {
    if (entry.seconds > 0) timed.push_back(&entry);
  }
  std::stable_sort(timed.begin(), timed.end(),
                   [](auto* a, auto* b) { return a->clock < b->clock; });
  for (std::size_t i = 1; i < timed.size(); ++i) {
    const double since = timed[i]->clock - timed[i - 1]->clock + lag;
    timed[i]->seconds = std::min(timed[i]->seconds, static_cast<float>(since) + 1e-6F);
  }
}

class Recorder {
 public:
  Recorder(Dump& dump, PlainData& data) : dump_(dump), data_(data), shown_(dump.groups.size()) {}

  Recording run() {
    calls_ = resolve_calls(dump_);
    pair_ids_in_order(dump_);
    for (const Dump::Group& group : dump_.groups) {
      static_cast<Dump::Group&>(kept_.groups.emplace_back()) = group;
    }
    kept_.without_gaps =
        !dump_.entries.empty() &&
        dump_.entries.back().record - dump_.entries.front().record + 1 == std::ssize(dump_.entries);
    kept_.skips_finished = !kept_.without_gaps && !dump_.entries.empty() &&
                           dump_.entries.front().record >= 0 &&
                           std::none_of(dump_.entries.begin(), dump_.entries.end(),
                                        [](const Dump::Entry& each) { return each.completed > 0; });
    kept_.host = dump_.host;
    kept_.statuses = dump_.statuses;
    kept_.from_first_call = dump_.entries.empty() || dump_.entries.front().record == 0;
    drop_earlier_starts();
    blocking_ = waits_for_each(calls_);
    // The watchdog mostly sees a start and its end at one look, which times nothing.
    sees_starts_ = 2 * std::count_if(calls_.begin(), calls_.end(),
                                     [](Call call) {
                                       return call.back().started > 0 &&
                                              call.back().completed > call.back().started + 1e-4;
                                     }) >
                   std::ssize(calls_);
    kept_.entries.reserve(calls_.size());
    for (const Call call : calls_) take(call);
    discount_overlap(kept_.entries, watchdog_lag(dump_));
    describe_waits();
    return std::move(kept_);
  }

 private:
  /// A process that sets its groups up again uses their names again.
  void drop_earlier_starts() {
    std::vector<std::int64_t> later(dump_.groups.size(), std::numeric_limits<std::int64_t>::max());
    for (std::size_t i = calls_.size(); i-- > 0;) {
      const Dump::Entry& entry = calls_[i].back();
      bool& restarted = kept_.groups[entry.group].restarted;
      if (!entry.p2p) {
        restarted = restarted || entry.sequence > later[entry.group];
        later[entry.group] = entry.sequence;
      }
      if (restarted) calls_[i] = {};
    }
    std::erase_if(calls_, [](Call call) { return call.empty(); });
  }

  void take(Call call) {
    const Dump::Entry& last = call.back();
    Recording::GroupState& state = kept_.groups[last.group];
    state.gloo = last.is_gloo();
    state.timeout = last.timeout;
    // Gloo has no entries for sends and receives, but counts them in op_id.
    state.has_p2p = state.has_p2p || last.p2p || last.p2p_sequence > 0 ||
                    (last.is_gloo() && last.operations > last.sequence);
    if (last.progress > Progress::started) state.gave_up = last.progress != Progress::finished;
    // The ring buffer may have dropped the first parts of the oldest batch.
    const bool cut = call.data() == dump_.entries.data() && !kept_.from_first_call &&
                     (last.ends_batch() || last.p2p || call.size() > 1);
    if (last.p2p) {
      state.has_all_p2p = !(cut && kept_.without_gaps) && ++state.p2p_calls == last.p2p_sequence;
      state.counts_batches = state.counts_batches || last.p2p_sequence == 0;
    }
    kept_.records_starts = kept_.records_starts || last.progress == Progress::started;

    Recording::Entry& entry = kept_.entries.emplace_back();
    entry.sequence = static_cast<std::uint32_t>(last.sequence);
    entry.group = last.group;
    entry.progress = last.progress;
    entry.p2p = last.p2p;
    entry.synchronises = !last.p2p && (synchronises(last) || synchronises(call.front()));
    time(last, entry);
    if (last.p2p) {
      for (const Dump::Entry& part : call) take_transfer(part);
      return;
    }
    const bool lacks_end = call.size() > 1 && !last.ends_batch();
    if (!cut && !lacks_end) entry.signature = signature_of(call, data_);
    if (!advance(state, entry)) return;
    shown_[last.group] = &call.front();
    state.shown = last.sequence;
    state.shown_after = state.shown_at > 0 ? last.created - state.shown_at : 0;
    state.shown_at = last.created;
  }

  void time(const Dump::Entry& last, Recording::Entry& entry) const {
    if (last.seconds > 0 && last.completed > 0) {
      entry.seconds = static_cast<float>(last.seconds);
      entry.clock = last.completed;
    } else if (sees_starts_ && last.started > 0 && last.completed > last.started) {
      entry.seconds = static_cast<float>(last.completed - last.started);
      entry.clock = last.completed;
    } else if (blocking_ && last.completed > last.created) {
      entry.seconds = static_cast<float>(last.completed - last.created);
      entry.clock = last.completed;
    } else if (last.is_gloo()) {
      entry.clock = last.created;
    }
  }

  /// Moves the rank's progress past an entry. Returns false if it is stuck in an earlier
  /// collective.
  static bool advance(Recording::GroupState& state, const Recording::Entry& entry) {
    const std::int64_t sequence = entry.sequence;
    if (state.entered < 0) state.ended = sequence - 1;  // as far as can be told
    state.entered = sequence;
    if (entry.progress == Progress::finished) {
      state.finished = state.ended = sequence;
      if (entry.synchronises) state.synchronised = sequence;
      state.stuck = -1;
      return true;
    }
    if (state.stuck >= 0) {
      if (entry.progress == Progress::aborted && state.ended + 1 == sequence) ++state.ended;
      return false;
    }
    if (!is_open(entry.progress)) state.ended = sequence;
    if (entry.progress != Progress::ended) state.stuck = sequence;
    return true;
  }

  void take_transfer(const Dump::Entry& part) {
    const auto ends = ends_in(part.operation);
    if (!ends) return;
    const auto [place, is_new] =
        channels_.try_emplace({part.group, ends->front(), ends->back()}, kept_.channels.size());
    if (is_new) {
      kept_.channels.push_back(
          {.group = part.group, .source = ends->front(), .destination = ends->back()});
    }
    Recording::Channel& channel = kept_.channels[place->second];
    channel.places.push_back(static_cast<std::uint32_t>(kept_.entries.size() - 1));
    if (part.progress >= Progress::ended) {
      channel.waiting.reset();
      waits_.erase(place->second);
    } else if (!channel.waiting) {
      channel.waiting = static_cast<std::uint32_t>(kept_.entries.size() - 1);
      waits_[place->second] = &part;
    }
  }

  void describe_waits() {
    const Dump::Entry* first = nullptr;
    const auto note = [&](const Dump::Entry* entry) {
      if (is_open(entry->progress) && (first == nullptr || entry < first)) first = entry;
    };
    for (std::size_t i = 0; i < shown_.size(); ++i) {
      if (shown_[i] == nullptr || shown_[i]->progress == Progress::finished) continue;
      kept_.groups[i].call = call_text(*shown_[i], data_);
      note(shown_[i]);
    }
    for (const auto& [place, part] : waits_) {
      kept_.channels[place].signature = signature_of({part, 1}, data_);
      kept_.channels[place].call = call_text(*part, data_);
      note(part);
    }
    if (first == nullptr || first->record < 0 || first->is_gloo()) return;
    const Dump::Group& group = dump_.groups[first->group];
    kept_.first_wait = fmt::format("{} {} {} {}", first->p2p ? group.description : group.name,
                                   first->operation, first->sequence, first->p2p_sequence);
    kept_.calls_since = dump_.entries.back().record - first->record;
  }

  Dump& dump_;
  PlainData& data_;
  Recording kept_;
  std::vector<Call> calls_;
  bool blocking_ = false;
  bool sees_starts_ = false;
  std::vector<const Dump::Entry*> shown_;  // by group
  std::map<std::tuple<std::uint16_t, std::uint32_t, std::uint32_t>, std::size_t> channels_;
  std::map<std::size_t, const Dump::Entry*> waits_;  // by channel
};

}  // namespace

Recording record_dump(TextFile& file, PlainData& data, RankLists& lists) {
  try {
    Dump dump = parse_dump(file, data, lists);
    Recording recording = Recorder(dump, data).run();
    recording.path = file.path();
    return recording;
  } catch (const BadValue& bad) {
    throw InputError(bad.at({file.path().string()}, ""));
  }
}

std::vector<std::string> look_up_call(const Recording& recording, const std::string& group,
                                      std::int64_t sequence) {
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(recording.path, unreadable)) return {};
  try {
    TextFile file(recording.path);
    PlainData data;
    RankLists lists;
    Dump dump = parse_dump(file, data, lists);
    Call found;
    for (const Call call : resolve_calls(dump)) {
      const Dump::Entry& last = call.back();
      if (!last.p2p && last.sequence == sequence && dump.groups[last.group].name == group) {
        found = call;
      }
    }
    std::vector<std::string> parts;
    for (const Dump::Entry& part : found) parts.push_back(call_text(part, data));
    return parts;
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace faultline::diagnosis
