// The Standard Workload Format of the Parallel Workloads Archive: a job on each line, as 18 numbers
// of which -1 means unknown.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/csv_reader.hpp"
#include "faultline/core/parse_number.hpp"
#include "faultline/core/text.hpp"
#include "scenario/traces/recorded.hpp"

namespace faultline::traces {
namespace {

/// The fields that are used, numbered from 1 as in the format's definition.
enum class SwfField : std::size_t {
  job_number = 1,
  submit_time = 2,
  run_time = 4,
  processors = 5,
  requested_processors = 8,
  requested_time = 9,
  status = 11,
  group = 13,
};

constexpr std::size_t swf_fields = 18;
constexpr std::size_t fewest_swf_fields = 5;

class SwfReader {
 public:
  SwfReader(TextFile& file, TraceLog& log)
      : file_(file), log_(log), rows_(file, {.separator = ' ', .comment = ";"}) {}

  void read() {
    std::size_t expected = 0;
    while (rows_.next_row()) {
      const CsvReader::Fields fields = rows_.fields();
      if (fields[0].starts_with(';') || fields[0].starts_with('#')) continue;
      if (expected == 0) expected = std::clamp(fields.size(), fewest_swf_fields, swf_fields);
      if (fields.size() < expected) {
        throw file_.error(
            "", fmt::format("the row has {} of {} fields", fields.size(), expected),
            "complete or remove it; write -1 for what is unknown, and ; before a comment");
      }
      read_job();
    }
  }

 private:
  [[nodiscard]] double number(SwfField field, double most = longest_seconds) const {
    const auto index = static_cast<std::size_t>(field);
    if (index > rows_.fields().size()) return -1;
    const std::string_view text = rows_.fields()[index - 1];
    const std::optional<double> value = parse_number<double>(text);
    if (value && std::abs(*value) <= most) return *value;
    throw file_.error("",
                      fmt::format("field {} is {}, which is not a number up to {:g}", index,
                                  in_quotes(text), most),
                      "correct the row, or write -1 if it is unknown");
  }

  /// A job that was swapped out has a line for each part, usually after one for the whole.
  bool continues_job(double status, double work) {
    const bool is_part = status >= 2 && status <= 4;
    const double job_number = number(SwfField::job_number, 1e18);
    if (!is_part || job_number != last_job_number_) {
      last_job_number_ = job_number;
      adds_parts_ = is_part;
      jobs_before_ = log_.jobs.size();
      return false;
    }
    if (adds_parts_ && log_.jobs.size() > jobs_before_)
      log_.jobs.back().work += std::max(0.0, work);
    return true;
  }

  void read_job() {
    constexpr double cancelled = 5;
    const double submit = number(SwfField::submit_time);
    const double work = number(SwfField::run_time);
    const double status = number(SwfField::status);
    const double held = number(SwfField::processors, largest_count);
    const double processors =
        held > 0 ? held : number(SwfField::requested_processors, largest_count);
    const double limit = std::max(0.0, number(SwfField::requested_time));
    const std::uint32_t line = file_.origin().line;
    if (continues_job(status, work)) return;
    if (status == cancelled && work <= 0 && held <= 0) return log_.skip(Skip::never_started, line);
    if (work < 0) return log_.skip(Skip::no_run_time, line);
    if (submit < 0) return log_.skip(Skip::no_submit_time, line);
    if (processors <= 0) return log_.skip(Skip::no_size, line);
    const double group = number(SwfField::group);
    log_.add({.submit = submit,
              .work = work,
              .limit = limit,
              .processors = static_cast<std::uint32_t>(std::ceil(processors))},
             group < 0 ? "" : std::to_string(std::llround(group)));
  }

  TextFile& file_;
  TraceLog& log_;
  CsvReader rows_;
  std::optional<double> last_job_number_;
  std::size_t jobs_before_ = 0;
  bool adds_parts_ = false;
};

}  // namespace

bool is_swf(std::string_view text) {
  std::string_view line;
  while (!text.empty() && (line.empty() || line.front() == ';' || line.front() == '#')) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    line = trimmed(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  for (std::size_t field = 0; field < fewest_swf_fields; ++field) {
    const std::size_t end = std::min(line.find_first_of(" \t"), line.size());
    if (!parse_number<double>(line.substr(0, end))) return false;
    line = trimmed(line.substr(end));
  }
  return true;
}

void read_swf(TextFile& file, TraceLog& log) { SwfReader(file, log).read(); }

}  // namespace faultline::traces
