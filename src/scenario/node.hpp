#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "faultline/core/input_error.hpp"

namespace faultline {

/// A TOML value that remembers where it was written, whichever file or option that was.
struct Node {
  struct Table {};
  struct Array {};
  struct Date {};

  std::variant<Table, Array, Date, bool, std::int64_t, double, std::string> value;
  std::string name;            // in its table
  std::vector<Node> children;  // of a table, in order of name; or of an array
  Origin origin;
  std::optional<std::string> as_typed;  // on the command line, where text needs no quotes

  [[nodiscard]] bool is_table() const { return std::holds_alternative<Table>(value); }
  [[nodiscard]] bool is_array() const { return std::holds_alternative<Array>(value); }

  [[nodiscard]] const Node* find(std::string_view key) const;
  [[nodiscard]] const Node* find_path(const std::vector<std::string>& keys) const;

  /// The member of this table called `key`; a new one is an empty table.
  Node& member(const std::string& key, const Origin& origin_if_new);

  /// They are new, and in order of name.
  void add_members(std::vector<Node> members);

  void erase(std::string_view key);

  /// The value as a message shows it.
  [[nodiscard]] std::string shown() const;
};

/// A TOML basic string.
std::string toml_string(std::string_view text);

/// `parent.name`, with `name` quoted if it is not a bare key.
std::string dotted(std::string_view parent, std::string_view name);

}  // namespace faultline
