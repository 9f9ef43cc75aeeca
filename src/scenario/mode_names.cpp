#include "scenario/mode_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "faultline/core/text.hpp"

namespace faultline {
namespace {

std::string letters_of(const std::string& name) {
  std::string letters = lowercase(name);
  std::erase_if(letters,
                [](char symbol) { return symbol == ' ' || symbol == '-' || symbol == '_'; });
  return letters;
}

const Node* modes_in(const Node& document) {
  const Node* modes = document.find("failure");
  return modes != nullptr && modes->is_table() ? modes : nullptr;
}

}  // namespace

bool is_same_mode(const std::string& name, const std::string& other) {
  return letters_of(name) == letters_of(other);
}

std::string spelling_of_mode(const std::string& name, const Node& document) {
  const Node* modes = modes_in(document);
  // An exact match wins, because an older stored scenario may have two spellings as separate modes.
  if (modes == nullptr || modes->find(name) != nullptr) return name;
  const auto known = std::ranges::find_if(
      modes->children, [&](const Node& mode) { return is_same_mode(mode.name, name); });
  return known == modes->children.end() ? name : known->name;
}

void respell_modes(Node& layer, const Node& document) {
  const Node* known = modes_in(document);
  if (known == nullptr || modes_in(layer) == nullptr) return;
  std::map<std::string, std::string> spellings;
  for (const Node& mode : known->children) spellings.emplace(letters_of(mode.name), mode.name);
  std::vector<Node>& modes = layer.member("failure", {}).children;
  for (Node& mode : modes) {
    const auto spelling = spellings.find(letters_of(mode.name));
    if (spelling != spellings.end() && known->find(mode.name) == nullptr) {
      mode.name = spelling->second;
    }
  }
  std::ranges::sort(modes, {}, &Node::name);
}

void respell_counts(Node& document) {
  const Node* given = document.find_path({"today", "failures"});
  if (given == nullptr || !given->is_table()) return;
  Node& counts = document.member("today", {}).member("failures", {});
  for (const Node& count : std::vector(counts.children)) {
    const std::string name = spelling_of_mode(count.name, document);
    if (counts.find(name) != nullptr) continue;
    counts.erase(count.name);
    (counts.member(name, {}) = count).name = name;
  }
}

void check_mode_names(const Node& layer) {
  const Node* modes = modes_in(layer);
  if (modes == nullptr) return;
  std::map<std::string, const Node*> seen;
  for (const Node& mode : modes->children) {
    const auto [other, is_new] = seen.emplace(letters_of(mode.name), &mode);
    if (is_new) continue;
    const Node* first = other->second;
    const Node* second = &mode;
    if (second->origin.line < first->origin.line) std::swap(first, second);
    throw InputError({second->origin, dotted("failure", second->name),
                      fmt::format("is {} again, as letter case, spaces, hyphens and underscores "
                                  "do not tell modes apart",
                                  dotted("failure", first->name)),
                      "join the two tables, or give one another name"});
  }
}

}  // namespace faultline
