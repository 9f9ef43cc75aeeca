#include "workload/config/layer_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "faultline/core/input_error.hpp"

namespace faultline::workload {
namespace {

using Cell = std::optional<ConfigEntry>;

/// Cells are compared as text, in which NaN equals itself and so reaches the key's own check.
std::string text_of(const Cell& cell) {
  if (!cell) return "";
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, cell->value);
}

bool is_zero(const Cell& cell) { return text_of(cell) == "0"; }

/// Dense layers that all come first need no pattern. The user's count of them replaces the file's.
void take_dense_layers(KeyColumn& mlp, bool given, std::vector<ConfigEntry>& entries) {
  const auto dense = [](const Cell& cell) { return text_of(cell) == "dense"; };
  const auto count = std::count_if(mlp.cells.begin(), mlp.cells.end(), dense);
  const auto with_experts =
      std::count_if(mlp.cells.begin(), mlp.cells.end(), [](const Cell& cell) { return !cell; });
  if (count == 0 || count + with_experts < std::ssize(mlp.cells) || mlp.given) return;
  if (!given && !std::is_partitioned(mlp.cells.begin(), mlp.cells.end(), dense)) return;
  std::replace_if(mlp.cells.begin(), mlp.cells.end(), dense, std::nullopt);
  entries.push_back({"dense_layers", static_cast<double>(count), ""});
}

/// The user's value holds in every layer, except where only some layers have the thing at all: a
/// new window is one for the layers that have a window.
void keep_only_zeros(KeyColumn& column) {
  const bool all_zero = std::all_of(column.cells.begin(), column.cells.end(), is_zero);
  for (Cell& cell : column.cells) {
    if (all_zero || !is_zero(cell)) cell.reset();
  }
}

/// Makes the commonest value the model's, and leaves the exceptions. A kind cannot unset a key, so
/// this needs a value in every layer.
void take_commonest(KeyColumn& column, std::vector<ConfigEntry>& entries) {
  std::map<std::string, int> votes;
  for (const Cell& cell : column.cells) {
    if (!cell) return;
    votes[text_of(cell)] += is_zero(cell) ? 0 : 1;
  }
  const ConfigEntry commonest = **std::max_element(
      column.cells.begin(), column.cells.end(),
      [&](const Cell& a, const Cell& b) { return votes[text_of(a)] < votes[text_of(b)]; });
  entries.push_back(commonest);
  const std::string usual = text_of(commonest);
  for (Cell& cell : column.cells) {
    if (text_of(cell) == usual) cell.reset();
  }
}

/// Gives each layer a letter, and adds the keys of each new kind.
std::string take_kinds(const std::vector<KeyColumn>& columns, std::vector<ConfigEntry>& entries) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::map<std::string, char> kinds;
  std::string pattern;
  for (std::size_t layer = 0; layer < columns.front().cells.size(); ++layer) {
    std::string row;
    for (const KeyColumn& column : columns) row += text_of(column.cells[layer]) + ",";
    if (!kinds.contains(row)) {
      if (kinds.size() == letters.size()) {
        throw BadValue(fmt::format("has more than {} kinds of layer", letters.size()),
                       "give the model as keys, with one kind for layers that are nearly alike");
      }
      const char letter = letters[kinds.size()];
      kinds[row] = letter;
      entries.push_back({"", {}, "", letter});
      for (const KeyColumn& column : columns) {
        if (const Cell& cell = column.cells[layer]) entries.emplace_back(*cell).kind = letter;
      }
    }
    pattern += kinds[row];
  }
  return pattern;
}

std::string shortest_repeat(std::string_view pattern) {
  std::size_t period = 1;
  while (!pattern.starts_with(pattern.substr(period))) ++period;
  return std::string(2 * period <= pattern.size() ? pattern.substr(0, period) : pattern);
}

}  // namespace

std::vector<ConfigEntry> condensed(std::vector<KeyColumn> columns, std::size_t layers,
                                   bool dense_layers_given) {
  std::vector<ConfigEntry> entries;
  for (KeyColumn& column : columns) {
    if (column.key == "mlp") take_dense_layers(column, dense_layers_given, entries);
    if (column.given) {
      keep_only_zeros(column);
    } else {
      take_commonest(column, entries);
    }
  }
  std::vector<ConfigEntry> of_kinds;
  const std::string pattern = take_kinds(columns, of_kinds);
  if (of_kinds.size() == 1) return entries;
  entries.insert(entries.end(), of_kinds.begin(), of_kinds.end());
  entries.push_back({"pattern", shortest_repeat(std::string_view(pattern).substr(0, layers)), ""});
  if (pattern.size() > layers) entries.push_back({"mtp_pattern", pattern.substr(layers), ""});
  return entries;
}

}  // namespace faultline::workload
