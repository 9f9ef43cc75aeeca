#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "diagnosis/record.hpp"
#include "faultline/core/json_text.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

nlohmann::json parse_line(const TextFile& file, std::string_view line) {
  const char* remedy = "write one whole object on each line, in UTF-8, with null for no value";
  if (trimmed(line).starts_with('[')) throw file.error("", "this is a JSON array", remedy);
  try {
    const bool is_plain = line.find_first_of("NI") == std::string_view::npos;
    nlohmann::json object =
        is_plain ? nlohmann::json::parse(line)
                 : nlohmann::json::parse(replace_non_finite(line, NonFinite::as_null));
    if (object.is_object()) return object;
  } catch (const nlohmann::json::parse_error& error) {
    throw file.error("", fmt::format("the JSON is broken at column {}", error.byte), remedy);
  } catch (const nlohmann::json::out_of_range&) {
    throw file.error("", "a number is too large", "give times in seconds");
  }
  throw file.error("", "the line is not a JSON object", remedy);
}

/// An unfinished record may leave out its end or duration. A record that has it under another name
/// would look like a hang, so this class watches the records of one kind for signs of that.
class MissingEnds {
 public:
  MissingEnds(const TextFile& file, Field end) : file_(file), end_(end) {}

  void take(const Record& record, const nlohmann::json& object,
            const std::vector<std::string>& others) {
    given_ = given_ || record.declares(end_);
    if (record.declares(end_)) return;
    for (const std::string& name : others) {
      if (object[name].is_number() && means_end(name)) throw missing(file_.origin(), name);
    }
    if (given_ || suspicion_ || !record.text(Field::observed).empty()) return;
    const bool is_collective = end_ == Field::end;
    const bool repeats =
        !waits_
             .emplace(record.text(is_collective ? Field::rank : Field::source),
                      record.text(is_collective ? Field::communicator : Field::destination))
             .second;
    const auto other = std::find_if(others.begin(), others.end(),
                                    [&](auto& name) { return !object[name].is_null(); });
    if (repeats || other != others.end() ||
        record.declares(is_collective ? Field::duration : Field::end)) {
      suspicion_ = file_.origin();
    }
  }

  void finish() const {
    if (!given_ && suspicion_) throw missing(*suspicion_, "");
  }

 private:
  static bool means_end(const std::string& name) {
    constexpr std::array words{"stop", "finish", "exit", "left", "leave", "complet", "done"};
    return std::any_of(words.begin(), words.end(),
                       [lower = lowercase(name)](auto word) { return lower.starts_with(word); });
  }

  [[nodiscard]] InputError missing(const Origin& origin, const std::string& meant) const {
    return InputError({origin, end_ == Field::end ? "end" : "duration",
                       meant.empty() ? "no record of the file has it" : "it is missing",
                       meant.empty() ? "give it under this name, as null if it has not finished"
                                     : "rename " + in_quotes(meant) + " if that is it"});
  }

  const TextFile& file_;
  Field end_;
  bool given_ = false;
  std::optional<Origin> suspicion_;
  std::set<std::pair<std::string, std::string>> waits_;
};

}  // namespace

void read_json_lines(TextFile& file, TelemetryBuilder& builder) {
  Record record(file);
  std::array<std::string, field_count> texts;
  std::vector<std::string> others;
  MissingEnds ends(file, Field::end);
  MissingEnds durations(file, Field::duration);
  const auto set = [&](Field field, const nlohmann::json& value) {
    if (value.is_null() || value.is_structured()) return;
    std::string& text = texts.at(static_cast<std::size_t>(field));
    text = value.is_string() ? value.get<std::string>() : value.dump();
    record.set(field, trimmed(text));
  };
  while (const auto line = file.next_line()) {
    if (trimmed(*line).empty()) continue;
    const nlohmann::json object = parse_line(file, *line);
    record.clear();
    others.clear();
    for (const auto& item : object.items()) {
      const std::optional<Column> column = Column::named(item.key());
      if (!column) {
        others.push_back(item.key());
        continue;
      }
      const nlohmann::json& value = item.value();
      if (value.is_structured()) {
        throw file.error(item.key(), "it is a list or an object", "give a number or a string");
      }
      record.declare(*column);
      set(column->field, value);
    }
    if (const auto size = record.adopt_size(others)) {
      set(Field::bytes, object[others[*size]]);
      others.erase(others.begin() + static_cast<std::ptrdiff_t>(*size));
    }
    record.check_columns(others, /*open_ended=*/true);
    (record.is_transfer() ? durations : ends).take(record, object, others);
    record.add_to(builder);
  }
  ends.finish();
  durations.finish();
}

}  // namespace faultline::diagnosis
