#include "cli/trace_formats.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

#include "cli/terminal.hpp"
#include "cli/trace_runs.hpp"
#include "faultline/core/text.hpp"
#include "faultline/engine/shared_outcome.hpp"
#include "faultline/measures/measure.hpp"

namespace faultline::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string span_name(const Trace::Span& span) {
  static const std::vector<std::string> names = account_names();
  return span.account == Account::productive ? "computing"
                                             : names[static_cast<std::size_t>(span.account)];
}

/// "gpu 1203" or, where units are only counted, "a gpu".
std::string unit_text(const TraceView& view, const Trace::Failure& failure) {
  const Mode& mode = view.model.cluster.modes[failure.mode];
  const Unit unit = mode.burst ? Unit::node : mode.unit;
  if (unit == Unit::job && view.model.shared) return "a " + owner_noun(view);
  if (unit == Unit::job || unit == Unit::cluster) return "the " + name_of(unit);
  return failure.unit ? fmt::format("{} {}", name_of(unit), *failure.unit) : "a " + name_of(unit);
}

struct Event {
  double time;
  const Trace::Span* span;        // that begins, or
  const Trace::Failure* failure;  // that happens or is repaired, or
  bool repaired;
  const LoggedEvent* note = nullptr;
  const Trace::Run* run = nullptr;  // that starts or ends
  bool ends = false;
};

/// At one instant, runs give their nodes back before others take them.
void add_run_events(const Trace& trace, std::vector<Event>& events) {
  const auto add = [&](const Trace::Run& run, bool ends) {
    events.push_back({ends ? run.end : run.start, nullptr, nullptr, false, nullptr, &run, ends});
  };
  for (const Trace::Run& run : trace.runs) {
    if (run.end > run.start) add(run, true);
  }
  for (const Trace::Run& run : trace.runs) {
    add(run, false);
    if (run.end == run.start) add(run, true);
  }
}

std::vector<Event> events_of(const TraceView& view, bool with_runs) {
  const Trace& trace = view.trace;
  // The lead of a shared cluster can be far longer than what is measured.
  const double since = view.model.shared ? 0 : -HUGE_VAL;
  std::vector<Event> events;
  for (const Trace::Failure& failure : trace.failures) {
    if ((failure.taken_out ? failure.repaired.value_or(0) : failure.time) < since) continue;
    events.push_back({failure.time, nullptr, &failure, false});
    if (failure.repaired) events.push_back({*failure.repaired, nullptr, &failure, true});
  }
  for (const LoggedEvent& note : trace.notes) {
    if (note.time >= since) events.push_back({note.time, nullptr, nullptr, false, &note});
  }
  if (with_runs) add_run_events(trace, events);
  for (const Trace::Span& span : trace.spans) events.push_back({span.start, &span, nullptr, false});
  std::stable_sort(events.begin(), events.end(),
                   [](const Event& a, const Event& b) { return a.time < b.time; });
  return events;
}

std::string note_text(const LoggedEvent& note) {
  return fmt::format(fmt::runtime(text_of(note.what).sentence), note.subject.value_or(0));
}

std::string event_text(const TraceView& view, const Event& event) {
  if (event.note != nullptr) return "note       " + note_text(*event.note);
  if (event.run != nullptr) return (event.ends ? run_end_text : run_start_text)(view, *event.run);
  if (event.span != nullptr) {
    return fmt::format("{:<10} {}for {}", span_name(*event.span),
                       view.model.shared ? "[job], " : "",
                       hours_text(event.span->end - event.span->start));
  }
  constexpr std::array impacts{"in the warm-up",   "outside the job", "interrupts the job",
                               "joins the outage", "is seen coming",  "may slow the job",
                               "corrupts the work"};
  constexpr std::array impacts_when_shared{
      "before time 0",  "outside any {}", "interrupts a {}",     "joins a {}'s outage",
      "is seen coming", "may slow a {}",  "corrupts a {}'s work"};
  const Trace::Failure& failure = *event.failure;
  const std::string what = fmt::format(
      "{} on {}", printable(view.model.cluster.modes[failure.mode].name), unit_text(view, failure));
  if (event.repaired)
    return fmt::format("repaired   {}, after {}", what, hours_text(event.time - failure.time));
  if (failure.impact == Trace::Impact::evicted) return "evicted    " + what;
  const auto impact = static_cast<std::size_t>(failure.impact);
  if (!view.model.shared) return fmt::format("fault      {}, {}", what, impacts.at(impact));
  return fmt::format("fault      {}, {}", what,
                     fmt::format(fmt::runtime(impacts_when_shared.at(impact)), owner_noun(view)));
}

Json event_json(const TraceView& view, const Event& event) {
  const auto mode_name = [&](std::uint32_t mode) { return view.model.cluster.modes[mode].name; };
  if (const LoggedEvent* note = event.note) {
    return {{"time", event.time},
            {"event", text_of(note->what).name},
            {"unit", note->subject ? Json(*note->subject) : Json()}};
  }
  if (const Trace::Span* span = event.span) {
    return {{"time", event.time},
            {"event", span_name(*span)},
            {"duration", span->end - span->start},
            {"mode", span->mode ? Json(mode_name(*span->mode)) : Json()}};
  }
  const Trace::Failure& failure = *event.failure;
  return {{"time", event.time},
          {"event", event.repaired                             ? "repaired"
                    : failure.impact == Trace::Impact::evicted ? "evicted"
                                                               : "fault"},
          {"mode", mode_name(failure.mode)},
          {"unit", failure.unit ? Json(*failure.unit) : Json()},
          {"impact", name_of(failure.impact)}};
}

/// Slices on one track may not overlap, so each repair takes the lowest track that is free.
class Tracks {
 public:
  int take(double from, double until) {
    for (; !busy_.empty() && busy_.top().first <= from; busy_.pop()) free_.push(busy_.top().second);
    if (free_.empty()) free_.push(++count_);
    const int track = free_.top();
    free_.pop();
    busy_.emplace(until, track);
    return track;
  }

  [[nodiscard]] int count() const { return count_; }

 private:
  template <class T>
  using Lowest = std::priority_queue<T, std::vector<T>, std::greater<>>;

  Lowest<std::pair<double, int>> busy_;
  Lowest<int> free_;
  int count_ = 0;
};

enum Process { job_process = 1, fleet_process = 2, runs_process = 3 };

Json slice(const std::string& name, Process process, int track, double start, double end,
           Json details) {
  // Whole microseconds, so that neighbouring slices meet exactly.
  const auto ticks = [](double hours) { return std::llround(std::min(hours * 3.6e9, 9e18)); };
  return {{"name", name},
          {"ph", "X"},
          {"pid", process},
          {"tid", 10'000'000 * (process - 1) + track},
          {"ts", ticks(start)},
          {"dur", ticks(end) - ticks(start)},
          {"args", std::move(details)}};
}

Json track_name(const char* kind, Process process, int track, const std::string& name) {
  return {{"name", kind},
          {"ph", "M"},
          {"pid", process},
          {"tid", 10'000'000 * (process - 1) + track},
          {"args", {{"name", name}}}};
}

/// Gives `add` a slice for each run, named by its group, so that Perfetto colours it by that.
template <class Add>
void add_run_slices(const TraceView& view, Add add) {
  add(track_name("process_name", runs_process, 1,
                 owner_noun(view) == "replica" ? "Replicas" : "Jobs"));
  std::vector<const Trace::Run*> runs;
  runs.reserve(view.trace.runs.size());
  for (const Trace::Run& run : view.trace.runs) runs.push_back(&run);
  std::ranges::stable_sort(runs, {}, &Trace::Run::start);
  Tracks tracks;
  for (const Trace::Run* run : runs) {
    Json details = run_json(view, *run);
    details["nodes"] = nodes_text(*run);
    const std::string name = details["group"];
    const double from = std::max(run->start, 0.0);
    add(slice(name, runs_process, tracks.take(from, run->end), from, run->end, std::move(details)));
  }
  for (int track = 1; track <= tracks.count(); ++track) {
    add(track_name("thread_name", runs_process, track, owner_noun(view)));
  }
}

std::string ledger_text(const Outcome& outcome) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& account : account_names()) {
    rows.push_back({account, hours_text(outcome.ledger.hours[rows.size()])});
  }
  return fmt::format("{:.2f}%, {}\n{}", 100 * outcome.goodput(),
                     counted(outcome.interruptions, "interruption", "interruptions"), table(rows));
}

std::string draw_text(const TraceView& view) {
  if (view.draw.empty()) return "";
  std::vector<std::vector<std::string>> rows;
  for (const Variable& drawn : view.draw) {
    rows.push_back(
        {view.scenario.planning.priors[rows.size()].key,
         drawn.is_time() ? hours_text(drawn.value()) : fmt::format("{:.4g}", drawn.value())});
  }
  return "Its draw from the prior\n" + table(rows) + "\n";
}

}  // namespace

std::string trace_text(const TraceView& view) {
  std::string text = fmt::format("Trajectory {} of seed {}\n\n{}{:>12}  event\n", view.trajectory,
                                 view.scenario.run.seed, draw_text(view), "hour");
  for (const Event& event : events_of(view, true)) {
    text += fmt::format("{:12.4f}  {}\n", event.time, event_text(view, event));
  }
  if (!view.trace.outcome) return text;
  const Outcome& outcome = *view.trace.outcome;
  const double end = outcome.wall_time - view.model.past.elapsed;
  if (!view.model.shared) {
    return text + fmt::format("{:12.4f}  {}\n\nGoodput {}", end,
                              outcome.completed ? "completed" : "horizon", ledger_text(outcome));
  }
  if (view.model.has_job) {
    text += fmt::format("\n[job] {} at hour {:.4f}, with a goodput of {}",
                        outcome.completed ? "completed" : "reached the horizon", end,
                        ledger_text(outcome));
  }
  return text + cluster_text(view);
}

std::string trace_json(const TraceView& view) {
  Json json{{"trajectory", view.trajectory},
            {"seed", view.scenario.run.seed},
            {"whole", view.trace.outcome.has_value()}};
  for (std::size_t i = 0; i < view.draw.size(); ++i) {
    json["draw"][view.scenario.planning.priors[i].key] = view.draw[i].value();
  }
  if (view.trace.shared) json["cluster"] = cluster_json(view);
  if (const std::optional<Outcome>& outcome = view.trace.outcome; outcome && view.model.has_job) {
    json.update({{"wall_time", outcome->wall_time},
                 {"completed", outcome->completed},
                 {"goodput", outcome->goodput()},
                 {"interruptions", outcome->interruptions}});
    const std::vector<std::string> names = account_names();
    for (std::size_t i = 0; i < names.size(); ++i)
      json["time"][names[i]] = outcome->ledger.hours[i];
  }
  // One event to a line, and never all of them in memory as JSON values.
  std::string text = json.dump();
  text.replace(text.size() - 1, 1, ",\"events\":[");
  const char* separator = "\n";
  for (const Event& event : events_of(view, false)) {
    text += std::exchange(separator, ",\n") + event_json(view, event).dump();
  }
  if (view.model.shared) text += "\n],\"runs\":[";
  separator = "\n";
  for (const Trace::Run& run : view.trace.runs) {
    text += std::exchange(separator, ",\n") + run_json(view, run).dump();
  }
  return text + "\n]}\n";
}

std::string trace_timeline(const TraceView& view) {
  std::string text =
      R"({"displayTimeUnit":"ms","traceEvents":[)"
      "\n" +
      track_name("process_name", job_process, 1, view.model.has_job ? "Job" : "Cluster").dump();
  const auto add = [&](const Json& event) { text += ",\n" + event.dump(); };
  if (view.model.has_job) add(track_name("thread_name", job_process, 1, "phase"));
  add(track_name("thread_name", job_process, 2, "faults"));
  add(track_name("process_name", fleet_process, 1, "Out of service"));
  for (const Trace::Span& span : view.trace.spans) {
    add(slice(
        span_name(span), job_process, 1, span.start, span.end,
        span.mode ? Json{{"mode", view.model.cluster.modes[*span.mode].name}} : Json::object()));
  }
  if (!view.trace.notes.empty()) add(track_name("thread_name", job_process, 3, "notes"));
  for (const LoggedEvent& note : view.trace.notes) {
    if (note.time < 0) continue;
    add(slice(std::string(text_of(note.what).name), job_process, 3, note.time, note.time,
              {{"note", note_text(note)}}));
  }
  if (view.model.shared) add_run_slices(view, add);
  const double end = std::max({view.trace.spans.empty() ? 0 : view.trace.spans.back().end,
                               view.trace.runs.empty() ? 0 : view.trace.runs.back().end,
                               view.trace.shared ? view.trace.shared->hours : 0});
  Tracks tracks;
  for (const Trace::Failure& failure : view.trace.failures) {
    const Mode& mode = view.model.cluster.modes[failure.mode];
    const Json details{{"unit", unit_text(view, failure)}, {"impact", name_of(failure.impact)}};
    if (failure.time >= 0)
      add(slice(mode.name, job_process, 2, failure.time, failure.time, details));
    const double from = std::max(failure.time, 0.0);  // Perfetto drops negative times
    if (const double until = failure.repaired.value_or(end); failure.taken_out && until > from) {
      add(slice(mode.name, fleet_process, tracks.take(from, until), from, until, details));
    }
  }
  for (int track = 1; track <= tracks.count(); ++track)
    add(track_name("thread_name", fleet_process, track, "unit"));
  return text + "\n]}\n";
}

}  // namespace faultline::cli
