// The format is that of dump() and dump_json() in PyTorch's torch/csrc/distributed/c10d/
// FlightRecorderDetail.hpp, and of TraceUtils.h up to release 2.3.

#include "diagnosis/dumps/dump.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "diagnosis/hosts.hpp"
#include "faultline/core/parse_number.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

using Kind = Value::Kind;

constexpr std::size_t longest_name = 1024;
constexpr const char* dump_remedy = "give a dump as PyTorch writes it";

bool is_pickle(std::string_view bytes) { return bytes.starts_with('\x80'); }

Value document_in(TextFile& file, PlainData& data) {
  const std::string_view bytes =
      file.rest(PlainData::most_bytes, "dump it with a smaller TORCH_FR_BUFFER_SIZE");
  const bool pickled = is_pickle(bytes);
  try {
    return pickled ? read_pickle(bytes, data) : read_json(bytes, data);
  } catch (const BrokenDocument& error) {
    const std::string_view before = bytes.substr(0, error.byte);
    const auto line = static_cast<std::uint32_t>(std::count(before.begin(), before.end(), '\n'));
    throw InputError({{file.path().string(), pickled ? 0 : line + 1},
                      "",
                      error.what(),
                      "dump it again, or remove the file, as a missing dump is evidence too"});
  }
}

/// The values of an entry that we use.
class EntryFields {
 public:
  enum Key : std::size_t {
    process_group,
    pg_id,
    profiling_name,
    record_id,
    collective_seq_id,
    seq_id,
    p2p_seq_id,
    op_id,
    is_p2p,
    state,
    retired,
    created,
    started,
    completed,
    duration,
    timeout,
    sizes,
    types,
    frames
  };

  EntryFields(const TextFile& file, PlainData& data, Value entry, std::size_t place)
      : file_(file), data_(data), place_(place) {
    data.each_named(entry, [&](std::string_view name, Value value) {
      const auto* const key = std::find(names.begin(), names.end(), name);
      if (key != names.end()) values_[static_cast<std::size_t>(key - names.begin())] = value;
    });
  }

  Value operator[](Key key) const { return values_[key]; }
  [[nodiscard]] bool has(Key key) const { return !values_[key].is(Kind::none); }

  [[nodiscard]] InputError bad(Key key, const std::string& wanted) const {
    return file_.error(fmt::format("entries[{}].{}", place_, names[key]),
                       has(key) ? "it is not " + wanted : "it is missing", dump_remedy);
  }

  [[nodiscard]] std::string_view text(Key key) const {
    if (!values_[key].is(Kind::text) || values_[key].bits > std::int64_t{longest_name})
      throw bad(key, "a short text");
    return data_.text(values_[key]);
  }

  [[nodiscard]] std::int64_t integer(Key key) const {
    const Value value = values_[key];
    if (!value.is(Kind::integer) || value.bits < 0) throw bad(key, "a whole number");
    if (value.bits > std::numeric_limits<std::uint32_t>::max()) throw bad(key, "below 2^32");
    return value.bits;
  }
  [[nodiscard]] std::int64_t integer_or(Key key, std::int64_t otherwise) const {
    return has(key) ? integer(key) : otherwise;
  }

  [[nodiscard]] bool flag(Key key) const {
    if (has(key) && !values_[key].is(Kind::flag)) throw bad(key, "true or false");
    return values_[key].bits != 0;
  }

  [[nodiscard]] double seconds(Key key, double per_second) const {
    if (!has(key)) return 0;
    const double number = values_[key].number();
    if (!values_[key].is_number() || !(std::abs(number) < 1e19)) throw bad(key, "a time");
    return std::max(number, 0.0) / per_second;
  }

 private:
  static constexpr std::array<std::string_view, frames + 1> names{"process_group",
                                                                  "pg_id",
                                                                  "profiling_name",
                                                                  "record_id",
                                                                  "collective_seq_id",
                                                                  "seq_id",
                                                                  "p2p_seq_id",
                                                                  "op_id",
                                                                  "is_p2p",
                                                                  "state",
                                                                  "retired",
                                                                  "time_created_ns",
                                                                  "time_discovered_started_ns",
                                                                  "time_discovered_completed_ns",
                                                                  "duration_ms",
                                                                  "timeout_ms",
                                                                  "input_sizes",
                                                                  "input_dtypes",
                                                                  "frames"};

  const TextFile& file_;
  PlainData& data_;
  std::size_t place_;
  std::array<Value, names.size()> values_{};
};

/// The watchdog retires a call when it is over. Gloo has no events to watch, so its entries stay
/// scheduled, and are retired whether they went well or not.
Progress progress_of(const EntryFields& fields, const Dump::Entry& entry) {
  const std::string state = lowercase(fields.text(EntryFields::state));
  if (state == "completed") {
    return entry.retired || !fields.has(EntryFields::retired) ? Progress::finished
                                                              : Progress::ended;
  }
  if (state != "scheduled" && state != "started") {
    throw fields.bad(EntryFields::state, "scheduled, started or completed");
  }
  if (entry.retired) return entry.is_gloo() ? Progress::ended : Progress::expired;
  return state == "started" ? Progress::started : Progress::scheduled;
}

class DumpParser {
 public:
  DumpParser(TextFile& file, PlainData& data) : file_(file), data_(data) {}

  Dump parse(RankLists& lists) {
    const Value top = document_in(file_, data_);
    bool known = false;
    const auto part = [&](const char* key, Kind kind) {
      const Value value = data_.find(top, key);
      known = known || value.is(kind);
      if (value.is(kind) || value.is(Kind::none)) return value;
      throw file_.error(key, kind == Kind::list ? "it is not a list" : "it is not an object",
                        dump_remedy);
    };
    data_.each_item(part("pg_config", Kind::dictionary), [&](Value key, Value config) {
      if (key.is(Kind::text)) configure(data_.text(key), config, lists);
      if (key.is(Kind::integer)) configure(std::to_string(key.bits), config, lists);
    });
    data_.each_named(part("pg_status", Kind::dictionary),
                     [&](std::string_view id, Value status) { take_status(id, status); });
    data_.each(part("entries", Kind::list), [&](Value entry) { take_entry(entry); });
    if (!known) throw file_.error("", "it has no entries, pg_config or pg_status", dump_remedy);
    for (const char* key : {"host", "hostname", "host_name"}) {
      if (const Value host = data_.find(top, key); host.is(Kind::text)) {
        dump_.host = trimmed(data_.text(host).substr(0, longest_name));
      }
    }
    return std::move(dump_);
  }

 private:
  std::uint16_t group_named(std::string_view name) {
    constexpr std::size_t most_groups = 4096;
    if (const auto known = places_.find(name); known != places_.end()) return known->second;
    if (places_.size() == most_groups) {
      throw file_.error("", "the rank is in over 4,096 process groups", dump_remedy);
    }
    if (name.size() > longest_name) {
      throw file_.error("", "the name of a process group is too long", dump_remedy);
    }
    Dump::Group& group = dump_.groups.emplace_back();
    group.name = name;
    if (name == "0") group.description = "default_pg";
    return places_.emplace(name, static_cast<std::uint16_t>(places_.size())).first->second;
  }

  void describe(Dump::Group& group, Value description) {
    if (description.bits > 0) group.description = data_.text(description).substr(0, longest_name);
  }

  void configure(std::string_view name, Value config, RankLists& lists) {
    Dump::Group& group = dump_.groups[group_named(name)];
    if (const Value description = data_.find(config, "desc"); description.is(Kind::text)) {
      describe(group, description);
    }
    try {
      group.ranks = lists.of(config.is(Kind::list) ? config : data_.find(config, "ranks"), data_);
    } catch (const std::runtime_error&) {
      throw file_.error(fmt::format("pg_config.{}.ranks", name), "it is not a list of ranks",
                        dump_remedy);
    }
  }

  /// A JSON dump has these numbers as strings.
  void take_status(std::string_view id, Value status) {
    const auto count = [&](const char* key) {
      const Value value = data_.find(status, key);
      std::optional<std::int64_t> number;
      if (value.is(Kind::integer)) number = value.bits;
      if (value.is(Kind::text)) number = parse_number<std::int64_t>(data_.text(value));
      if (number && *number >= -1 && *number >> 32 <= 0) return *number;
      throw file_.error(fmt::format("pg_status.{}.{}", id, key), "it is not a sequence number",
                        dump_remedy);
    };
    if (const auto number = parse_number<std::int64_t>(id); number && *number >= 0) {
      dump_.statuses[*number] = {count("last_enqueued_collective"),
                                 count("last_completed_collective")};
    }
  }

  /// PyTorch 2.3 gives only a group's name, or only its id.
  std::uint16_t group_of(const EntryFields& fields) {
    if (fields[EntryFields::process_group].is(Kind::text)) {
      return group_named(fields.text(EntryFields::process_group));
    }
    if (!fields.has(EntryFields::process_group) && fields.has(EntryFields::seq_id)) {
      return group_named(std::to_string(fields.integer(EntryFields::pg_id)));
    }
    std::array<Value, 2> texts{};
    std::size_t count = 0;
    data_.each(fields[EntryFields::process_group], [&](Value text) { texts[count++ % 2] = text; });
    if (count != 2 || !texts[0].is(Kind::text) || !texts[1].is(Kind::text)) {
      throw fields.bad(EntryFields::process_group, "a name and a description");
    }
    const std::uint16_t place = group_named(data_.text(texts[0]));
    describe(dump_.groups[place], texts[1]);
    dump_.groups[place].id = fields.integer_or(EntryFields::pg_id, -1);
    return place;
  }

  void take_entry(Value value) {
    using Key = EntryFields::Key;
    const EntryFields fields(file_, data_, value, dump_.entries.size());
    Dump::Entry& entry = dump_.entries.emplace_back();
    entry.group = group_of(fields);
    if (fields.has(Key::profiling_name)) entry.operation = fields.text(Key::profiling_name);
    entry.record = fields.integer_or(Key::record_id, -1);
    entry.sequence = fields.integer(fields.has(Key::seq_id) ? Key::seq_id : Key::collective_seq_id);
    entry.p2p_sequence = fields.integer_or(Key::p2p_seq_id, 0);
    entry.operations = fields.integer_or(Key::op_id, 0);
    entry.p2p = fields.flag(Key::is_p2p) || entry.operation.starts_with("nccl:send") ||
                entry.operation.starts_with("nccl:recv");
    entry.retired = fields.flag(Key::retired);
    entry.progress = progress_of(fields, entry);
    entry.created = fields.seconds(Key::created, 1e9);
    entry.completed = fields.seconds(Key::completed, 1e9);
    entry.seconds = fields.seconds(Key::duration, 1e3);
    entry.started = fields.seconds(Key::started, 1e9);
    entry.timeout = fields.seconds(Key::timeout, 1e3);
    entry.sizes = fields[Key::sizes];
    entry.types = fields[Key::types];
    entry.frames = fields[Key::frames];
  }

  TextFile& file_;
  PlainData& data_;
  Dump dump_;
  std::map<std::string, std::uint16_t, std::less<>> places_;
};

std::vector<std::uint32_t> ranks_listed(Value list, PlainData& data) {
  const auto bad = [] { return BadValue("it is not a list of ranks", dump_remedy); };
  if (!list.is(Kind::list)) throw bad();
  std::vector<std::uint32_t> ranks;
  data.each(list, [&](Value rank) {
    if (!rank.is(Kind::integer) || rank.bits < 0 || rank.bits > highest_rank) throw bad();
    ranks.push_back(static_cast<std::uint32_t>(rank.bits));
  });
  return ranks;
}

}  // namespace

/// PyTorch writes the list as JSON inside a string.
RankList RankLists::of(Value list, PlainData& data) {
  const auto shared = [&](const std::vector<std::uint32_t>& ranks) {
    RankList& kept = by_ranks_[ranks];
    if (!kept && !ranks.empty()) kept = std::make_shared<const std::vector<std::uint32_t>>(ranks);
    return kept;
  };
  const std::scoped_lock lock(mutex_);
  if (!list.is(Kind::text)) return shared(ranks_listed(list, data));
  const std::string_view text = data.text(list);
  if (const auto known = by_text_.find(text); known != by_text_.end()) return known->second;
  PlainData inner;
  const Value parsed = read_json(text, inner);
  return by_text_.emplace(text, shared(ranks_listed(parsed, inner))).first->second;
}

void refuse_empty_or_binary(const TextFile& file) {
  if (trimmed(file.ahead()).empty()) {
    throw file.error("", "the file is empty", "remove it; a missing dump is evidence too");
  }
  if (!is_pickle(file.ahead())) file.require_text();
}

bool looks_like_dump(std::string_view beginning) {
  constexpr std::array keys{"\"entries\"", "\"pg_config\"", "\"pg_status\"", "\"nccl_comm_state\""};
  if (is_pickle(beginning)) return true;
  return trimmed(beginning).starts_with('{') &&
         std::any_of(keys.begin(), keys.end(), [&](const char* key) {
           return beginning.find(key) != std::string_view::npos;
         });
}

InputError mixed_with_dumps(const TextFile& file) {
  return file.error("", "flight recorder dumps are mixed with other files", "give them apart");
}

Dump parse_dump(TextFile& file, PlainData& data, RankLists& lists) {
  return DumpParser(file, data).parse(lists);
}

}  // namespace faultline::diagnosis
