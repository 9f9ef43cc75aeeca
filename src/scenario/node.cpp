#include "scenario/node.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/overloaded.hpp"
#include "faultline/core/text.hpp"

namespace faultline {
namespace {

template <class Children>
auto place_of(Children& children, std::string_view key) {
  return std::partition_point(children.begin(), children.end(),
                              [&](const Node& child) { return key.compare(child.name) > 0; });
}

}  // namespace

const Node* Node::find(std::string_view key) const {
  const auto place = place_of(children, key);
  return is_table() && place != children.end() && place->name == key ? &*place : nullptr;
}

const Node* Node::find_path(const std::vector<std::string>& keys) const {
  const Node* node = this;
  for (auto key = keys.begin(); node != nullptr && key != keys.end(); ++key)
    node = node->find(*key);
  return node;
}

Node& Node::member(const std::string& key, const Origin& origin_if_new) {
  const auto place = place_of(children, key);
  if (place != children.end() && place->name == key) return *place;
  return *children.insert(place, Node{Table{}, key, {}, origin_if_new, {}});
}

void Node::add_members(std::vector<Node> members) {
  const auto first = children.insert(children.end(), std::make_move_iterator(members.begin()),
                                     std::make_move_iterator(members.end()));
  std::inplace_merge(children.begin(), first, children.end(),
                     [](const Node& a, const Node& b) { return a.name < b.name; });
}

void Node::erase(std::string_view key) {
  if (find(key) != nullptr) children.erase(place_of(children, key));
}

std::string Node::shown() const {
  return std::visit(Overloaded{
                        [](Table) { return std::string("a table"); },
                        [](Array) { return std::string("a list"); },
                        [](const Date& date) { return date.text; },
                        [](const std::string& text) { return in_quotes(text); },
                        [](auto scalar) { return fmt::format("{}", scalar); },
                    },
                    value);
}

std::string toml_string(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') escaped += '\\';
    escaped += byte;
  }
  return '"' + printable(escaped) + '"';
}

std::string dotted(std::string_view parent, std::string_view name) {
  constexpr std::string_view bare = "abcdefghijklmnopqrstuvwxyz0123456789_-";
  const bool plain = !name.empty() && lowercase(name).find_first_not_of(bare) == std::string::npos;
  return fmt::format("{}{}{}", parent, parent.empty() ? "" : ".",
                     plain ? std::string(name) : toml_string(name));
}

}  // namespace faultline
