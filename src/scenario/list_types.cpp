#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "faultline/core/text.hpp"
#include "scenario/keys.hpp"

namespace faultline::types {
namespace {

using Counts = std::vector<std::int64_t>;

Counts read_counts(const Node& list, Whole type) {
  Counts numbers;
  for (const Node& element : list.children) numbers.push_back(type.read(element));
  return numbers;
}

std::string write_counts(const Counts& numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ", "));
}

Keys mean_size_keys(double& mean) {
  return {required(key("mean", mean, Number{1, 1e7}, "Mean of a geometric number of nodes."))};
}

}  // namespace

std::vector<double> Numbers::read(const Node& node) const {
  if (!node.is_array()) return {each.read(node)};
  if (node.children.empty() || node.children.size() > most) {
    throw BadValue(fmt::format("the list has {} values", node.children.size()),
                   "use " + description());
  }
  std::vector<double> numbers;
  numbers.reserve(node.children.size());
  for (const Node& element : node.children) numbers.push_back(each.read(element));
  return numbers;
}

std::string Numbers::write(const std::vector<double>& numbers) {
  return numbers.size() == 1 ? Number::write(numbers[0])
                             : fmt::format("[{}]", fmt::join(numbers, ", "));
}

std::string Numbers::description() const {
  return fmt::format("{}, or a list of up to {}", each.description(), most);
}

BurstSpec Burst::read(const Node& node) {
  if (node.is_table()) {
    double mean = 1;
    read_inline_table(node, mean_size_keys(mean));
    return mean;
  }
  if (!node.is_array()) return Counts{node_count.read(node)};
  if (node.children.empty()) throw BadValue("the list is empty", "use " + description());
  return read_counts(node, node_count);
}

std::string Burst::write(BurstSpec burst) {
  auto* mean = std::get_if<double>(&burst);
  return mean != nullptr ? inline_table(mean_size_keys(*mean))
                         : write_counts(std::get<Counts>(burst));
}

JobSize Sizes::read(const Node& node) const {
  constexpr std::size_t most_sizes = 1000;
  if (!node.is_table() && !node.is_array()) return each.read(node);
  WeightedSizes sizes;
  const auto read_values = [&](const Node& list) {
    if (!list.is_array() || list.children.empty() || list.children.size() > most_sizes) {
      throw BadValue(fmt::format("is not a list of 1 to {} sizes", most_sizes),
                     "use " + description());
    }
    sizes.values = read_counts(list, each);
  };
  if (node.is_array()) {
    read_values(node);
  } else {
    read_inline_table(
        node, {{.name = "values", .type = "a list of sizes", .required = true, .read = read_values},
               key("weights", sizes.weights, Numbers{{0, 1e15}, most_sizes}, "")});
  }
  if (sizes.weights.empty()) sizes.weights.assign(sizes.values.size(), 1);
  if (sizes.weights.size() != sizes.values.size()) {
    throw BadValue(fmt::format("has {} and {}", counted(sizes.values.size(), "value", "values"),
                               counted(sizes.weights.size(), "weight", "weights")),
                   "give one weight for each value");
  }
  if (std::ranges::max(sizes.weights) == 0)
    throw BadValue("all weights are 0", "raise one of them");
  return sizes;
}

std::string Sizes::write(const JobSize& size) {
  const auto* sizes = std::get_if<WeightedSizes>(&size);
  if (sizes == nullptr) return Whole::write(std::get<std::int64_t>(size));
  return fmt::format("{{ values = {}, weights = [{}] }}", write_counts(sizes->values),
                     fmt::join(sizes->weights, ", "));
}

std::vector<LoggedFault> FaultLog::read(const Node& node) {
  constexpr Number hours{0, limits::longest_hours};
  if (!node.is_array()) throw BadValue(node.shown() + " is not a list", "use " + description());
  std::vector<LoggedFault> faults;
  for (const Node& entry : node.children) {
    try {
      if (!entry.is_array() || entry.children.size() != 3)
        throw BadValue("an entry is not three numbers", "use " + description());
      faults.push_back({Duration{hours.read(entry.children[0])},
                        Whole{0, limits::nodes}.read(entry.children[1]),
                        Duration{hours.read(entry.children[2])}});
    } catch (const BadValue& bad) {
      throw InputError(bad.at(entry.origin, ""));
    }
  }
  return faults;
}

std::string FaultLog::write(const std::vector<LoggedFault>& faults) {
  std::string text = "[";
  for (const LoggedFault& fault : faults) {
    text += fmt::format("\n  [{}, {}, {}],", fault.time.count(), fault.node, fault.repair.count());
  }
  return text + "\n]";
}

CountOrList::Value CountOrList::read(const Node& node) {
  constexpr Whole from_zero{0, limits::nodes};
  if (node.is_array()) return read_counts(node, from_zero);
  return from_zero.read(node);
}

std::string CountOrList::write(const Value& value) {
  const auto* count = std::get_if<std::int64_t>(&value);
  return count != nullptr ? Whole::write(*count) : write_counts(std::get<Counts>(value));
}

}  // namespace faultline::types
