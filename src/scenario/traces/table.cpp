// Reads the jobs of a table with a header: the output of sacct, or CSV.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "faultline/core/text.hpp"
#include "scenario/traces/cells.hpp"
#include "scenario/traces/columns.hpp"
#include "scenario/traces/sacct_records.hpp"
#include "scenario/traces/table_rows.hpp"

namespace faultline::traces {
namespace {

bool begins_with_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.starts_with(word); });
}

class TableReader {
 public:
  TableReader(TextFile& file, const TraceOptions& options, TraceLog& log)
      : file_(file), options_(options), log_(log), rows_(file) {}

  void read() {
    read_header();
    const Origin header = file_.origin();
    try {
      columns_.require_enough(options_, is_sacct_);
      while (rows_.next_row()) read_row();
      if (has_steps_ && log_.jobs.empty()) {
        throw BadValue("every ID has a dot, as that of a job step does",
                       "give the jobs' own records, with whole numbers as IDs");
      }
      if (is_sacct_) records_.join(log_);
      settle_units(columns_, log_);
    } catch (const BadValue& bad) {
      throw InputError(bad.at(header, ""));
    }
    if (!columns_[Meaning::submit])
      log_.note("no column gives the time of submission, so jobs are submitted when they started");
  }

 private:
  void read_header() {
    constexpr std::size_t most_columns = 10'000;
    const bool is_found = rows_.find_header([&](TableRows::Cells cells) {
      if (cells.size() > most_columns) return false;
      columns_ = Columns(cells, options_);
      // A comment may list the columns. It is the header itself only if data come next.
      const bool data_follow = file_.ahead().find_first_of("0123456789") == 0;
      return columns_.count() >= 2 && (!cells.front().starts_with('#') || data_follow);
    });
    if (!is_found) {
      throw InputError(
          {{file_.path().string()},
           "",
           "is not in the Standard Workload Format, and has no header with known columns",
           R"(give sacct's output with its header, or CSV with a header such as submit,duration,nodes, or name the columns as in columns = { submit = "NAME" })"});
    }
    const auto is_named = [&](Meaning meaning, std::string_view name) {
      return columns_[meaning] && columns_[meaning]->name.starts_with(name);
    };
    is_sacct_ = rows_.is_fixed() || (rows_.separator() == '|' && columns_[Meaning::id]) ||
                (columns_[Meaning::submit] && columns_[Meaning::submit]->name == "Submit" &&
                 (is_named(Meaning::id, "JobID") || rows_.separator() == '|'));
    for (std::size_t index = 0; index < rows_.header().size(); ++index) {
      const std::string& name = rows_.header()[index];
      if (!name.empty()) named_columns_ = index + 1;
      if (name == "JobName") job_name_ = index;
      note_if_missed(name);
      if (name.ends_with("Comment") ||
          begins_with_any(name, {"JobName", "WorkDir", "SubmitLine", "Constraints", "Extra"}))
        free_text_.push_back(index);
    }
  }

  /// Most unknown columns mean nothing to a replay, but users expect these to count.
  void note_if_missed(const std::string& name) {
    const std::string lower = lowercase(name);
    if (lower == "priority" && !is_sacct_) {
      log_.note(fmt::format("the column {} is not used; give each priority a trace of its own",
                            in_quotes(name)));
    } else if (lower.starts_with("gpu") && lower.ends_with("node") && !columns_[Meaning::gpus]) {
      log_.note(fmt::format("the column {} is not used; give each job's total in a column gpus",
                            in_quotes(name)));
    }
  }

  [[nodiscard]] std::string_view cell(Meaning meaning) const {
    const std::optional<Column>& column = columns_[meaning];
    if (!column) return {};
    const std::size_t index = column->index + (column->index > shifted_after_ ? extra_cells_ : 0);
    return index < rows_.cells().size() ? rows_.cells()[index] : std::string_view();
  }

  [[nodiscard]] InputError bad_cell(Meaning meaning, const char* what,
                                    const std::string& remedy) const {
    return file_.error("",
                       fmt::format("{} under {} is {}", in_quotes(cell(meaning)),
                                   in_quotes(columns_[meaning]->name), what),
                       remedy);
  }

  /// sacct does not escape a separator in free text, such as a job's name. Returns whether the
  /// extra cells can be put down to one such column.
  bool align_extra_cells() {
    const Meaning clock = columns_[Meaning::submit] ? Meaning::submit : Meaning::start;
    extra_cells_ = rows_.cells().size() - rows_.header().size();
    return is_sacct_ && std::any_of(free_text_.rbegin(), free_text_.rend(), [&](std::size_t index) {
             shifted_after_ = index;
             return date_of_cell(cell(clock)) || number_of_cell(cell(clock), false) > 3e8;
           });
  }

  void check_width() {
    const TableRows::Cells cells = rows_.cells();
    const std::size_t width = rows_.header().size();
    extra_cells_ = 0;
    bool fits = cells.size() >= named_columns_;
    if (cells.size() > width) {
      const bool is_padded =
          !is_sacct_ && std::ranges::all_of(cells.subspan(width), &std::string_view::empty);
      fits = is_padded || align_extra_cells();
    } else if (!fits && !is_sacct_) {
      // A row that is typed by hand may leave out what a job can do without.
      fits = std::ranges::none_of(
          std::array{Meaning::submit, Meaning::start, Meaning::end, Meaning::work, Meaning::nodes,
                     Meaning::gpus, Meaning::processors, Meaning::resources},
          [&](Meaning meaning) {
            return columns_[meaning] && columns_[meaning]->index >= cells.size();
          });
    }
    if (fits) return;
    throw file_.error(
        "",
        fmt::format("the row has {}, and the header {}", counted(cells.size(), "field", "fields"),
                    width),
        is_sacct_ ? "correct or remove the row, or run sacct with --parsable2 and without JobName"
        : cells.size() > width ? "put a value that holds the separator in double quotes"
                               : "complete or remove the row");
  }

  /// In fixed columns, sacct ends a value that it has cut short with a plus.
  void check_whole_cells() const {
    for (std::size_t index = 0; index < meaning_count; ++index) {
      const auto meaning = static_cast<Meaning>(index);
      if (meaning != Meaning::state && cell(meaning).ends_with('+'))
        throw bad_cell(meaning, "cut short", "run sacct with --parsable2");
    }
  }

  /// A spreadsheet's last row of sums would read as one huge job. A team may be called so.
  void refuse_totals() const {
    const std::string_view first = rows_.cells().front();
    if (first.empty() || std::isdigit(static_cast<unsigned char>(first.front())) != 0) return;
    const std::string word = lowercase(first);
    const bool is_team = columns_[Meaning::team] && columns_[Meaning::team]->index == 0;
    if (!is_team &&
        (word == "total" || word == "totals" || word == "grand total" || word == "sum")) {
      throw file_.error("", "the row holds totals, and is not a job", "remove it");
    }
  }

  [[nodiscard]] bool is_job_step() const {
    const std::string_view id = cell(Meaning::id);
    if (!columns_[Meaning::id] && job_name_ && *job_name_ < rows_.cells().size() &&
        (rows_.cells()[*job_name_] == "batch" || rows_.cells()[*job_name_] == "extern")) {
      throw file_.error("", "job steps cannot be told from jobs", "add JobID to sacct's --format");
    }
    return is_sacct_ ? id.find('.') != std::string_view::npos
                     : id.ends_with(".batch") || id.ends_with(".extern");
  }

  /// Returns seconds, or the plain number if its unit is yet to be settled. A negative one is
  /// unknown.
  std::optional<double> time_in(Meaning meaning) {
    const std::string_view text = cell(meaning);
    if (is_unknown(text)) return std::nullopt;
    Column& column = *columns_[meaning];
    const bool is_moment = meaning <= Meaning::end;
    std::optional<double> time = is_moment ? date_of_cell(text) : std::nullopt;
    const std::optional<double> number =
        time ? std::nullopt : number_of_cell(text, rows_.separator() == ';');
    if (number && *number < 0) return std::nullopt;
    if (number) {
      time = *number * column.unit.value_or(1);
    } else if (!time && (!is_moment || text.find(':') == std::string_view::npos)) {
      time = span_of_cell(text, is_sacct_);
    }
    if (!time) {
      throw is_moment
          ? bad_cell(meaning, "not a time",
                     "write the year first, as in 2026-03-01T09:30:00, or a plain number; for "
                     "sacct, unset SLURM_TIME_FORMAT")
          : bad_cell(meaning, "not a duration", "write a plain number, HH:MM:SS or D-HH:MM:SS");
    }
    (number ? column.has_numbers : column.has_text) = true;
    if (meaning == Meaning::submit && column.has_numbers && column.has_text) {
      throw bad_cell(meaning, "written otherwise than the times above it",
                     "write all as dates, or all as numbers");
    }
    return time;
  }

  [[nodiscard]] std::uint32_t whole_count(std::optional<double> count, Meaning meaning) const {
    if (count && *count <= largest_count)
      return static_cast<std::uint32_t>(std::ceil(std::max(0.0, *count)));
    throw bad_cell(
        meaning, "not a count",
        fmt::format(R"(correct the row, or name another column as in columns = {{ {} = "NAME" }})",
                    meaning_names()[static_cast<std::size_t>(meaning)]));
  }

  [[nodiscard]] std::uint32_t count_in(Meaning meaning) const {
    return is_unknown(cell(meaning))
               ? 0
               : whole_count(count_of_cell(cell(meaning), rows_.separator() == ';'), meaning);
  }

  [[nodiscard]] bool is_switched_off(const char* meaning) const {
    return options_.columns && options_.columns->contains(meaning) &&
           options_.columns->at(meaning).empty();
  }

  /// The list of resources comes first, because sacct may round its other counts.
  void read_size(LoggedJob& job) const {
    Resources listed;
    const bool has_list = !is_unknown(cell(Meaning::resources));
    if (has_list) {
      const std::optional<Resources> found = resources_of_cell(cell(Meaning::resources));
      if (!found)
        throw bad_cell(Meaning::resources, "not a list of resources",
                       "write it as in cpu=16,gres/gpu=8,node=1");
      listed = *found;
    }
    const auto size = [&](double count, Meaning meaning, const char* name) {
      return count > 0 && !is_switched_off(name) ? whole_count(count, Meaning::resources)
                                                 : count_in(meaning);
    };
    job.nodes = size(listed.nodes, Meaning::nodes, "nodes");
    job.gpus = size(listed.gpus, Meaning::gpus, "gpus");
    job.processors = size(listed.processors, Meaning::processors, "processors");
    job.has_no_gpus = job.gpus == 0 && (has_list || cell(Meaning::gpus).starts_with('0'));
  }

  std::optional<double> run_time(std::optional<double> start) {
    if (columns_[Meaning::work]) {
      // Dates can stand in for an empty cell, as they need no unit.
      if (!cell(Meaning::work).empty() || !date_of_cell(cell(Meaning::start)) ||
          !date_of_cell(cell(Meaning::end)))
        return time_in(Meaning::work);
    }
    const std::optional<double> end = time_in(Meaning::end);
    // Some databases write 0 for a time that has not come.
    if (!start || !end || (*end == 0 && *start > 0)) return std::nullopt;
    if (*end >= *start) return *end - *start;
    throw bad_cell(
        Meaning::end, "before the start",
        "correct the row; if the clocks were put back, give the run time in a column too");
  }

  [[nodiscard]] std::optional<Skip> why_no_run(const std::string& state,
                                               std::optional<double> start,
                                               std::optional<double> work) const {
    const bool has_run = work > 0.0;
    if (begins_with_any(state, {"pending", "queued"})) return Skip::never_started;
    if (!has_run &&
        ((columns_[Meaning::start] && !start) || (is_sacct_ && state.starts_with("cancelled"))))
      return Skip::never_started;
    if (begins_with_any(state, {"running", "suspended"}) ||
        (is_sacct_ && columns_[Meaning::end] && is_unknown(cell(Meaning::end)))) {
      return Skip::still_running;
    }
    return work ? std::nullopt : std::optional(Skip::no_run_time);
  }

  void read_row() {
    check_width();
    if (is_job_step()) {
      has_steps_ = true;
      return;
    }
    refuse_totals();
    if (rows_.is_fixed()) check_whole_cells();
    const std::uint32_t line = file_.origin().line;
    std::optional<double> submit = time_in(Meaning::submit);
    std::optional<double> start = time_in(Meaning::start);
    if (start == 0.0 && submit > 3e8) start.reset();
    if (!columns_[Meaning::submit]) submit = start;
    const std::optional<double> work = run_time(start);
    const std::string state = lowercase(cell(Meaning::state));
    std::optional<Skip> skip = why_no_run(state, start, work);
    if (!submit) return log_.skip(skip.value_or(Skip::no_submit_time), line);

    LoggedJob job{.submit = *submit};
    if (!skip) {
      job.work = *work;
      job.limit = time_in(Meaning::limit).value_or(0);
      // Slurm's database writes the largest number for no limit.
      if (job.limit > longest_seconds && columns_[Meaning::limit]->unit) job.limit = 0;
      read_size(job);
      if ((job.nodes | job.gpus | job.processors) == 0) skip = Skip::no_size;
    }
    if (skip && !is_sacct_) return log_.skip(*skip, line);
    const std::string_view team = cell(Meaning::team);
    log_.add(job, skip || is_unknown(team) ? "" : team);
    if (!is_sacct_) return;
    records_.add(cell(Meaning::id), cell(Meaning::cluster),
                 {.start = start.value_or(*submit),
                  .was_requeued =
                      begins_with_any(state, {"requeue", "node_fail", "preempted", "resizing"}) ||
                      (state.empty() && !start),
                  .skip = skip});
  }

  TextFile& file_;
  const TraceOptions& options_;
  TraceLog& log_;
  TableRows rows_;
  Columns columns_;
  SacctRecords records_;
  bool is_sacct_ = false;
  bool has_steps_ = false;
  std::size_t named_columns_ = 0;
  std::optional<std::size_t> job_name_;
  std::vector<std::size_t> free_text_;

  // The current row has so many cells too many, after that column.
  std::size_t extra_cells_ = 0;
  std::size_t shifted_after_ = 0;
};

}  // namespace

void read_table(TextFile& file, const TraceOptions& options, TraceLog& log) {
  TableReader(file, options, log).read();
}

}  // namespace faultline::traces
