#include "scenario/dates.hpp"

#include "scenario/checker.hpp"
#include "scenario/keys.hpp"

namespace faultline {
namespace {

/// Counts the time from `job.start` to the date of a key, or reports why it cannot.
class TimeFromStart {
 public:
  TimeFromStart(const Scenario& scenario, Problems& problems)
      : start_(scenario.job.start), checker_(scenario, problems) {}

  std::optional<Duration> to(const std::string& key, const Date& date) {
    if (checker_.invalid("job.start")) return std::nullopt;
    if (!start_) {
      return refuse(key, "is a date, but nothing says when the job starts",
                    "add job.start, as in start = 2027-01-04, or give a duration");
    }
    if (date.offset && !start_->offset) {
      return refuse(key, "has an offset from UTC, but job.start has none",
                    "give job.start a time and an offset too, or remove this one");
    }
    const Duration time = start_->until(date);
    if (time.count() < 0) {
      return refuse(key, "is before job.start, " + iso_text(*start_), "correct one of the two");
    }
    if (time.count() > limits::longest_hours) {
      return refuse(key, "is past the limits of a duration from job.start", "check the year");
    }
    return time;
  }

  /// The time from `begins` to a date that ends a period. A day without a time counts in full.
  std::optional<Duration> to_end(const std::string& key, const Date& date, Duration begins = {}) {
    const std::optional<Duration> time = to(key, date.end());
    if (!time) return std::nullopt;
    if (*time <= begins) return refuse(key, "leaves no time after the start", "give a later date");
    return *time - begins;
  }

  std::nullopt_t refuse(const std::string& key, std::string what, std::string remedy) {
    checker_.report(key, std::move(what), std::move(remedy));
    return std::nullopt;
  }

 private:
  std::optional<Date> start_;
  Checker checker_;
};

void derive_elapsed(Scenario& scenario, TimeFromStart& time) {
  if (!scenario.today || !scenario.today->date) return;
  if (scenario.origins.contains("today.elapsed")) {
    time.refuse("today.date", "today.elapsed says the same", "keep one of the two");
  } else if (const auto elapsed = time.to("today.date", *scenario.today->date)) {
    scenario.today->elapsed = *elapsed;
    scenario.derived.insert("today.elapsed");
  }
}

void derive_deadline(JobGroupSpec& group, Duration today, TimeFromStart& time) {
  if (!group.deadline_date) return;
  const std::string key = group.key() + ".deadline";
  if (group.every || group.trace) {
    time.refuse(key, "one date cannot hold for jobs that keep arriving",
                "give the time from each job's submission");
  } else {
    group.deadline =
        time.to_end(key, *group.deadline_date, today + group.submit.value_or(Duration{}));
  }
}

}  // namespace

bool types::CalendarDate::is_meant_by(const Node& node) {
  const auto* text = std::get_if<std::string>(&node.value);
  return text != nullptr ? looks_like_date(*text) : std::holds_alternative<Node::Date>(node.value);
}

Date types::CalendarDate::read(const Node& node) {
  const auto* text = std::get_if<std::string>(&node.value);
  return parse_date(text != nullptr ? *text : node.shown());
}

Key time_or_date_key(std::string name, std::optional<Duration>& time, std::optional<Date>& date,
                     std::string help) {
  Key declared = key(std::move(name), time, positive_time, std::move(help));
  declared.type += ", or a date";
  declared.read = [&date, read_time = declared.read](const Node& node) {
    if (types::CalendarDate::is_meant_by(node)) {
      date = types::CalendarDate::read(node);
    } else {
      read_time(node);
    }
  };
  declared.write = [&date, write_time = declared.write] {
    return date ? types::CalendarDate::write(*date) : write_time();
  };
  return declared;
}

void derive_times_from_dates(Scenario& scenario, Problems& problems) {
  TimeFromStart time(scenario, problems);
  JobSpec& job = scenario.job;
  if (job.deadline_date) job.deadline = time.to_end("job.deadline", *job.deadline_date);
  if (std::optional<CostSpec>& cost = scenario.cost; cost && cost->reservation_ends) {
    cost->reservation = time.to_end("cost.reservation", *cost->reservation_ends);
  }
  derive_elapsed(scenario, time);
  const Duration today = scenario.today ? scenario.today->elapsed : Duration{};
  for (JobGroupSpec& group : scenario.jobs) derive_deadline(group, today, time);
  if (job.start && (scenario.repair.hours || scenario.is_shared()) && !scenario.repair.time_zero) {
    scenario.repair.time_zero = job.start->after(today).since_monday().count();
    scenario.derived.insert("repair.time_zero");
  }
}

}  // namespace faultline
