#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/record.hpp"
#include "faultline/core/csv_reader.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

bool names_columns(CsvReader::Fields fields) {
  const auto is_known = [](std::string_view name) { return Column::named(name).has_value(); };
  return std::ranges::count_if(fields, is_known) >= 2;
}

/// Files that were concatenated have a header in the middle. The test for digits is the fast one.
bool is_repeated_header(CsvReader::Fields fields) {
  const auto is_number = [](std::string_view field) {
    return !field.empty() && field.front() >= '0' && field.front() <= '9';
  };
  return std::ranges::none_of(fields, is_number) && names_columns(fields);
}

class CsvTelemetryReader {
 public:
  explicit CsvTelemetryReader(TextFile& file) : file_(file), rows_(file), record_(file) {}

  void read(TelemetryBuilder& builder) {
    if (!rows_.find_header(names_columns)) {
      throw InputError({{file_.path().string(), 1},
                        "",
                        "no header names the columns, and JSON would begin with {",
                        "begin with rank,communicator,sequence,start,end for collectives, or with "
                        "source,destination,duration for transfers"});
    }
    record_.decimal_comma = rows_.separator() == ';';
    take_header(rows_.fields());
    while (rows_.next_row()) {
      if (is_repeated_header(rows_.fields())) {
        take_header(rows_.fields());
      } else {
        fill_record(rows_.fields());
        record_.add_to(builder);
      }
    }
  }

 private:
  void take_header(CsvReader::Fields names) {
    record_.clear();
    columns_.clear();
    std::vector<std::string> others;
    for (const std::string_view name : names) {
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
      const auto index = std::ranges::find(names, others[*size]) - names.begin();
      columns_[static_cast<std::size_t>(index)] = Column{Field::bytes};
    }
    record_.check_columns(others, /*open_ended=*/false);
  }

  /// A short row is refused, because a row that was cut off would look like a hang.
  void fill_record(CsvReader::Fields fields) {
    std::size_t count = fields.size();
    while (count > named_ && fields[count - 1].empty()) --count;
    if (count < named_ || count > columns_.size()) {
      throw file_.error(
          "",
          fmt::format("the row has {}, and the header {}", counted(count, "field", "fields"),
                      named_),
          count < named_ ? "keep the separators of empty fields, or remove a row that was cut off"
                         : "quote a field that holds the separator, and use decimal points");
    }
    for (std::size_t i = 0; i < named_; ++i) {
      if (columns_[i]) record_.set(columns_[i]->field, fields[i]);
    }
  }

  TextFile& file_;
  CsvReader rows_;
  Record record_;
  std::vector<std::optional<Column>> columns_;
  std::size_t named_ = 0;  // the number of columns up to the last that has a name
};

}  // namespace

void read_csv(TextFile& file, TelemetryBuilder& builder) { CsvTelemetryReader(file).read(builder); }

}  // namespace faultline::diagnosis
