// Interprets the entries of a dump, following ProcessGroupNCCL.cpp and ProcessGroupGloo.cpp.

#include "diagnosis/dumps/calls.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "faultline/core/hash.hpp"

namespace faultline::diagnosis {
namespace {

struct Operation {
  std::string_view word;  // a part of the operation's name
  std::string_view kind;
  bool synchronises;
  bool equal_types;
  bool equal_sizes;  // the members' inputs must have equal sizes
};

// The first that matches counts. The members of an all-to-all may pass unequal parts.
// The columns are word, kind, synchronises, equal_types and equal_sizes.
constexpr std::array<Operation, 19> operations{{
    {"barrier", "barrier", true, false, false},
    {"sparse", "sparse", true, true, false},
    {"_oop", "uneven part", false, true, false},
    {"all_reduce", "all_reduce", true, true, true},
    {"allreduce", "all_reduce", true, true, true},
    {"all_gather", "all_gather", true, true, true},
    {"allgather", "all_gather", true, true, true},
    {"ALLGATHER", "all_gather", true, false, false},
    {"reduce_scatter", "reduce_scatter", true, true, true},
    {"REDUCE_SCATTER", "reduce_scatter", true, false, false},
    {"all_to_all", "all_to_all", true, true, false},
    {"alltoall", "all_to_all", true, true, false},
    {"broadcast", "broadcast", false, true, true},
    {"reduce", "reduce", false, true, true},
    {"gather", "gather", false, false, false},
    {"scatter", "scatter", false, false, false},
    {"send", "transfer", false, true, true},
    {"recv", "transfer", false, true, true},
    {"", "", false, false, false},
}};

const Operation& operation_of(const Dump::Entry& entry) {
  return *std::find_if(operations.begin(), operations.end(), [&](const Operation& operation) {
    return entry.operation.find(operation.word) != std::string_view::npos;
  });
}

bool in_one_batch(const Dump::Entry& part, const Dump::Entry& next) {
  // This holds even after sends and receives.
  const bool marks_end = next.ends_batch() && !next.p2p;
  return !part.ends_batch() && part.progress == Progress::scheduled && !part.is_gloo() &&
         part.group == next.group && part.sequence == next.sequence &&
         part.p2p_sequence == next.p2p_sequence && (part.p2p == next.p2p || marks_end);
}

/// An abort ends all that a rank has in flight, and the events then say "completed". It may come
/// before a call's own timeout, so the end of any long wait proves nothing.
void mark_aborted(std::vector<Dump::Entry>& entries) {
  constexpr double long_wait = 30;
  // Without a watchdog, as with TORCH_NCCL_BLOCKING_WAIT, only the dump sees any completion.
  if (std::none_of(entries.begin(), entries.end(), [](auto& each) { return each.retired; })) return;
  double deadline = 0;
  double abort = 0;
  for (Dump::Entry& entry : entries) {
    if (is_open(entry.progress) || entry.created == 0) continue;
    if (entry.created < abort && entry.completed >= deadline) {
      entry.progress = Progress::aborted;
    } else if (entry.timeout > 0 && entry.completed >= entry.created + entry.timeout) {
      entry.progress = Progress::aborted;
      deadline = entry.created + entry.timeout;
      abort = entry.completed;
    } else if (entry.completed >= entry.created + long_wait) {
      entry.progress = Progress::ended;
    }
  }
}

/// A dump of only unfinished entries lacks the end of a finished batch, but keeps its parts for
/// ever. A lone send may be unfinished though later ones are not, so batches must be known first.
void finish_orphans(Dump& dump, const std::vector<Call>& calls) {
  std::vector<bool> batches(dump.groups.size());
  const auto status_of = [&](const Dump::Entry& entry) {
    const auto status = dump.statuses.find(dump.groups[entry.group].id);
    return status == dump.statuses.end() ? Dump::Status{} : status->second;
  };
  for (const Call call : calls) {
    const Dump::Entry& last = call.back();
    const bool counted_as_done = last.p2p && last.progress == Progress::scheduled &&
                                 last.p2p_sequence == status_of(last).completed;
    if (call.size() > 1 || counted_as_done || last.operations > last.sequence + last.p2p_sequence) {
      batches[last.group] = true;
    }
  }
  for (const Call call : calls) {
    const Dump::Entry& last = call.back();
    const auto after = static_cast<std::size_t>(&last - dump.entries.data()) + 1;
    const bool end_is_left_out =
        after == dump.entries.size() || dump.entries[after].record != last.record + 1;
    if (!batches[last.group] || last.ends_batch() || last.is_gloo() || !end_is_left_out ||
        last.progress != Progress::scheduled || (!last.p2p && call.size() == 1)) {
      continue;
    }
    const Dump::Status status = status_of(last);
    const bool idle = status.completed > 0 && status.completed == status.enqueued;
    if (idle || (last.p2p ? last.p2p_sequence : last.sequence) <= status.completed) {
      dump.entries[after - 1].progress = Progress::finished;
    }
  }
}

/// The innermost frame of the user's own Python.
std::string frame_text(Value frames, PlainData& data) {
  std::string best;
  bool own = false;
  data.each(frames, [&](Value frame) {
    if (own) return;
    const Value file = data.find(frame, "filename");
    const Value name = data.find(frame, "name");
    if (!file.is(Value::Kind::text) || !name.is(Value::Kind::text)) return;
    const std::string_view path = data.text(file);
    own = !path.starts_with("torch/") && path.find("/torch/") == std::string_view::npos &&
          (path.ends_with(".py") || path.starts_with('<'));
    if (!own && !best.empty()) return;
    best = fmt::format(" at {:.300}:{} in {:.100}", path, data.find(frame, "line").number(),
                       data.text(name));
  });
  return best;
}

}  // namespace

std::vector<Call> resolve_calls(Dump& dump) {
  std::vector<Dump::Entry>& entries = dump.entries;
  mark_aborted(entries);
  std::vector<Call> calls;
  for (std::size_t first = 0, end = 1; first < entries.size(); first = end++) {
    while (end < entries.size() && in_one_batch(entries[end - 1], entries[end])) ++end;
    calls.emplace_back(&entries[first], end - first);
  }
  // A coalesced collective inside a batch has an entry of its own, which the end only repeats.
  const auto repeats = [](Call before, Call call) {
    return call.size() == 1 && call.back().ends_batch() && before.back().ends_batch() &&
           !call.back().p2p && !before.front().p2p && call.back().group == before.back().group &&
           call.back().sequence == before.back().sequence;
  };
  calls.erase(std::unique(calls.begin(), calls.end(), repeats), calls.end());
  finish_orphans(dump, calls);
  // The parts of a batch are never updated. The entry that ends it has their progress.
  for (const Call call : calls) {
    const auto first = static_cast<std::size_t>(call.data() - entries.data());
    for (Dump::Entry& entry : std::span(entries).subspan(first, call.size())) {
      entry.progress = call.back().progress;
      entry.p2p = call.front().p2p;
    }
  }
  return calls;
}

bool synchronises(const Dump::Entry& entry) { return operation_of(entry).synchronises; }

std::uint32_t signature_of(Call call, PlainData& data) {
  std::uint64_t hash = 0;
  const auto add = [&](std::uint64_t word) { hash = mix(hash + golden_step + word); };
  const auto add_text = [&](std::string_view text) { add(std::hash<std::string_view>{}(text)); };
  for (const Dump::Entry& entry : call) {
    const Operation& operation = operation_of(entry);
    add_text(operation.kind.empty() ? entry.operation : operation.kind);
    Value type;
    data.each(entry.types, [&](Value each) { type = each; });
    if (operation.equal_types && type.is(Value::Kind::text)) add_text(data.text(type));
    if (!operation.equal_sizes) continue;
    std::uint64_t elements = 0;  // the shape does not matter
    data.each(entry.sizes, [&](Value shape) {
      std::uint64_t product = 1;
      data.each(shape, [&](Value size) { product *= static_cast<std::uint64_t>(size.bits); });
      elements += product;
    });
    add(elements);
  }
  return static_cast<std::uint32_t>(hash) | 1;
}

std::string call_text(const Dump::Entry& entry, PlainData& data) {
  constexpr std::size_t most_shown = 8;
  std::string text(entry.operation.substr(entry.operation.find(':') + 1));
  if (text.empty()) text = "a collective";
  std::size_t tensors = 0;
  data.each(entry.sizes, [&](Value shape) {
    if (++tensors > most_shown) return;
    std::vector<double> sizes;
    data.each(shape, [&](Value size) {
      if (sizes.size() < most_shown) sizes.push_back(size.number());
    });
    text += fmt::format("{} [{}]", tensors == 1 ? " of" : ",", fmt::join(sizes, ", "));
  });
  if (tensors > most_shown) text += fmt::format(" and {} more", tensors - most_shown);
  Value type;
  data.each(entry.types, [&](Value each) { type = each; });
  if (type.is(Value::Kind::text)) text += fmt::format(" {:.40}", data.text(type));
  return text + frame_text(entry.frames, data);
}

}  // namespace faultline::diagnosis
