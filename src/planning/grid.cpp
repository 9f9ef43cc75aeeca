#include "planning/grid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "faultline/core/text.hpp"
#include "planning/present.hpp"
#include "planning/values.hpp"
#include "scenario/toml_text.hpp"

namespace faultline::planning {
namespace {

std::vector<std::string> settings_at(const Variation& axis, std::size_t step) {
  std::vector<std::string> settings;
  settings.reserve(axis.keys.size());
  for (std::size_t i = 0; i < axis.keys.size(); ++i) {
    settings.push_back(axis.keys[i] + "=" + axis.values[step][i]);
  }
  return settings;
}

std::string label_at(const Variation& axis, std::size_t step) {
  std::vector<std::string> values(axis.keys.size());
  std::transform(axis.values[step].begin(), axis.values[step].end(), values.begin(), unquoted);
  return fmt::format("{}", fmt::join(values, ", "));
}

/// An axis holds numbers if all its values are numbers, hours if all are durations, and else text.
Array coordinate_of(const Variation& axis) {
  Array::Numbers numbers;
  Array::Texts labels;
  std::size_t times = 0;
  for (std::size_t step = 0; step < axis.values.size(); ++step) {
    labels.push_back(label_at(axis, step));
    const std::optional<Amount> amount = amount_of(parse_value(axis.values[step].front()));
    if (!amount || axis.keys.size() > 1) continue;
    numbers.push_back(amount->value);
    times += amount->is_time ? 1 : 0;
  }
  const std::string keys = fmt::format("{}", fmt::join(axis.keys, ", "));
  if (numbers.size() < labels.size() || times % labels.size() != 0)
    return {"", keys, "1", {}, labels};
  return {"", keys, times > 0 ? "h" : "1", {}, numbers};
}

/// Gives equal values the same text, as for 60min and 1h, or 2 and 2.0.
std::string one_spelling(const Node& value) {
  if (value.is_table() || value.is_array()) {
    std::string text = "(";
    for (const Node& child : value.children) {
      text += fmt::format("{}={},", child.name, one_spelling(child));
    }
    return text + ")";
  }
  const std::optional<Amount> amount = amount_of(value);
  // A seed may have more digits than a double.
  if (!amount || std::holds_alternative<std::int64_t>(value.value)) return toml_of(value);
  return amount->is_time ? toml_of(*amount) : fmt::format("{:.17g}", amount->value);
}

/// A key inside another would overwrite part of that one's values, or be overwritten.
void check_overlaps(const std::vector<Variation>& axes, Problems& problems) {
  std::set<std::string> earlier;
  for (const Variation& axis : axes) {
    for (const std::string& key : axis.keys) {
      for (const std::string& other : earlier) {
        if (!key.starts_with(other + '.') && !other.starts_with(key + '.')) continue;
        problems.push_back({axis.origin, key,
                            fmt::format("overlaps {}, which is varied too", other),
                            "vary either the whole value or its parts"});
      }
      if (!earlier.insert(key).second)
        problems.push_back({axis.origin, key, "is varied twice", "join its values in one list"});
    }
  }
}

void check_axis(const Base& base, const Variation& axis) {
  std::map<std::vector<std::string>, std::size_t> seen;
  for (std::size_t step = 0; step < axis.values.size(); ++step) {
    const std::vector<std::string>& values = axis.values[step];
    std::vector<std::string> spelt(values.size());
    std::transform(values.begin(), values.end(), spelt.begin(),
                   [](const std::string& value) { return one_spelling(parse_value(value)); });
    if (const auto [first, is_new] = seen.emplace(std::move(spelt), step); !is_new) {
      const std::string label = label_at(axis, first->second);
      const std::string again = label_at(axis, step);
      throw InputError(
          {axis.origin, axis.keys.front(),
           fmt::format("has {} twice{}", label, again == label ? "" : ", once as " + again),
           "give each value once"});
    }
    // A table holds keys of its own.
    const auto is_table = [](const std::string& value) { return value.starts_with('{'); };
    if (step == 0 || std::any_of(values.begin(), values.end(), is_table)) {
      check_keys(base, settings_at(axis, step), axis.origin);
    }
  }
}

}  // namespace

void check_keys(const Base& base, const std::vector<std::string>& settings, const Origin& origin) {
  Problems problems;
  collect(problems, [&] { static_cast<void>(base.with(settings)); });
  std::erase_if(problems, [](const Problem& problem) {
    return problem.what != "unknown key" && problem.what != "no such failure mode";
  });
  for (const std::string& setting : settings) {
    const std::vector<std::string> path = parse_assignment({setting}).path;
    const std::set<std::string> fixed{"sweep", "optimize", "prior", "include"};
    const std::set<std::string> free{"seed", "horizon", "warmup"};
    if (fixed.contains(path.front()) || (path.front() == "run" && !free.contains(path.back()))) {
      problems.push_back({{},
                          fmt::format("{}", fmt::join(path, ".")),
                          "cannot be varied",
                          "give it one value for the whole study"});
    }
    if (base.holds_config && path == std::vector<std::string>{"workload", "model", "config"}) {
      problems.push_back({{},
                          "workload.model.config",
                          "cannot be varied if the scenario names one",
                          "use faultline compare with --set-b, or one run for each model"});
    }
    if (path.size() == 4 && path[0] == "services" && path[2] == "demand" &&
        (path[3] == "trace" || path[3] == "step") &&
        std::ranges::count(base.traced_services, path[1]) > 0) {
      problems.push_back({{},
                          fmt::format("{}", fmt::join(path, ".")),
                          "cannot be varied if the scenario names a trace",
                          "use faultline compare with --set-b, or one run for each value"});
    }
  }
  for (Problem& problem : problems) problem.origin = origin;
  throw_if_any(std::move(problems));
}

Grid::Grid(const Base& base, std::vector<Variation> axes, const std::string& table)
    : axes_(std::move(axes)) {
  constexpr std::size_t most_axes = 16;
  if (axes_.empty() || axes_.size() > most_axes) {
    throw InputError(base.scenario.problem(
        table, axes_.empty() ? "nothing is varied" : "more than 16 axes are varied",
        fmt::format("list 1 to 16 keys under [{}], or add --vary repair.crews=1,2,4", table)));
  }
  double count = 1;
  for (Variation& axis : axes_) {
    if (settings_at(axis, 0) == std::vector<std::string>{"workload.parallel=\"all\""}) {
      axis = all_layouts(base, axis.origin);
    }
    count *= static_cast<double>(axis.values.size());
  }
  if (count > most_points) {
    const std::string points = count < 1e18 ? with_commas(static_cast<std::uint64_t>(count))
                                            : fmt::format("{:.3g}", count);
    throw InputError(
        {axes_.back().origin, table,
         fmt::format("{} points are past the limit of {}", points, with_commas(most_points)),
         "take fewer values or fewer keys"});
  }
  size_ = static_cast<std::size_t>(count);
  Problems problems;
  for (const Variation& axis : axes_) collect(problems, [&] { check_axis(base, axis); });
  check_overlaps(axes_, problems);
  throw_if_any(std::move(problems));
}

std::size_t Grid::step(std::size_t point, std::size_t axis) const {
  for (std::size_t later = axis + 1; later < axes_.size(); ++later) {
    point /= axes_[later].values.size();
  }
  return point % axes_[axis].values.size();
}

std::vector<std::string> Grid::settings(std::size_t point) const {
  std::vector<std::string> all;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    for (std::string& setting : settings_at(axes_[axis], step(point, axis))) {
      all.push_back(std::move(setting));
    }
  }
  return all;
}

std::vector<std::string> Grid::header() const {
  std::vector<std::string> names;
  names.reserve(axes_.size());
  for (const Variation& axis : axes_)
    names.push_back(fmt::format("{}", fmt::join(axis.keys, ", ")));
  return names;
}

std::vector<std::string> Grid::cells(std::size_t point) const {
  std::vector<std::string> labels;
  labels.reserve(axes_.size());
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    labels.push_back(label_at(axes_[axis], step(point, axis)));
  }
  return labels;
}

Json Grid::json(std::size_t point) const {
  Json fields = Json::object();
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    for (std::size_t i = 0; i < axes_[axis].keys.size(); ++i) {
      const std::string& value = axes_[axis].values[step(point, axis)][i];
      const bool number = value.find_first_not_of("0123456789+-.e") == std::string::npos;
      fields[axes_[axis].keys[i]] = number ? Json::parse(value) : Json(unquoted(value));
    }
  }
  return fields;
}

std::vector<std::string> Grid::add_axes(std::vector<Array>& arrays) const {
  std::vector<std::string> names;
  for (const Variation& axis : axes_) {
    Array coordinate = coordinate_of(axis);
    coordinate.name = array_name(fmt::format("{}", fmt::join(axis.keys, "+")), arrays);
    names.push_back(coordinate.name);
    arrays.push_back(std::move(coordinate));
  }
  return names;
}

std::string Grid::terms() const {
  std::string text;
  for (const Variation& axis : axes_) {
    for (std::size_t at = 0; at < axis.values.size(); ++at) {
      text += fmt::format("{}\t", fmt::join(settings_at(axis, at), " "));
    }
    text += '\n';
  }
  return text;
}

std::string array_name(const std::string& key, const std::vector<Array>& others) {
  constexpr std::size_t longest = 240;
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789_-.+";
  std::string name = key.substr(0, longest);
  for (char& symbol : name) {
    if (plain.find(lowercase({&symbol, 1})) == std::string_view::npos) symbol = '_';
  }
  if (name.find('.') == std::string::npos) name += ".value";
  while (std::any_of(others.begin(), others.end(),
                     [&](const Array& other) { return other.name == name; })) {
    name += '_';
  }
  return name;
}

}  // namespace faultline::planning
