#include "scenario/traces/recorded.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "faultline/core/arithmetic.hpp"
#include "faultline/core/hash.hpp"
#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"

namespace faultline::traces {
namespace {

// Result files hold the packed form, so it must stay as it is. It is a sequence of LEB128 numbers:
// the teams, each as a length and its bytes; a tick in microseconds; the number of jobs; and for
// each job its gap, work and limit in ticks, its nodes, GPUs and processors, and its team. A job
// that is known to have no GPUs has 1 for them, and others have twice their count.

void put_number(std::uint64_t number, std::string& bytes) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

class PackedNumbers {
 public:
  explicit PackedNumbers(std::string_view bytes) : rest_(bytes) {}

  std::uint64_t next(std::uint64_t most) {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80 && number <= most) return number;
      if (byte < 0x80) break;
    }
    throw std::runtime_error("a number is out of range");
  }

  /// Reads the count of things that follow, each of which takes a byte or more.
  std::size_t next_count() { return next(rest_.empty() ? 0 : rest_.size() - 1); }

  std::string next_text() {
    const std::size_t size = next_count();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return std::string(taken);
  }

 private:
  std::string_view rest_;
};

std::uint64_t microseconds_in(double seconds) {
  return static_cast<std::uint64_t>(std::llround(1e6 * seconds));
}

std::string jobs_text(std::uint64_t count) { return counted(count, "job", "jobs"); }

/// Reads the packed jobs one by one, with times in hours.
class PackedJobs {
 public:
  explicit PackedJobs(const RecordedTrace& recorded)
      : numbers_(recorded.jobs), lines_(recorded.lines) {
    for (std::size_t left = numbers_.next_count(); left > 0; --left)
      teams.push_back(numbers_.next_text());
    tick_ = std::max<std::uint64_t>(1, numbers_.next(longest));
    count = numbers_.next_count();
    if (teams.empty()) throw std::runtime_error("there is no list of teams");
  }

  LoggedJob next() {
    const auto hours = [&](std::uint64_t ticks) { return real(ticks * tick_) / 3.6e9; };
    const auto size = [&] { return static_cast<std::uint32_t>(numbers_.next(UINT32_MAX)); };
    LoggedJob job;
    job.submit = hours(now_ += numbers_.next(longest / tick_ - now_));
    job.work = hours(numbers_.next(longest / tick_));
    job.limit = hours(numbers_.next(longest / tick_));
    job.nodes = size();
    const std::uint32_t gpus = size();
    job.gpus = gpus / 2;
    job.has_no_gpus = gpus == 1;
    job.processors = size();
    job.team = static_cast<std::uint32_t>(numbers_.next(teams.size() - 1));
    job.line = line_ += static_cast<std::uint32_t>(lines_.next(UINT32_MAX));
    return job;
  }

  std::vector<std::string> teams;
  std::size_t count = 0;

 private:
  static constexpr auto longest = static_cast<std::uint64_t>(1e6 * longest_seconds);

  PackedNumbers numbers_;
  PackedNumbers lines_;
  std::uint64_t tick_ = 1;
  std::uint64_t now_ = 0;
  std::uint32_t line_ = 0;
};

/// Turns a job's nodes, GPUs and processors into the GPUs that it holds on this cluster.
class Sizer {
 public:
  Sizer(const RecordedTrace& recorded, std::int64_t gpus_per_node,
        std::optional<std::int64_t> processors_per_node)
      : per_node_(gpus_per_node), processors_per_node_(processors_per_node) {
    PackedJobs jobs(recorded);
    for (std::size_t index = 0; index < jobs.count && !has_gpu_nodes_; ++index) {
      const LoggedJob job = jobs.next();
      has_gpus_ = has_gpus_ || job.gpus > 0;
      has_gpu_nodes_ = job.gpus > 0 && job.nodes > 0;
    }
  }

  /// Returns 0 for a job that is left out, as it used none of the GPUs that other jobs did.
  std::uint32_t gpus_of(const LoggedJob& job) {
    const bool by_processors = job.processors > 0 && processors_per_node_.has_value();
    // Some files give each job either nodes or GPUs, and write 0 for the other.
    const bool is_cpu_job = job.has_no_gpus && (job.nodes > 0 ? has_gpu_nodes_ : has_gpus_);
    std::int64_t gpus = job.gpus;
    if ((is_cpu_job && !by_processors) || (job.nodes | job.gpus | job.processors) == 0) {
      ++cpu_jobs_;
      return 0;
    }
    if (gpus == 0 && (job.nodes == 0 || (job.nodes == 1 && by_processors))) {
      gpus = divide_up(job.processors * per_node_, processors_per_node_.value_or(1));
      has_used_processors_ = true;
    } else if (gpus == 0 || job.nodes > 1) {
      if (gpus > 0 && divide_up(gpus, per_node_) < job.nodes) ++spread_jobs_;
      gpus = std::max(gpus, job.nodes * per_node_);
    }
    gpus = std::min<std::int64_t>(gpus, INT32_MAX);  // no cluster is that large
    return static_cast<std::uint32_t>(gpus < per_node_ ? gpus
                                                       : divide_up(gpus, per_node_) * per_node_);
  }

  void add_notes(std::vector<std::string>& notes) const {
    if (cpu_jobs_ > 0) {
      notes.push_back(fmt::format(
          R"({} that used no GPU {} left out; columns = {{ gpus = "" }} takes all jobs by their nodes)",
          jobs_text(cpu_jobs_), cpu_jobs_ == 1 ? "is" : "are"));
    }
    if (spread_jobs_ > 0) {
      notes.push_back(fmt::format(
          R"(for {} the GPUs do not fill the nodes, which are taken whole; check cluster.gpus_per_node, )"
          R"(or count only GPUs with columns = {{ nodes = "" }})",
          jobs_text(spread_jobs_)));
    }
    if (processors_per_node_ && !has_used_processors_) {
      notes.emplace_back("processors_per_node has no effect, as the jobs' GPUs or nodes are known");
    }
  }

 private:
  std::int64_t per_node_;
  std::optional<std::int64_t> processors_per_node_;
  bool has_gpus_ = false;
  bool has_gpu_nodes_ = false;
  bool has_used_processors_ = false;
  std::uint64_t cpu_jobs_ = 0;
  std::uint64_t spread_jobs_ = 0;
};

}  // namespace

void TraceLog::add(LoggedJob job, std::string_view team) {
  if (jobs.size() == most_rows) {
    throw file_.error("",
                      fmt::format("the trace is past the limit of {} jobs", with_commas(most_rows)),
                      "replay a shorter period");
  }
  const auto [entry, is_new] =
      team_numbers_.try_emplace(std::string(team), static_cast<std::uint32_t>(teams_.size()));
  if (is_new) {
    teams_.push_back(printable(team));
    if (teams_.back().size() > limits::name_bytes) {
      throw file_.error("", fmt::format("the team {} has too long a name", in_quotes(team)),
                        fmt::format("keep it within {} bytes", limits::name_bytes));
    }
  }
  job.team = entry->second;
  job.line = file_.origin().line;
  jobs.push_back(job);
}

void TraceLog::skip(Skip reason, std::uint32_t line) {
  Skipped& skipped = skipped_[reason];
  ++skipped.count;
  skipped.first_line = std::min(skipped.first_line, line);
}

std::string TraceLog::skipped_text() const {
  constexpr std::array reasons{"that never started", "that had not ended", "with no run time",
                               "with no time of submission", "with no size"};
  std::vector<std::string> parts;
  parts.reserve(skipped_.size());
  for (const auto& [reason, skipped] : skipped_) {
    parts.push_back(fmt::format("{} {} ({} line {})", jobs_text(skipped.count),
                                reasons.at(static_cast<std::size_t>(reason)),
                                skipped.count == 1 ? "on" : "the first on", skipped.first_line));
  }
  return listed(parts, "and");
}

RecordedTrace TraceLog::pack() {
  const std::string name = file_.path().string();
  if (jobs.empty()) {
    throw InputError({{name},
                      "",
                      skipped_.empty() ? "has no jobs" : "has only " + skipped_text(),
                      "give a trace with jobs that have run"});
  }
  const auto is_earlier = [](const LoggedJob& a, const LoggedJob& b) {
    return a.submit < b.submit;
  };
  if (!std::is_sorted(jobs.begin(), jobs.end(), is_earlier))
    std::stable_sort(jobs.begin(), jobs.end(), is_earlier);
  const double first = jobs.front().submit;
  std::uint64_t tick = 1'000'000;
  for (LoggedJob& job : jobs) {
    job.submit -= first;
    for (const double seconds : {job.submit, job.work, job.limit}) {
      if (!(seconds <= longest_seconds)) {
        throw InputError({{name, job.line},
                          "",
                          fmt::format("a time of {:.3g} s is past the limit of {:g} s", seconds,
                                      longest_seconds),
                          "correct the row, or check the unit of its times"});
      }
      if (const std::uint64_t time = microseconds_in(seconds); time % tick != 0)
        tick = std::gcd(tick, time);
    }
  }

  RecordedTrace recorded;
  std::string& bytes = recorded.jobs;
  put_number(teams_.size(), bytes);
  for (const std::string& team : teams_) {
    put_number(team.size(), bytes);
    bytes += team;
  }
  put_number(tick, bytes);
  put_number(jobs.size(), bytes);
  std::uint64_t now = 0;
  std::uint32_t line = 0;
  for (const LoggedJob& job : jobs) {
    const std::uint64_t submit = microseconds_in(job.submit) / tick;
    put_number(submit - std::exchange(now, submit), bytes);
    put_number(microseconds_in(job.work) / tick, bytes);
    put_number(microseconds_in(job.limit) / tick, bytes);
    put_number(job.nodes, bytes);
    put_number(job.has_no_gpus ? 1 : 2 * job.gpus, bytes);
    put_number(job.processors, bytes);
    put_number(job.team, bytes);
    put_number(job.line - std::exchange(line, job.line), recorded.lines);  // it may wrap round
  }
  recorded.checksum = stable_hash(bytes);
  if (!skipped_.empty()) recorded.notes.push_back("the replay leaves out " + skipped_text());
  recorded.notes.insert(recorded.notes.end(), notes_.begin(), notes_.end());
  return recorded;
}

JobTrace fit_to_nodes(const std::shared_ptr<const RecordedTrace>& recorded,
                      std::int64_t gpus_per_node, std::optional<std::int64_t> processors_per_node) {
  Sizer sizer(*recorded, gpus_per_node, processors_per_node);
  PackedJobs jobs(*recorded);
  JobTrace trace;
  trace.recorded = recorded;
  trace.teams = jobs.teams;
  trace.rows.reserve(jobs.count);
  trace.largest = {recorded->file};
  double first = 0;
  for (std::size_t index = 0; index < jobs.count; ++index) {
    const LoggedJob job = jobs.next();
    const std::uint32_t gpus = sizer.gpus_of(job);
    if (gpus == 0) continue;
    if (trace.rows.empty()) first = job.submit;
    trace.rows.push_back({.submit = job.submit - first,
                          .work = job.work,
                          .limit = job.limit,
                          .gpus = gpus,
                          .team = job.team});
    if (gpus <= trace.most_gpus) continue;
    trace.most_gpus = gpus;
    trace.largest.line = job.line;
  }
  if (trace.rows.empty()) throw std::runtime_error("there are no jobs");
  trace.notes = recorded->notes;
  sizer.add_notes(trace.notes);
  return trace;
}

}  // namespace faultline::traces
