#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/text.hpp"
#include "scenario/dates.hpp"
#include "scenario/keys.hpp"
#include "scenario/prior.hpp"
#include "scenario/toml_text.hpp"

namespace faultline {
namespace {

/// Splits `text` at each `separator` that is outside quotes.
std::vector<std::string> parts_between(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  for (const char symbol : text) {
    quoted = quoted != (symbol == '"');
    if (symbol == separator && !quoted) {
      parts.emplace_back();
    } else {
      parts.back() += symbol;
    }
  }
  for (std::string& part : parts) part = std::string(trimmed(part));
  return parts;
}

/// Replaces two dates at the ends of a range with times from the first, which it returns.
std::optional<Date> take_dates(Node& range) {
  const auto is_date = [&](const char* end) {
    return range.find(end) != nullptr && types::CalendarDate::is_meant_by(*range.find(end));
  };
  if (!is_date("from") || !is_date("to")) return std::nullopt;
  const Date first = types::CalendarDate::read(*range.find("from"));
  const Duration span = first.until(types::CalendarDate::read(*range.find("to")));
  range.member("from", {}).value = std::string("0 h");
  range.member("to", {}).value = fmt::format("{} h", span.count());
  return first;
}

/// A range of days stays one of days, as a deadline then means the end of each.
std::string date_in_range(const Date& first, Duration time) {
  Date date = first.after(time);
  date.has_time = first.has_time;
  return types::CalendarDate::write(date);
}

std::vector<std::vector<std::string>> steps_of_range(Node range) {
  constexpr double most_steps = 1e6;
  const std::optional<Date> first_date = take_dates(range);
  const auto part = [&](const char* name) {
    return range.find(name) == nullptr ? std::nullopt : amount_of(*range.find(name));
  };
  const std::optional<Amount> from = part("from");
  const std::optional<Amount> to = part("to");
  const Amount step = part("step").value_or(Amount{});
  const Amount factor = part("factor").value_or(Amount{});
  const bool ends = from && to && from->is_time == to->is_time && from->value <= to->value;
  const bool adds = ends && step.value > 0 && step.is_time == from->is_time;
  const bool multiplies = ends && factor.value > 1 && !factor.is_time && from->value > 0;
  if (range.children.size() != 3 || (!adds && !multiplies)) {
    throw BadValue("is not a range",
                   "give from, to, and a step above 0 or a factor above 1, from "
                   "low to high, with a unit on each duration");
  }
  std::vector<std::vector<std::string>> steps;
  const double last = to->value + 1e-9 * (to->value - from->value);
  for (double value = from->value, count = 1; value <= last; ++count) {
    if (count > most_steps) throw BadValue("has over 1,000,000 steps", "use a larger step");
    steps.push_back({first_date ? date_in_range(*first_date, Duration{value})
                                : toml_of(Amount{value, from->is_time})});
    value = adds ? from->value + count * step.value : value * factor.value;
  }
  return steps;
}

Variation read_variation(const std::string& keys, const Node& values) {
  Variation variation{parts_between(keys, ','), {}, values.origin};
  for (std::string& key : variation.keys) key = canonical_key(key, values.origin);
  const std::size_t width = variation.keys.size();
  if (values.is_table() && values.find("dist") != nullptr) {
    throw BadValue("is one distribution, not a list of values",
                   "wrap the list in [...], as in [{...},{...}]");
  }
  if (values.is_table() && width == 1) {
    variation.values = steps_of_range(values);
    return variation;
  }
  if (width == 1 && types::word_in(values) == "all") {
    variation.values = {{toml_string("all")}};
    return variation;
  }
  if (!values.is_array() || values.children.empty()) {
    throw BadValue("has no list of values", "write [1, 2, 4], or { from = 1, to = 9, step = 2 }");
  }
  for (const Node& step : values.children) {
    if (width > 1 && (!step.is_array() || step.children.size() != width)) {
      throw BadValue(fmt::format("each step needs a list of {} values", width),
                     "give one for each key, as in [[130, 128], [260, 256]]");
    }
    std::vector<std::string>& row = variation.values.emplace_back();
    for (const Node& value : width > 1 ? step.children : std::vector{step}) {
      row.push_back(toml_of(value));
    }
  }
  return variation;
}

/// Calls `read(key, value)` for each entry, whether its key is written "a.b" or a.b.
template <class Read>
void read_entries(const Node& table, const std::string& path, Problems& problems, Read& read) {
  if (!table.is_table()) throw BadValue(table.shown() + " is not a table", "give it a [header]");
  for (const Node& entry : table.children) {
    const std::string key = path.empty() ? entry.name : dotted(path, entry.name);
    const bool holds_entries =
        entry.is_table() && !entry.children.empty() &&
        std::all_of(entry.children.begin(), entry.children.end(),
                    [](const Node& child) { return child.is_table() || child.is_array(); });
    try {
      holds_entries ? read_entries(entry, key, problems, read) : read(key, entry);
    } catch (const BadValue& bad) {
      problems.push_back(bad.at(entry.origin, key));
    } catch (const InputError& error) {
      problems.insert(problems.end(), error.problems().begin(), error.problems().end());
    }
  }
}

/// Reads all entries of `table`, and returns them in the order in which they were written.
template <class Read>
auto entries_of(const Node& table, Read read) {
  std::vector<decltype(read("", table))> entries;
  auto add = [&](const std::string& key, const Node& value) {
    entries.push_back(read(key, value));
  };
  Problems problems;
  read_entries(table, "", problems, add);
  throw_if_any(std::move(problems));
  std::stable_sort(entries.begin(), entries.end(),
                   [](const auto& a, const auto& b) { return a.origin.line < b.origin.line; });
  return entries;
}

void read_optimize(const Node& table, OptimizeSpec& spec) {
  if (!table.is_table()) throw BadValue(table.shown() + " is not a table", "give it a [header]");
  const auto phrase = [](const Node& node) { return Phrase{types::Text::read(node), node.origin}; };
  const auto member = [](const char* name, std::function<void(const Node&)> read) {
    return Key{.name = name, .read = std::move(read)};
  };
  const Keys keys{
      member("objective", [&](const Node& node) { spec.objective = phrase(node); }),
      member("require",
             [&](const Node& node) {
               for (const Node& each : node.is_array() ? node.children : std::vector{node}) {
                 spec.require.push_back(phrase(each));
               }
             }),
      member("vary", [&](const Node& node) { spec.vary = entries_of(node, read_variation); }),
  };
  read_inline_table(table, keys);
}

/// Detects values such as {...},{...}, which cannot be split at commas and need brackets.
bool is_bare_list_of_tables(std::string_view text) {
  bool quoted = false;
  bool nested = false;
  bool several = false;
  int depth = 0;
  for (const char symbol : text) {
    quoted = quoted != (symbol == '"');
    if (quoted) continue;
    if (symbol == '{' || symbol == '[') ++depth;
    if (symbol == '}' || symbol == ']') --depth;
    nested = nested || depth > 0;
    several = several || (symbol == ',' && depth == 0);
  }
  return nested && several;
}

/// Expands the shorthands of --vary into the list or range that a [sweep] table would have.
Node values_of_option(const std::string& text, const Origin& origin) {
  if (is_bare_list_of_tables(text)) {
    throw BadValue("has tables or lists among values that are not in brackets",
                   "wrap the list in [...], as in [{...},{...}], and quote its durations");
  }
  if (text.starts_with('[') || text.starts_with('{')) return parse_value(text, origin);
  Node values;
  values.origin = origin;
  std::vector<std::string> range = parts_between(text, ':');
  // The colons in a time of day make no range.
  if (range.size() == 1 || (looks_like_date(range[0]) && !looks_like_date(range[1]))) {
    values.value = Node::Array{};
    for (const std::string& each : parts_between(text, ',')) {
      if (!each.empty()) values.children.push_back(parse_value(each, origin));
    }
    return values;
  }
  if (range.size() == 2) range.emplace_back(looks_like_date(range[0]) ? "1 d" : "1");
  const bool factor = range[2].starts_with('x');
  range[2].erase(0, factor ? 1 : 0);
  const std::vector<std::string> names{"from", "to", factor ? "factor" : "step"};
  for (std::size_t i = 0; range.size() == names.size() && i < names.size(); ++i) {
    if (!range[i].empty()) values.member(names[i], origin).value = parse_value(range[i]).value;
  }
  return values;
}

}  // namespace

Variation parse_variation(const std::string& text) {
  const Origin origin{"--vary"};
  const std::size_t equals = text.find('=');
  const std::string keys = text.substr(0, equals);
  try {
    if (equals == std::string::npos) {
      throw BadValue("has no values", "write it as in repair.crews=1,2,4 or repair.crews=2:8:2");
    }
    return read_variation(keys, values_of_option(text.substr(equals + 1), origin));
  } catch (const BadValue& bad) {
    throw InputError(bad.at(origin, keys));
  }
}

Keys planning_keys(PlanningSpec& spec) {
  return {
      {.name = "sweep",
       .type = "a table",
       .help = "The grid of `faultline sweep`; see [planning.md](planning.md).",
       .read = [&spec](const Node& table) { spec.sweep = entries_of(table, read_variation); }},
      {.name = "optimize",
       .type = "a table",
       .help = "The objective, requirements and candidates of `faultline optimize`.",
       .read = [&spec](const Node& table) { read_optimize(table, spec.optimize); }},
      {.name = "prior",
       .type = "a table",
       .help = "How uncertain the values of keys are; see [doubt.md](../model/doubt.md).",
       .read = [&spec](const Node& table) { spec.priors = entries_of(table, read_prior); }},
  };
}

}  // namespace faultline
