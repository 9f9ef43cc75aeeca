#include "faultline/core/csv_reader.hpp"

#include <algorithm>

#include "faultline/core/text.hpp"

namespace faultline {
namespace {

/// Few fields are padded, and this test is much cheaper than `trimmed`.
std::string_view without_padding(std::string_view field) {
  const auto is_blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  const bool padded = !field.empty() && (is_blank(field.front()) || is_blank(field.back()));
  return padded ? trimmed(field) : field;
}

}  // namespace

CsvReader::CsvReader(TextFile& file, CsvDialect dialect) : file_(file), dialect_(dialect) {
  file.require_text();
}

bool CsvReader::find_header(const std::function<bool(Fields)>& is_header) {
  constexpr std::uint32_t most_lines_above = 50;
  while (const auto line = file_.next_line()) {
    joined_ = *line;
    for (const char separator : {',', ';', '\t', '|'}) {
      dialect_.separator = separator;
      if (!split(joined_)) join_until_quote_closes();
      if (is_header(fields_)) return true;
    }
    if (file_.origin().line > most_lines_above) break;
  }
  return false;
}

bool CsvReader::next_row() {
  while (const auto line = file_.next_line()) {
    if (!dialect_.comment.empty() && line->starts_with(dialect_.comment)) continue;
    if (dialect_.separator == ' ') {
      split_at_blanks(*line);
    } else if (!split(*line)) {
      joined_ = *line;
      join_until_quote_closes();
    }
    if (!std::ranges::all_of(fields_, &std::string_view::empty)) return true;
  }
  return false;
}

/// Returns false if the row ends inside quotes.
bool CsvReader::split(std::string_view row) {
  const char separator = dialect_.separator;
  fields_.clear();
  unquoted_.clear();
  unquoted_.reserve(row.size());  // so that views into it stay valid
  for (std::size_t at = 0; at <= row.size(); ++at) {
    while (at < row.size() && row[at] == ' ') ++at;
    const bool quoted = at < row.size() && row[at] == '"' && dialect_.quoting;
    const std::size_t first = quoted ? unquoted_.size() : at;
    if (quoted && !unquote(row, at)) return false;
    const std::size_t after_quotes = at;
    while (at < row.size() && row[at] != separator) ++at;
    if (quoted) unquoted_ += row.substr(after_quotes, at - after_quotes);
    fields_.push_back(without_padding(quoted ? std::string_view(unquoted_).substr(first)
                                             : row.substr(first, at - first)));
  }
  return true;
}

void CsvReader::split_at_blanks(std::string_view row) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  fields_.clear();
  for (const auto* end = row.begin();;) {
    const auto* const first = std::find_if_not(end, row.end(), is_blank);
    if (first == row.end()) return;
    end = std::find_if(first, row.end(), is_blank);
    fields_.emplace_back(first, end);
  }
}

/// Copies the quoted text that opens at `at`, and leaves `at` after its closing quote.
bool CsvReader::unquote(std::string_view row, std::size_t& at) {
  for (++at; at < row.size(); ++at) {
    if (row[at] == '"' && (++at == row.size() || row[at] != '"')) return true;
    unquoted_ += row[at];
  }
  return false;
}

void CsvReader::join_until_quote_closes() {
  constexpr int most_lines = 100;
  const Origin opened = file_.origin();
  for (int lines = 0; lines < most_lines; ++lines) {
    const std::optional<std::string_view> line = file_.next_line();
    if (!line) break;
    joined_.append("\n").append(*line);
    if (split(joined_)) return;
  }
  throw InputError({opened, "", "a quote is never closed", "close it, or double it"});
}

}  // namespace faultline
