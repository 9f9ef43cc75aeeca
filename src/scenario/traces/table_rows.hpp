#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "faultline/core/csv_reader.hpp"

namespace faultline::traces {

/// Splits the rows under a header into cells: at a separator, or in sacct's fixed columns.
class TableRows {
 public:
  using Cells = CsvReader::Fields;

  explicit TableRows(TextFile& file);

  /// Moves to the first row that `is_header` accepts, and returns whether there is one.
  bool find_header(const std::function<bool(Cells)>& is_header);

  /// Moves to the next row, past blank lines, comments and repeated headers.
  bool next_row();

  [[nodiscard]] Cells cells() const { return is_fixed() ? Cells(cells_) : delimited_.fields(); }
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
  [[nodiscard]] bool is_fixed() const { return !rule_.empty(); }
  [[nodiscard]] char separator() const { return is_fixed() ? ' ' : delimited_.separator(); }

 private:
  bool next_fixed_row();

  TextFile& file_;
  std::string rule_;  // the line of dashes under a header of fixed columns
  CsvReader delimited_;
  std::vector<std::string_view> cells_;
  std::vector<std::string> header_;
};

}  // namespace faultline::traces
