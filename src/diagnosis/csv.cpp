#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/record.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

/// The fields of one row. A quoted field may hold separators, doubled quotes and line breaks.
class Fields {
 public:
  /// False if the row ends inside quotes.
  bool split(std::string_view row, char separator) {
    all.clear();
    unquoted_.clear();
    unquoted_.reserve(row.size());  // so that views into it stay valid
    for (std::size_t at = 0; at <= row.size(); ++at) {
      while (at < row.size() && row[at] == ' ') ++at;
      const bool quoted = at < row.size() && row[at] == '"';
      const std::size_t first = quoted ? unquoted_.size() : at;
      if (quoted && !unquote(row, at)) return false;
      for (; at < row.size() && row[at] != separator; ++at) {
        if (quoted) unquoted_ += row[at];
      }
      all.push_back(tight(quoted ? std::string_view(unquoted_).substr(first)
                                 : row.substr(first, at - first)));
    }
    return true;
  }

  [[nodiscard]] bool blank() const {
    return std::all_of(all.begin(), all.end(), [](auto field) { return field.empty(); });
  }

  [[nodiscard]] std::size_t known_names() const {
    return static_cast<std::size_t>(std::count_if(
        all.begin(), all.end(), [](auto field) { return Column::named(field).has_value(); }));
  }

  std::vector<std::string_view> all;

 private:
  static std::string_view tight(std::string_view field) {
    const auto is_blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
    return !field.empty() && (is_blank(field.front()) || is_blank(field.back())) ? trimmed(field)
                                                                                 : field;
  }

  bool unquote(std::string_view row, std::size_t& at) {
    for (++at; at < row.size(); ++at) {
      if (row[at] == '"' && (++at == row.size() || row[at] != '"')) return true;
      unquoted_ += row[at];
    }
    return false;
  }

  std::string unquoted_;
};

class CsvReader {
 public:
  explicit CsvReader(TextFile& file) : file_(file), record_(file) {}

  void read(Collection& collection) {
    find_header();
    while (next_row()) {
      if (fields_.blank()) continue;
      if (is_header()) {  // files were joined
        take_header();
      } else {
        fill_record();
        record_.add_to(collection);
      }
    }
  }

 private:
  [[nodiscard]] bool is_header() const {
    const auto is_number = [](std::string_view field) {
      return !field.empty() && field.front() >= '0' && field.front() <= '9';
    };
    return std::none_of(fields_.all.begin(), fields_.all.end(), is_number) &&
           fields_.known_names() >= 2;
  }

  /// Titles and comments may stand above it. The separator is the one that makes it a header.
  void find_header() {
    constexpr std::uint32_t most_lines_above = 50;
    while (const auto line = file_.next_line()) {
      joined_ = *line;
      for (const char separator : {',', ';', '\t', '|'}) {
        separator_ = separator;
        if (!fields_.split(joined_, separator)) join_until_quote_closes();
        if (fields_.known_names() < 2) continue;
        record_.decimal_comma = separator == ';';
        return take_header();
      }
      if (file_.origin().line > most_lines_above) break;
    }
    throw InputError({{file_.path().string(), 1},
                      "",
                      "no header names the columns, and JSON would begin with {",
                      "begin with rank,communicator,sequence,start,end for collectives, or with "
                      "source,destination,duration for transfers"});
  }

  void take_header() {
    record_.clear();
    columns_.clear();
    std::vector<std::string> others;
    for (const std::string_view name : fields_.all) {
      const std::optional<Column> column = Column::named(name);
      if (column) {
        record_.declare(*column);
      } else {
        others.emplace_back(name);
      }
      columns_.push_back(column);
      if (!name.empty()) named_ = columns_.size();
    }
    if (const auto size = record_.adopt_size(others)) {
      const auto place = std::find(fields_.all.begin(), fields_.all.end(), others[*size]);
      columns_[static_cast<std::size_t>(place - fields_.all.begin())] = Column{Field::bytes};
    }
    record_.check_columns(others, false);
  }

  bool next_row() {
    std::optional<std::string_view> line = file_.next_line();
    while (line && line->starts_with("# ")) line = file_.next_line();
    if (!line || fields_.split(*line, separator_)) return line.has_value();
    joined_ = *line;
    join_until_quote_closes();
    return true;
  }

  void join_until_quote_closes() {
    constexpr int most_lines = 100;
    const Origin opened = file_.origin();
    for (int lines = 0; lines < most_lines; ++lines) {
      const std::optional<std::string_view> line = file_.next_line();
      if (!line) break;
      joined_.append("\n").append(*line);
      if (fields_.split(joined_, separator_)) return;
    }
    throw InputError({opened, "", "a quote is never closed", "close it, or double it"});
  }

  /// A short row is refused: one that was cut off would pass for a hang.
  void fill_record() {
    std::vector<std::string_view>& fields = fields_.all;
    while (fields.size() > named_ && fields.back().empty()) fields.pop_back();
    if (fields.size() < named_ || fields.size() > columns_.size()) {
      throw file_.error(
          "",
          fmt::format("the row has {}, and the header {}",
                      counted(fields.size(), "field", "fields"), named_),
          fields.size() < named_
              ? "keep the separators of empty fields, or remove a row that was cut off"
              : "quote a field that holds the separator, and use decimal points");
    }
    for (std::size_t i = 0; i < named_; ++i) {
      if (columns_[i]) record_.set(columns_[i]->field, fields[i]);
    }
  }

  TextFile& file_;
  Record record_;
  Fields fields_;
  std::string joined_;
  char separator_ = ',';
  std::vector<std::optional<Column>> columns_;
  std::size_t named_ = 0;  // columns up to the last that has a name
};

}  // namespace

void read_csv(TextFile& file, Collection& collection) { CsvReader(file).read(collection); }

}  // namespace faultline::diagnosis
