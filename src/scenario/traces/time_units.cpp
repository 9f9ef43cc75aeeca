// Tells the unit of times that are plain numbers, where neither the column's name nor the user
// does.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/arithmetic.hpp"
#include "faultline/core/text.hpp"
#include "scenario/traces/columns.hpp"

namespace faultline::traces {
namespace {

constexpr double seconds_per_year = 3600 * hours_per_year;

struct ClockUnit {
  const char* name;
  double per_second;
};

constexpr std::array<ClockUnit, 4> clock_units{
    {{"seconds", 1}, {"milliseconds", 1e3}, {"microseconds", 1e6}, {"nanoseconds", 1e9}}};

BadValue unknown_unit(const Column& column, const char* key, const std::string& why) {
  return {fmt::format("the unit of {} is not known, {}", in_quotes(column.name), why),
          fmt::format(R"(state it, as in units = {{ {} = "s" }}, with {})", key,
                      listed(time_unit_names()))};
}

std::string seconds_text(double seconds) { return hours_text(seconds / 3600); }

/// The times of submission as they were written, and what they would mean in each unit.
class Submissions {
 public:
  explicit Submissions(const std::vector<LoggedJob>& jobs) : jobs_(jobs) {
    for (const LoggedJob& job : jobs) {
      first_ = std::min(first_, job.submit);
      last_ = std::max(last_, job.submit);
      work_ += job.work;
    }
  }

  [[nodiscard]] double span(const ClockUnit& unit) const {
    return (last_ - first_) / unit.per_second;
  }

  /// Whether all lie between 1979 and 2103, and within the life of one cluster.
  [[nodiscard]] bool are_unix_times(const ClockUnit& unit) const {
    return first_ >= 3e8 * unit.per_second && last_ <= 4.2e9 * unit.per_second &&
           span(unit) < 30 * seconds_per_year;
  }

  /// A spreadsheet writes a date as the days since 1900.
  [[nodiscard]] bool may_be_serial_dates() const {
    return first_ > 30'000 && last_ < 60'000 && last_ - first_ < mean_work() &&
           !are_whole(clock_units[0]);
  }

  [[nodiscard]] bool are_whole(const ClockUnit& unit) const {
    return std::ranges::all_of(
        jobs_, [&](const LoggedJob& job) { return std::fmod(job.submit, unit.per_second) == 0; });
  }

  /// The mean number of jobs that would run at once.
  [[nodiscard]] double overlap(const ClockUnit& unit) const { return work_ / span(unit); }
  [[nodiscard]] double mean_work() const { return work_ / real(jobs_.size()); }

 private:
  const std::vector<LoggedJob>& jobs_;
  double first_ = HUGE_VAL;
  double last_ = 0;
  double work_ = 0;
};

/// For times from the trace's own beginning. They are in seconds unless that would be absurd.
ClockUnit unit_of_offsets(const Submissions& times, const Column& column, bool work_is_known) {
  constexpr double least_overlap = 0.01;
  const ClockUnit& seconds = clock_units[0];
  const double years = times.span(seconds) / seconds_per_year;
  if (years <= 1 || (years <= 30 && times.overlap(seconds) >= least_overlap)) return seconds;
  std::vector<ClockUnit> fitting;
  for (std::size_t index = clock_units.size() - 1; index > 0 && work_is_known; --index) {
    const ClockUnit& unit = clock_units[index];
    if (times.span(unit) > 3 * seconds_per_year || times.overlap(unit) < least_overlap) continue;
    if (times.are_whole(unit)) return unit;
    if (times.span(unit) >= times.mean_work()) fitting.push_back(unit);
  }
  if (fitting.size() == 1) return fitting.front();
  throw unknown_unit(column, "submit",
                     fmt::format("as in seconds the trace would span {:.3g} years", years));
}

/// Returns how many of the column's units make a second.
double clock_rate(const Column& column, const std::optional<Column>& work, TraceLog& log) {
  const Submissions times(log.jobs);
  for (const ClockUnit& unit : clock_units) {
    if (times.are_unix_times(unit)) return unit.per_second;
  }
  if (times.may_be_serial_dates())
    throw unknown_unit(column, "submit", "as these may be a spreadsheet's days");
  if (work && work->has_numbers && work->unit.value_or(1) != 1) {
    throw unknown_unit(column, "submit",
                       fmt::format("as {} is not in seconds", in_quotes(work->name)));
  }
  const ClockUnit unit = unit_of_offsets(times, column, work.has_value());
  constexpr std::size_t enough_to_judge = 20;
  if (unit.per_second != 1 || (log.jobs.size() >= enough_to_judge && times.overlap(unit) < 0.5)) {
    log.note(fmt::format(
        "{} is taken to be in {}, so the submissions span {}; if that is wrong, set units.submit",
        in_quotes(column.name), unit.name, seconds_text(times.span(unit))));
  }
  return unit.per_second;
}

void check_unit_of_limits(const Column& limit, const std::vector<LoggedJob>& jobs) {
  // Slurm keeps limits in minutes. Taken as seconds, they are overrun by far.
  const auto limited =
      std::ranges::count_if(jobs, [](const LoggedJob& job) { return job.limit > 0; });
  const auto overrun = std::ranges::count_if(
      jobs, [](const LoggedJob& job) { return job.limit > 0 && job.work > 3 * job.limit; });
  if (overrun >= 2 && 4 * overrun > limited) {
    throw unknown_unit(limit, "limit",
                       "as in seconds many jobs would have run for several times their limit");
  }
}

}  // namespace

void settle_units(const Columns& columns, TraceLog& log) {
  if (log.jobs.empty()) return;
  const Column& clock =
      columns[Meaning::submit] ? *columns[Meaning::submit] : *columns[Meaning::start];
  const std::optional<Column>& work = columns[Meaning::work];
  const std::optional<Column>& limit = columns[Meaning::limit];
  const double rate = clock.lacks_unit() ? clock_rate(clock, work, log) : 1;
  const bool work_is_by_clock = !work && columns[Meaning::end]->lacks_unit();
  for (LoggedJob& job : log.jobs) {
    job.submit /= rate;
    if (work_is_by_clock) job.work /= rate;
  }

  // A duration with no unit is in seconds, unless the times beside it are not.
  const bool clock_is_in_seconds = !clock.has_numbers || (rate == 1 && clock.unit.value_or(1) == 1);
  const auto as_other = [](const Column& other) {
    return fmt::format("as {} is not in seconds", in_quotes(other.name));
  };
  if (work && work->lacks_unit() && !clock_is_in_seconds)
    throw unknown_unit(*work, "work", as_other(clock));
  if (!limit || !limit->lacks_unit()) return;
  const Column& beside = work ? *work : clock;
  if (work ? work->has_numbers && work->unit.value_or(1) != 1 : !clock_is_in_seconds) {
    throw unknown_unit(*limit, "limit", as_other(beside));
  }
  check_unit_of_limits(*limit, log.jobs);
}

}  // namespace faultline::traces
