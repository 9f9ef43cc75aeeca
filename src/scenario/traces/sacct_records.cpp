#include "scenario/traces/sacct_records.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "faultline/core/hash.hpp"
#include "faultline/core/parse_number.hpp"

namespace faultline::traces {
namespace {

/// Slurm reuses job IDs. A requeued job is submitted again when its run ends, and not days later.
constexpr double longest_gap_of_requeue = 86'400;

std::uint32_t sum_of_sizes(std::uint32_t a, std::uint32_t b) {
  return std::min(a + b, static_cast<std::uint32_t>(largest_count));
}

}  // namespace

void SacctRecords::add(std::string_view id, std::string_view cluster, const Facts& facts) {
  const std::size_t plus = std::min(id.find('+'), id.size());
  const auto index = static_cast<std::uint32_t>(records_.size());
  records_.push_back(
      {.job = id.empty() ? index : stable_hash(id.substr(0, plus)) + mix(stable_hash(cluster)),
       .component =
           parse_number<std::uint32_t>(id.substr(std::min(plus + 1, id.size()))).value_or(0),
       .index = index,
       .facts = facts});
}

void SacctRecords::join_runs(std::vector<LoggedJob>& jobs, std::vector<bool>& is_gone) {
  Record* first = nullptr;
  Facts last;
  LoggedJob last_run;
  for (Record& record : records_) {
    const LoggedJob run = jobs[record.index];
    const bool is_same_job =
        first != nullptr && first->job == record.job && first->component == record.component &&
        (last.was_requeued || run.submit <= last.start + last_run.work + longest_gap_of_requeue);
    // Exports of periods that overlap have some records twice.
    const bool is_copy = is_same_job && !last.skip && run.submit == last_run.submit &&
                         record.facts.start == last.start && run.work == last_run.work;
    if (!is_same_job) first = &record;
    is_gone[record.index] = is_same_job;
    if (!is_same_job || !record.facts.skip) {
      last = record.facts;
      last_run = run;
    }
    if (!is_same_job || is_copy || record.facts.skip) continue;
    LoggedJob& job = jobs[first->index];
    if (first->facts.skip) {
      const double submit = job.submit;
      job = run;
      job.submit = submit;
      first->facts.skip.reset();
    } else {
      job.work += run.work;
      job.limit = std::max(job.limit, run.limit);
    }
  }
}

void SacctRecords::join_components(std::vector<LoggedJob>& jobs, std::vector<bool>& is_gone) const {
  const Record* leader = nullptr;
  for (const Record& record : records_) {
    if (is_gone[record.index]) continue;
    const LoggedJob& part = jobs[record.index];
    if (record.component == 0 || leader == nullptr || leader->job != record.job ||
        std::abs(part.submit - jobs[leader->index].submit) > longest_gap_of_requeue) {
      leader = &record;
      continue;
    }
    is_gone[record.index] = true;
    LoggedJob& job = jobs[leader->index];
    job.work = std::max(job.work, part.work);
    job.limit = std::max(job.limit, part.limit);
    job.nodes = sum_of_sizes(job.nodes, part.nodes);
    job.gpus = sum_of_sizes(job.gpus, part.gpus);
    job.processors = sum_of_sizes(job.processors, part.processors);
    job.has_no_gpus = job.has_no_gpus && part.has_no_gpus;
  }
}

void SacctRecords::join(TraceLog& log) {
  std::vector<LoggedJob>& jobs = log.jobs;
  std::sort(records_.begin(), records_.end(), [&](const Record& a, const Record& b) {
    if (a.job != b.job) return a.job < b.job;
    return std::tie(a.component, jobs[a.index].submit, a.facts.start, a.index) <
           std::tie(b.component, jobs[b.index].submit, b.facts.start, b.index);
  });
  std::vector<bool> is_gone(jobs.size());
  join_runs(jobs, is_gone);
  join_components(jobs, is_gone);
  for (const Record& record : records_) {
    if (is_gone[record.index] || !record.facts.skip) continue;
    is_gone[record.index] = true;
    log.skip(*record.facts.skip, jobs[record.index].line);
  }
  std::size_t kept = 0;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (!is_gone[index]) jobs[kept++] = jobs[index];
  }
  jobs.resize(kept);
}

}  // namespace faultline::traces
