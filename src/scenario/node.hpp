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
  struct Date {
    std::string text;  // a date, a time of day or both, as TOML writes them
  };

  std::variant<Table, Array, Date, bool, std::int64_t, double, std::string> value;
  std::string name;            // the node's key in its parent table
  std::vector<Node> children;  // a table's members, sorted by name, or an array's elements
  Origin origin;
  std::optional<std::string> as_typed;  // the text after --set, which may lack quotes

  [[nodiscard]] bool is_table() const { return std::holds_alternative<Table>(value); }
  [[nodiscard]] bool is_array() const { return std::holds_alternative<Array>(value); }

  [[nodiscard]] const Node* find(std::string_view key) const;
  [[nodiscard]] const Node* find_path(const std::vector<std::string>& keys) const;

  /// Returns the member called `key`, and creates it as an empty table if there is none.
  Node& member(const std::string& key, const Origin& origin_if_new);

  /// Adds members that the table does not have yet. They must be sorted by name.
  void add_members(std::vector<Node> members);

  void erase(std::string_view key);

  /// Returns the value as an error message shows it.
  [[nodiscard]] std::string shown() const;
};

/// Quotes and escapes `text` as a TOML basic string.
std::string toml_string(std::string_view text);

/// Returns `parent.name`, with `name` quoted if it is not a bare key.
std::string dotted(std::string_view parent, std::string_view name);

}  // namespace faultline
