// A service's demand from a CSV file. A row is a rate, a count, or one request.

#include "scenario/traces/demand.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "faultline/core/csv_reader.hpp"
#include "faultline/core/date.hpp"
#include "faultline/core/parse_number.hpp"
#include "faultline/core/text.hpp"
#include "scenario/checker.hpp"
#include "scenario/keys.hpp"
#include "scenario/traces/cells.hpp"

namespace faultline {
namespace {

/// Only letters tell the names of columns apart, so "Requests / s" is "requestss".
std::string letters_in_heading(std::string_view name) {
  std::string letters = lowercase(name);
  std::erase_if(letters, [](char symbol) { return symbol < 'a' || symbol > 'z'; });
  return letters;
}

/// What a column's name says of the unit of its plain numbers, in seconds. It is 0 if nothing.
struct NamedUnit {
  std::string_view letters;
  double seconds;
};

constexpr std::array<NamedUnit, 25> time_columns{{
    {"timestamp", 0},      {"datetime", 0},  {"time", 0},     {"date", 0},
    {"start", 0},          {"starttime", 0}, {"arrival", 0},  {"arrivaltime", 0},
    {"arrivedat", 0},      {"ts", 0},        {"t", 0},        {"timeutc", 0},
    {"hour", 3600},        {"hours", 3600},  {"timeh", 3600}, {"minute", 60},
    {"minutes", 60},       {"second", 1},    {"seconds", 1},  {"times", 1},
    {"timestampms", 1e-3}, {"timems", 1e-3}, {"ms", 1e-3},    {"milliseconds", 1e-3},
    {"arrivalms", 1e-3},
}};

/// The unit is the time in which a row's requests come. For a count that is up to the next row.
constexpr std::array<NamedUnit, 19> value_columns{{
    {"rate", 1},
    {"rps", 1},
    {"qps", 1},
    {"demand", 1},
    {"requestrate", 1},
    {"requestspersecond", 1},
    {"requestspersec", 1},
    {"requestspers", 1},
    {"requestss", 1},
    {"reqs", 1},
    {"rpm", 60},
    {"requestsperminute", 60},
    {"requestspermin", 60},
    {"requestsperhour", 3600},
    {"count", 0},
    {"requestcount", 0},
    {"numrequests", 0},
    {"totalrequests", 0},
    {"arrivals", 0},
}};

struct DemandColumn {
  std::size_t index;
  double seconds;
};

std::optional<DemandColumn> column_among(CsvReader::Fields header,
                                         std::span<const NamedUnit> known) {
  for (const NamedUnit& name : known) {
    const auto found = std::ranges::find(header, name.letters, letters_in_heading);
    if (found != header.end()) {
      return DemandColumn{static_cast<std::size_t>(found - header.begin()), name.seconds};
    }
  }
  return std::nullopt;
}

class DemandReader {
 public:
  DemandReader(const std::filesystem::path& path, bool day_is_first)
      : file_(path, TextFile::Gzip::unpack), csv_(file_), day_is_first_(day_is_first) {}

  /// Whether it has met a date whose meaning may depend on `day_is_first`.
  [[nodiscard]] bool has_typed_dates() const { return has_typed_dates_; }

  void read(std::optional<Duration> step, DemandSpec& demand) {
    read_header();
    while (csv_.next_row()) read_row();
    put_in_order();
    std::vector<double> rates;
    std::vector<double> lengths;
    value_ ? list_rows(rates, lengths) : check_single_requests();
    if (step || !value_) average_over(step.value_or(std::chrono::minutes(1)), rates, lengths);
    if (std::ranges::min(lengths) == std::ranges::max(lengths)) lengths.resize(1);
    if (rates.size() + lengths.size() > limits::demand_steps) refuse_as_too_fine();
    // Six digits are enough, and keep the resolved scenario small.
    for (double& rate : rates) rate = parse_number<double>(fmt::format("{:.6g}", rate)).value();
    demand.rates = std::move(rates);
    demand.seconds = std::move(lengths);
  }

 private:
  struct Row {
    double time;  // in seconds, once the rows are in order
    float value;
    std::uint32_t line;
  };

  [[nodiscard]] InputError error_of_file(std::string what, std::string remedy) const {
    return InputError({{file_.path().string()}, "", std::move(what), std::move(remedy)});
  }

  [[noreturn]] void refuse_as_too_fine() const {
    throw error_of_file(
        fmt::format("has more steps than the limit of {}, or half as many of unequal length",
                    with_commas(limits::demand_steps)),
        R"(average it, as with step = "5 min" beside the trace)");
  }

  void read_header() {
    // A line above the header may give the date of the export.
    const auto is_header = [&](CsvReader::Fields cells) {
      time_ = column_among(cells, time_columns);
      return time_ && cells[time_->index].find_first_of("0123456789") == std::string_view::npos &&
             std::ranges::none_of(cells,
                                  [](auto text) { return traces::date_of_cell(text).has_value(); });
    };
    if (!csv_.find_header(is_header)) {
      throw error_of_file("has no header with a column of times",
                          "begin it with a line such as time,rate or timestamp,count");
    }
    header_.assign(csv_.fields().begin(), csv_.fields().end());
    value_ = column_among(csv_.fields(), value_columns);
    const auto date = std::ranges::find(header_, "date", letters_in_heading);
    const auto date_index = static_cast<std::size_t>(date - header_.begin());
    if (date != header_.end() && date_index != time_->index) date_ = date_index;
    if (const auto hour = std::ranges::find(header_, "hour", letters_in_heading);
        date_index == time_->index && hour != header_.end()) {
      date_ = date_index;
      time_ = DemandColumn{static_cast<std::size_t>(hour - header_.begin()), 3600};
    }
    for (const std::string& name : header_) {
      const std::string letters = letters_in_heading(name);
      if (value_ || (letters != "requests" && letters != "value" && letters != "load")) continue;
      throw file_.error(name, "may be requests a second, or all requests up to the next row",
                        "name the column rate or count");
    }
  }

  [[nodiscard]] std::string_view cell(std::size_t index) const {
    return index < csv_.fields().size() ? csv_.fields()[index] : "";
  }

  [[nodiscard]] std::optional<double> number_in(std::size_t index) const {
    const bool has_decimal_comma = csv_.separator() != ',';
    if (const auto number = traces::number_of_cell(cell(index), has_decimal_comma)) return number;
    return traces::number_of_cell(traces::without_thousands_marks(cell(index)),
                                  has_decimal_comma || cell(index).find('.') < cell(index).size());
  }

  double time_in(std::size_t index) {
    const std::string_view text = cell(index);
    if (const auto date = traces::date_of_cell(text)) return *date;
    if (looks_like_date(text)) {
      has_typed_dates_ = true;
      if (const auto date = traces::typed_date_of_cell(text, day_is_first_)) return *date;
    } else if (const auto number = number_in(index); number && index == time_->index) {
      has_plain_times_ = time_->seconds == 0;
      return *number * (has_plain_times_ ? 1 : time_->seconds);
    }
    const bool lacks_seconds = std::ranges::count(text, ':') == 1;
    if (const auto span =
            traces::span_of_cell(std::string(text) + (lacks_seconds ? ":00" : ""), false)) {
      return *span;
    }
    throw file_.error(
        header_[index], in_quotes(text) + " is not a time",
        "write it as in 2026-03-01 09:30 with the year first, as 09:30, or as a number");
  }

  void read_row() {
    if (std::ranges::equal(csv_.fields(), header_)) return;
    Row row{.time = time_in(time_->index), .value = 1, .line = file_.origin().line};
    if (date_ && row.time <= seconds_per_day) row.time += time_in(*date_);
    if (value_) {
      const std::optional<double> value = number_in(value_->index);
      if (!value || *value < 0 || *value > 1e15 || csv_.fields().size() > header_.size()) {
        throw file_.error(header_[value_->index],
                          value && csv_.fields().size() > header_.size()
                              ? "the row has more cells than the header"
                              : in_quotes(cell(value_->index)) + " is not a number of requests",
                          "write 0 or more in plain digits, or remove the row");
      }
      row.value = static_cast<float>(*value);
    }
    rows_.push_back(row);
  }

  /// Plain numbers with no unit are seconds. The size of a Unix time shows if it has a finer one.
  void put_in_order() {
    std::ranges::stable_sort(rows_, {}, &Row::time);
    if (rows_.size() < 2 || rows_.front().time == rows_.back().time) {
      throw error_of_file("has fewer than two times", "give a constant demand as a number");
    }
    const double first = rows_.front().time;
    double unit = 1;
    const double middle = rows_[rows_.size() / 2].time;
    while (has_plain_times_ && middle * unit > 1e11) unit *= 1e-3;
    for (Row& row : rows_) row.time = std::round((row.time - first) * unit * 1e3) / 1e3;
    if (has_plain_times_ && middle < 1e9) check_unit_of_times();
    check_for_stray_time();
    if (!(span() <= 100 * hours_per_year * seconds_per_hour)) {
      throw error_of_file("its times span more than the limit of 100 years",
                          "check their unit, and the name of their column");
    }
  }

  /// Times that count from the trace's start do not show their unit.
  void check_unit_of_times() const {
    constexpr double shortest_plausible_step = 10;
    if (value_ && span() < shortest_plausible_step * static_cast<double>(rows_.size() - 1)) {
      throw error_of_file("its times may be seconds, minutes or hours",
                          "name their column seconds, minutes or hours");
    }
    const double grid = value_ ? 1000 : 1;
    const auto is_on_grid = [&](const Row& row) { return std::fmod(row.time, grid) == 0; };
    if (std::ranges::all_of(rows_, is_on_grid)) {
      throw error_of_file("its times may be seconds or milliseconds",
                          "name their column seconds or milliseconds");
    }
  }

  /// A first or last row with a wrong date would stand for nearly all of the trace.
  void check_for_stray_time() const {
    if (rows_.size() < 4) return;
    for (const std::size_t later : {std::size_t{1}, rows_.size() - 1}) {
      const double gap = rows_[later].time - rows_[later - 1].time;
      if (gap < 30 * seconds_per_day || gap < 10 * (span() - gap)) continue;
      throw InputError(
          {{file_.path().string(), rows_[later == 1 ? 0 : later].line},
           header_[time_->index],
           fmt::format("this time is {:.0f} days away from all others", gap / seconds_per_day),
           "correct it, or remove the row"});
    }
  }

  [[nodiscard]] double span() const { return rows_.back().time; }

  /// A row holds until the next, and the last for as long as the one before it.
  void list_rows(std::vector<double>& rates, std::vector<double>& lengths) const {
    for (std::size_t i = 1; i < rows_.size(); ++i) {
      lengths.push_back(std::round((rows_[i].time - rows_[i - 1].time) * 1e3) / 1e3);
      if (lengths.back() > 0) continue;
      throw InputError(
          {{file_.path().string(), rows_[i].line},
           header_[time_->index],
           fmt::format("line {} has the same time", rows_[i - 1].line),
           "give each row its whole date and time, in UTC, or add up the rows of one time"});
    }
    lengths.push_back(lengths.back());
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      rates.push_back(rows_[i].value / (value_->seconds > 0 ? value_->seconds : lengths[i]));
    }
  }

  /// Rows at fixed steps are a series whose column of values has a name that we do not know.
  void check_single_requests() const {
    const double step = rows_[1].time;
    std::size_t on_step = 0;
    for (std::size_t i = 1; i < rows_.size(); ++i) {
      on_step += std::abs(rows_[i].time - rows_[i - 1].time - step) < 1e-4 ? 1U : 0U;
    }
    if ((header_.size() == 1 && step < 60) || step == 0 || 2 * on_step < rows_.size()) return;
    throw error_of_file("has rows at regular times, but no column of requests",
                        "name that column rate, for requests a second, or count");
  }

  /// Replaces the steps, or else the single requests, by equal steps of about this length.
  void average_over(Duration step, std::vector<double>& rates, std::vector<double>& lengths) const {
    const double whole = span() + (value_ ? lengths.back() : 0);
    const double count = std::max(1.0, std::round(whole / (3600 * step.count())));
    if (count > limits::demand_steps) refuse_as_too_fine();
    const double length = std::max(whole / count, 1e-3);
    std::vector<double> means(static_cast<std::size_t>(count));
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      double from = rows_[i].time;
      auto bin = std::min(static_cast<std::size_t>(from / length), means.size() - 1);
      if (!value_) means[bin] += 1 / length;
      for (; value_ && bin < means.size() && from < rows_[i].time + lengths[i]; ++bin) {
        const double to =
            std::min(rows_[i].time + lengths[i], static_cast<double>(bin + 1) * length);
        means[bin] += rates[i] * std::max(0.0, to - std::exchange(from, to)) / length;
      }
    }
    rates = std::move(means);
    lengths = {length};
  }

  TextFile file_;
  CsvReader csv_;
  std::vector<std::string> header_;
  std::optional<DemandColumn> time_;
  std::optional<std::size_t> date_;    // where the time is only that of the day
  std::optional<DemandColumn> value_;  // none if each row is one request
  bool day_is_first_;
  bool has_typed_dates_ = false;
  bool has_plain_times_ = false;
  std::vector<Row> rows_;
};

/// Whether the day or the month comes first shows only in the whole column, so both are tried.
void read_demand(const std::filesystem::path& path, std::optional<Duration> step,
                 DemandSpec& demand) {
  DemandReader day_first(path, true);
  try {
    day_first.read(step, demand);
  } catch (const InputError& error) {
    if (!day_first.has_typed_dates()) throw;
    try {
      return DemandReader(path, false).read(step, demand);
    } catch (const InputError& other) {
      // The order that got further is the file's. An error of the whole file has line 0.
      const auto line_of = [](const InputError& of) {
        return of.problems().front().origin.line - 1U;
      };
      if (line_of(other) > line_of(error)) throw;
      throw InputError(error.problems());
    }
  }
  if (!day_first.has_typed_dates()) return;
  DemandSpec other = demand;
  try {
    DemandReader(path, false).read(step, other);
  } catch (const InputError&) {
    return;
  }
  if (other.rates == demand.rates && other.seconds == demand.seconds) return;
  throw InputError({{path.string()},
                    "",
                    "its dates may have the day or the month first",
                    "write them as in 2026-03-01 09:30"});
}

void load_demand_of(const Node& table, const std::string& key, DemandSpec& demand) {
  const Node& name = *table.find("trace");
  const auto read = [&](const Node& node, auto convert) {
    try {
      return convert(node);
    } catch (const BadValue& bad) {
      throw InputError(bad.at(node.origin, dotted(key, node.name)));
    }
  };
  const std::filesystem::path path = read(name, types::path_in);
  std::optional<Duration> step;
  if (const Node* given = table.find("step")) {
    step = read(*given, [](const Node& node) { return positive_time.read(node); });
  }
  std::error_code ignored;
  if (demand.rates) {
    throw InputError(
        {name.origin, key + ".trace", "trace and rates contradict each other", "keep one of them"});
  }
  if (!std::filesystem::exists(path, ignored)) {
    throw InputError({name.origin, key + ".trace", "there is no file " + in_quotes(path.string()),
                      "check the path, which is relative to the file that gives it"});
  }
  try {
    read_demand(path, step, demand);
  } catch (const InputError& error) {
    Problem problem = error.problems().front();
    if (!problem.key.empty()) problem.what = fmt::format("under {}, {}", problem.key, problem.what);
    problem.key = key + ".trace";
    throw InputError(std::move(problem));
  }
}

}  // namespace

void add_demand_files(const Node& document, std::vector<std::filesystem::path>& files) {
  const Node* services = document.find("services");
  if (services == nullptr) return;
  for (const Node& service : services->children) {
    const Node* name = service.find_path({"demand", "trace"});
    if (name != nullptr && std::holds_alternative<std::string>(name->value)) {
      files.push_back(types::path_in(*name));
    }
  }
}

void load_demand(const Node& document, Scenario& scenario, Problems& problems) {
  for (ServiceSpec& service : scenario.services) {
    const Node* table = document.find_path({"services", service.name, "demand"});
    if (table == nullptr || !table->is_table() || table->find("trace") == nullptr) continue;
    collect(problems, [&] {
      load_demand_of(*table, service.key() + ".demand", std::get<DemandSpec>(service.demand));
    });
  }
}

}  // namespace faultline
