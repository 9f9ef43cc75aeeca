#include "scenario/key.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/text.hpp"
#include "scenario/keys.hpp"

namespace faultline {
namespace {

std::vector<std::string> names_in(const Keys& keys) {
  std::vector<std::string> names;
  for (const Key& known : keys) names.push_back(known.name);
  return names;
}

std::string remedy_for_unknown(const std::string& name, const Keys& keys) {
  const std::vector<std::string> names = names_in(keys);
  if (const auto meant = nearest(name, names)) return fmt::format("did you mean {}?", *meant);
  Scenario example = scenario_with_every_table();
  std::vector<std::string> tables;
  for (const Section& section : sections_of(example)) {
    if (section.is_own_table_of_job()) continue;
    const std::vector<std::string> there = names_in(section.keys);
    if (std::count(there.begin(), there.end(), name) == 0) continue;
    tables.push_back(section.path.empty() ? "no table, at the top of the file"
                                          : "[" + section.path + "]");
  }
  return tables.empty() ? "use " + listed(names) : "it belongs under " + listed(tables);
}

void read_one(const Key& known, const Node& value, const std::string& path, Problems& problems) {
  try {
    known.read(value);
  } catch (const BadValue& bad) {
    problems.push_back(bad.at(value.origin, path));
  } catch (const InputError& error) {
    for (Problem inner : error.problems()) {
      inner.key = inner.key.empty() ? path : path + "." + inner.key;
      problems.push_back(std::move(inner));
    }
  }
}

}  // namespace

void read_keys(const Node& table, const Keys& keys, const std::string& path, Problems& problems) {
  constexpr std::size_t most_suggestions = 100;  // each is costly, and few problems are shown
  for (const Node& child : table.children) {
    const auto known = std::find_if(keys.begin(), keys.end(),
                                    [&](const Key& each) { return each.name == child.name; });
    if (known == keys.end()) {
      const bool suggest = problems.size() < most_suggestions;
      problems.push_back({child.origin, dotted(path, child.name), "unknown key",
                          suggest ? remedy_for_unknown(child.name, keys) : "remove it"});
    } else if (known->read) {
      read_one(*known, child, dotted(path, child.name), problems);
    }
  }
  for (const Key& known : keys) {
    if (known.required && table.find(known.name) == nullptr) {
      problems.push_back(
          {table.origin, dotted(path, known.name), "missing", "add it, as " + known.type});
    }
  }
}

void read_inline_table(const Node& table, const Keys& keys) {
  Problems problems;
  read_keys(table, keys, "", problems);
  throw_if_any(std::move(problems));
}

std::string inline_table(const Keys& keys) {
  std::string text;
  for (const Key& known : keys) {
    if (const auto value = known.write()) {
      text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", known.name, *value);
    }
  }
  return "{ " + text + " }";
}

void check_exactly_one(const Node& table, const std::vector<std::string>& names,
                       const std::string& path, Problems& problems) {
  std::vector<std::string> given;
  std::copy_if(names.begin(), names.end(), std::back_inserter(given),
               [&](const std::string& name) { return table.find(name) != nullptr; });
  if (given.size() > 1) {
    problems.push_back({table.find(given.back())->origin, dotted(path, given.back()),
                        listed(given, "and") + " contradict each other", "keep one of them"});
  } else if (given.empty()) {
    problems.push_back({table.origin, path, "incomplete", "add " + listed(names)});
  }
}

}  // namespace faultline
