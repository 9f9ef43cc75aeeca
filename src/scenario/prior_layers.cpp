#include "scenario/prior_layers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "scenario/layers.hpp"
#include "scenario/mode_names.hpp"

namespace faultline {
namespace {

/// Returns an empty path for a malformed key, which is reported later, when the table is read.
std::vector<std::string> path_of(const std::string& key) {
  try {
    return parse_key(key, {});
  } catch (const InputError&) {
    return {};
  }
}

std::optional<Amount> amount_at(const Node& table, const std::vector<std::string>& path) {
  const Node* value = path.empty() ? nullptr : table.find_path(path);
  return value == nullptr ? std::nullopt : amount_of(*value);
}

const std::vector<Node>& lines_of_prior(const Node& document) {
  static const std::vector<Node> none;
  const Node* table = document.find("prior");
  return table != nullptr && table->is_table() ? table->children : none;
}

void add_flattened(Node entry, const std::string& key, std::vector<Node>& lines) {
  const bool holds_lines = entry.is_table() && !entry.children.empty() &&
                           entry.find("shared") == nullptr &&
                           std::ranges::all_of(entry.children, &Node::is_table);
  if (holds_lines) {
    for (Node& child : entry.children) {
      const std::string inner = dotted(key, child.name);
      add_flattened(std::move(child), inner, lines);
    }
    return;
  }
  entry.name = key;
  lines.push_back(std::move(entry));
}

std::string respelt(const std::string& key, const Node& layer, const Node& other) {
  std::vector<std::string> path = path_of(key);
  if (path.size() > 2 && path[0] == "failure") {
    path[1] = spelling_of_mode(spelling_of_mode(path[1], other), layer);
  }
  std::string whole;
  for (const std::string& name : path) whole = dotted(whole, name);
  return path.empty() ? key : whole;
}

bool is_same_line(const Node& a, const Node& b) {
  return std::ranges::equal(a.children, b.children, [](const Node& x, const Node& y) {
    return x.origin.source == y.origin.source && x.origin.line == y.origin.line &&
           toml_of(x) == toml_of(y);
  });
}

void move_range(Node& prior, double from, double to) {
  const bool shifts = amount_at(prior, {"low"}).value_or(Amount{}).value < 0;
  for (Node& end : prior.children) {
    std::optional<Amount> amount = amount_of(end);
    if (!amount || (end.name != "low" && end.name != "high")) continue;
    amount->value = shifts ? amount->value + (to - from) : amount->value * (to / from);
    end.value = parse_value(toml_of(*amount)).value;
  }
}

/// Returns the median of the range, rounded up to a whole number if both ends are whole.
std::optional<Amount> middle_of(const Node& prior) {
  const std::optional<Amount> low = amount_at(prior, {"low"});
  std::optional<Amount> middle = amount_at(prior, {"high"});
  if (!low || !middle || low->value > middle->value) return std::nullopt;
  constexpr double half_normal_median = 0.3;  // as a share of the 97.5% point
  const double high = middle->value;
  middle->value = low->value > 0   ? std::sqrt(low->value * high)
                  : low->value < 0 ? (low->value + high) / 2
                                   : half_normal_median * high;
  const auto is_whole = [&](const char* end) {
    return std::holds_alternative<std::int64_t>(prior.find(end)->value);
  };
  if (is_whole("low") && is_whole("high")) middle->value = std::ceil(middle->value);
  return middle;
}

}  // namespace

void flatten_priors(Node& tree, const Node& other) {
  if (lines_of_prior(tree).empty()) return;
  Node& table = tree.member("prior", {});
  std::vector<Node> lines;
  for (Node& entry : std::exchange(table.children, {})) {
    const std::string key = entry.name;
    add_flattened(std::move(entry), key, lines);
  }
  for (Node& line : lines) {
    // A second line for one key keeps its spelling, and is refused when the table is read.
    const std::string key = respelt(line.name, tree, other);
    if (table.find(key) == nullptr) line.name = key;
    Node& place = table.member(line.name, {});
    place = std::move(line);
  }
}

PriorAnchors::PriorAnchors(const Node& document, bool even_unset) {
  for (const Node& prior : lines_of_prior(document)) {
    std::vector<std::string> path = path_of(prior.name);
    const std::optional<Amount> stated = amount_at(document, path);
    const std::optional<Amount> value = stated || !even_unset ? stated : middle_of(prior);
    if (value) anchors_.push_back({std::move(path), prior, *value, stated.has_value()});
  }
}

void PriorAnchors::follow(Node& document) const {
  for (const auto& [path, prior, before, was_set] : anchors_) {
    const Node* now = document.find_path({"prior", prior.name});
    const std::optional<Amount> after = amount_at(document, path);
    const bool stays = after ? after->value == before.value : !was_set;
    if (now == nullptr || stays || !is_same_line(*now, prior)) continue;
    Node& table = document.member("prior", {});
    if (after && after->is_time == before.is_time && after->value != 0 && before.value != 0) {
      move_range(table.member(prior.name, {}), before.value, after->value);
    } else {
      table.erase(prior.name);
    }
  }
}

void centre_unset_keys(Node& document) {
  for (const Node& prior : std::vector(lines_of_prior(document))) {
    const std::vector<std::string> path = path_of(prior.name);
    const std::optional<Amount> middle = middle_of(prior);
    if (path.empty() || !middle || amount_at(document, path)) continue;
    // A distribution is left as it is, and refused later.
    const Node* given = document.find_path(path);
    if (given != nullptr && (given->is_table() || given->is_array())) continue;
    Node value = parse_value(toml_of(*middle), prior.origin);
    value.origin = prior.origin;
    assign(document, {path, std::move(value)});
  }
}

}  // namespace faultline
