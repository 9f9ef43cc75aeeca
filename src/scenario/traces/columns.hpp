#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scenario/traces/recorded.hpp"

namespace faultline::traces {

/// What a column of sacct's output or of a CSV file holds.
enum class Meaning {
  submit,
  start,
  end,
  work,
  limit,
  nodes,
  gpus,
  processors,
  resources,
  team,
  id,
  state,
  cluster
};
inline constexpr std::size_t meaning_count = 13;

/// The keys of `columns`, in the order of the enumerators.
const std::vector<std::string>& meaning_names();

/// The values of `units`.
const std::vector<std::string>& time_unit_names();

struct Column {
  std::size_t index = 0;
  std::string name;
  std::optional<double> unit{};  // of a plain number, in seconds, if the name or the user gives it
  bool has_numbers = false;      // in the rows that have been read
  bool has_text = false;

  [[nodiscard]] bool lacks_unit() const { return has_numbers && !unit; }
};

class Columns {
 public:
  Columns() = default;
  Columns(std::span<const std::string_view> header, const TraceOptions& options);

  std::optional<Column>& operator[](Meaning meaning) {
    return columns_[static_cast<std::size_t>(meaning)];
  }
  const std::optional<Column>& operator[](Meaning meaning) const {
    return columns_[static_cast<std::size_t>(meaning)];
  }

  [[nodiscard]] std::size_t count() const;

  /// Throws BadValue unless the columns give each job a time of submission, a run time and a size.
  void require_enough(const TraceOptions& options, bool is_sacct) const;

 private:
  std::array<std::optional<Column>, meaning_count> columns_;
  std::vector<std::string> header_;
};

/// Settles the unit of times that are plain numbers, and converts the jobs' times to seconds.
/// Throws BadValue where the unit cannot be told.
void settle_units(const Columns& columns, TraceLog& log);

}  // namespace faultline::traces
