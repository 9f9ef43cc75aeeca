#include "scenario/traces/table_rows.hpp"

#include <algorithm>

#include "faultline/core/text.hpp"

namespace faultline::traces {
namespace {

constexpr std::size_t lines_to_look_at = 50;

/// Returns the first of the text's first lines that passes `test`, or an empty one.
template <class Test>
std::string_view first_line_that(std::string_view text, Test test) {
  for (std::size_t lines = 0; lines < lines_to_look_at && !text.empty(); ++lines) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (test(line)) return line;
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return {};
}

bool is_rule(std::string_view line) {
  return line.find("- -") != std::string_view::npos && line.find("--") != std::string_view::npos &&
         line.find_first_not_of("- ") == std::string_view::npos;
}

/// sacct quotes nothing, so there a job's name may begin with a quote that is never closed.
bool has_header_of_sacct(std::string_view text) {
  return !first_line_that(text, [](std::string_view line) {
            return line.find('"') == std::string_view::npos &&
                   line.find('|') != std::string_view::npos &&
                   (line.find("Submit") != std::string_view::npos ||
                    line.find("Start") != std::string_view::npos);
          }).empty();
}

}  // namespace

TableRows::TableRows(TextFile& file)
    : file_(file),
      rule_(first_line_that(file.ahead(), is_rule)),
      delimited_(file, {.quoting = !has_header_of_sacct(file.ahead())}) {}

bool TableRows::next_fixed_row() {
  std::optional<std::string_view> line;
  do {
    line = file_.next_line();
  } while (line && (trimmed(*line).empty() || is_rule(*line) || line->starts_with("# ")));
  if (!line) return false;
  cells_.clear();
  for (std::size_t first = rule_.find('-'); first != std::string::npos;) {
    const std::size_t end = std::min(rule_.find(' ', first), rule_.size());
    if (end < line->size() && (*line)[end] != ' ' && !header_.empty()) {
      throw file_.error("", "the row does not keep to the columns of the header",
                        "run sacct with --parsable2");
    }
    cells_.push_back(trimmed(line->substr(std::min(first, line->size()), end - first)));
    first = rule_.find('-', end);
  }
  return true;
}

bool TableRows::find_header(const std::function<bool(Cells)>& is_header) {
  bool is_found = !is_fixed() && delimited_.find_header(is_header);
  while (is_fixed() && !is_found && file_.origin().line < lines_to_look_at && next_fixed_row())
    is_found = is_header(cells());
  if (is_found) header_.assign(cells().begin(), cells().end());
  return is_found;
}

bool TableRows::next_row() {
  while (is_fixed() ? next_fixed_row() : delimited_.next_row()) {
    const bool is_comment = cells().front().starts_with('#') && cells().size() != header_.size();
    if (!is_comment && !std::ranges::equal(cells(), header_)) return true;
  }
  return false;
}

}  // namespace faultline::traces
