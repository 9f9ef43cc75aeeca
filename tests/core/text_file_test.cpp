#include "faultline/core/text_file.hpp"

#include "faultline/core/csv_reader.hpp"
#include "faultline/core/text.hpp"
#include "support/catch.hpp"
#include "support/dice.hpp"
#include "support/scratch.hpp"

namespace faultline::test {
namespace {

using Row = std::vector<std::string>;

std::vector<Row> rows_in(const std::string& text, CsvDialect dialect) {
  const Scratch folder;
  TextFile file(folder.write("rows", text));
  CsvReader reader(file, dialect);
  std::vector<Row> rows;
  while (reader.next_row()) rows.emplace_back(reader.fields().begin(), reader.fields().end());
  return rows;
}

TEST_CASE("a marked file reads as UTF-8 wherever a chunk splits a character", "[core]") {
  const std::u16string wide = u"\ufeff\r\nn\u00e9\u20ac\U0001f525\r\n\U0001f525\U0001f525";
  std::string little;
  std::string big;
  for (const char16_t unit : wide) {
    little += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
    big += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  }
  const std::string narrow = "\ufeff\r\nn\u00e9\u20ac\U0001f525\r\n\U0001f525\U0001f525";
  const Scratch folder;
  for (const std::string& bytes : {little, big, narrow}) {
    for (std::size_t chunk_bytes = 5; chunk_bytes <= bytes.size() + 1; ++chunk_bytes) {
      CAPTURE(printable(bytes), chunk_bytes);
      TextFile file(folder.write("text", bytes), chunk_bytes);
      Row lines;
      while (const auto line = file.next_line()) lines.emplace_back(*line);
      CHECK(lines == Row{"", "n\u00e9\u20ac\U0001f525", "\U0001f525\U0001f525"});
    }
  }
}

TEST_CASE("invalid UTF-8 is recognised and escaped", "[core]") {
  CHECK(is_utf8("\u00e9\u20ac\U0001f525"));
  for (const char* text : {"\xe9", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "a\xe2\x82"}) {
    CHECK_FALSE(is_utf8(text));
  }
  CHECK(printable("\u00e9\xe2\x82z\xc2\x9b") == "\u00e9\\xe2\\x82z\\u009b");
}

TEST_CASE("quoted fields come back as they were written", "[core]") {
  Dice dice({1, 0}, Purpose("csv"));
  std::vector<Row> rows(200, Row(3));
  std::string text;
  for (Row& row : rows) {
    for (std::string& field : row) {
      field = "a";
      while (dice.chance(0.7)) field += "\",; \n#b"[dice.whole(0, 6)];
      field += 'z';
      text += '"';
      for (const char letter : field) text.append(letter == '"' ? 2 : 1, letter);
      text += &field == &row.back() ? "\"\r\n" : "\", ";
    }
  }
  CHECK(rows_in(text, {}) == rows);
}

TEST_CASE("columns may be aligned with blanks, or hold quotes as text", "[core]") {
  CHECK(rows_in("; Version: 2.2\n\n   1  0\t-1 \r\n2 5 7", {.separator = ' ', .comment = ";"}) ==
        std::vector<Row>{{"1", "0", "-1"}, {"2", "5", "7"}});
  CHECK(rows_in("7|\"a b||\n", {.separator = '|', .quoting = false}) ==
        std::vector<Row>{{"7", "\"a b", "", ""}});
}

}  // namespace
}  // namespace faultline::test
