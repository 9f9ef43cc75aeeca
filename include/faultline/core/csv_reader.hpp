#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "faultline/core/text_file.hpp"

namespace faultline {

struct CsvDialect {
  char separator = ',';             // a space stands for any run of spaces and tabs
  bool quoting = true;              // false where a quote is ordinary text, as in sacct's output
  std::string_view comment = "# ";  // lines that begin with this are skipped, unless it is empty
};

/// Splits delimited text into rows of trimmed fields, and allocates nothing for each row.
/// A quoted field may hold separators, doubled quotes and line breaks.
class CsvReader {
 public:
  using Fields = std::span<const std::string_view>;

  /// Throws InputError if the file is not text.
  explicit CsvReader(TextFile& file, CsvDialect dialect = {});

  /// Skips titles up to the first row that `is_header` accepts when it is split at a comma, a
  /// semicolon, a tab or a bar, and keeps that separator. Gives up after 50 lines.
  bool find_header(const std::function<bool(Fields)>& is_header);

  /// Moves to the next row that is neither blank nor a comment, and returns false at the end.
  /// Throws InputError for a quote that is never closed.
  bool next_row();

  /// The current row. Its views are valid until the reader moves on.
  [[nodiscard]] Fields fields() const { return fields_; }
  [[nodiscard]] char separator() const { return dialect_.separator; }

 private:
  bool split(std::string_view row);
  void split_at_blanks(std::string_view row);
  bool unquote(std::string_view row, std::size_t& at);
  void join_until_quote_closes();

  TextFile& file_;
  CsvDialect dialect_;
  std::vector<std::string_view> fields_;
  std::string unquoted_;  // the text of the row's quoted fields
  std::string joined_;    // a row that spans several lines
};

}  // namespace faultline
