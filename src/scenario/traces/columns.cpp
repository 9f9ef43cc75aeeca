#include "scenario/traces/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "faultline/core/text.hpp"

namespace faultline::traces {
namespace {

/// The names that a column may have, as letters_in() gives them, with the preferred ones first.
std::vector<std::string_view> usual_names(Meaning meaning) {
  switch (meaning) {
    case Meaning::submit:
      return {"submit",     "submittime",  "submitted",      "submittedtime",   "submittedat",
              "submitdate", "submission",  "submissiontime", "subtime",         "timesubmit",
              "arrival",    "arrivaltime", "queuedat",       "queuedtimestamp", "created",
              "createdat",  "createtime",  "creationtime",   "timestamp"};
    case Meaning::start:
      return {"start",        "starttime", "started",      "startedat",
              "startingtime", "timestart", "scheduledtime"};
    case Meaning::end:
      return {"end",        "endtime",     "ended",          "endedat",
              "timeend",    "finish",      "finishtime",     "finished",
              "finishedat", "completedat", "completiontime", "deletiontime"};
    case Meaning::work:
      return {"elapsedraw",  "elapsed",      "elapsedtime",  "runtime",       "duration",
              "runduration", "jobduration",  "runningtime",  "executiontime", "exectime",
              "servicetime", "walltimeused", "usedwalltime", "wallclockused", "work"};
    case Meaning::limit:
      return {"timelimit",     "timelimitraw", "limit",      "walltimelimit",     "wallclocklimit",
              "requestedtime", "reqtime",      "timereq",    "requestedwalltime", "reqwalltime",
              "walltimereq",   "wallclockreq", "maxruntime", "estimate",          "walltime"};
    case Meaning::nodes:
      return {"nnodes",     "allocnodes",    "numnodes",       "nodenum",       "nodecount",
              "nodesalloc", "numnodesalloc", "nodesused",      "nodes",         "reqnodes",
              "nodesreq",   "numnodesreq",   "requestednodes", "nodesrequested"};
    case Meaning::gpus:
      return {"gpus",          "ngpus",         "numgpus",    "numgpu",       "gpunum",
              "gpucount",      "allocgpus",     "gpusalloc",  "numgpusalloc", "numchips",
              "chips",         "accelerators",  "reqgpus",    "gpusreq",      "numgpusreq",
              "requestedgpus", "gpusrequested", "gpurequest", "gpu"};
    case Meaning::processors:
      return {"ncpus",      "alloccpus",     "cpus",      "numcpus", "cpunum",   "cpucount",
              "processors", "numprocessors", "procs",     "nprocs",  "numprocs", "cores",
              "ncores",     "numcores",      "coresused", "reqcpus", "cpusreq",  "processorsreq"};
    case Meaning::resources:
      return {"alloctres", "tresalloc", "tres", "reqtres", "tresreq"};
    case Meaning::team:
      return {"team", "account", "tenant", "vc", "project", "group"};
    case Meaning::id:
      return {"jobid", "jobidraw"};
    case Meaning::state:
      return {"state", "jobstate", "status", "finalstatus"};
    case Meaning::cluster:
      return {"cluster"};
  }
  return {};
}

/// The words that may end the name of a column of times, with their seconds, or 0 for no unit.
const std::map<std::string, double, std::less<>>& unit_words() {
  static const std::map<std::string, double, std::less<>> words{
      {"s", 1},         {"sec", 1},
      {"secs", 1},      {"seconds", 1},
      {"ms", 1e-3},     {"msec", 1e-3},
      {"millis", 1e-3}, {"milliseconds", 1e-3},
      {"us", 1e-6},     {"usec", 1e-6},
      {"micros", 1e-6}, {"microseconds", 1e-6},
      {"ns", 1e-9},     {"nanoseconds", 1e-9},
      {"min", 60},      {"mins", 60},
      {"minutes", 60},  {"h", 3600},
      {"hr", 3600},     {"hrs", 3600},
      {"hour", 3600},   {"hours", 3600},
      {"d", 86'400},    {"days", 86'400},
      {"utc", 0},       {"unix", 0},
      {"epoch", 0},     {"ts", 0},
      {"timestamp", 0}};
  return words;
}

/// Returns the letters and digits in lower case, so that "Run time (s)" is as "run_time_s".
std::string letters_in(std::string_view name) {
  std::string letters = lowercase(name);
  for (const char* micro : {"\u00b5", "\u03bc"}) {
    if (const std::size_t at = letters.find(micro); at != std::string::npos)
      letters.replace(at, 2, "u");
  }
  std::erase_if(letters, [](char symbol) {
    return (symbol < 'a' || symbol > 'z') && (symbol < '0' || symbol > '9');
  });
  return letters;
}

std::optional<double> unit_of_word(std::string_view word) {
  const auto found = unit_words().find(word);
  return found != unit_words().end() && found->second > 0 ? std::optional(found->second)
                                                          : std::nullopt;
}

std::optional<Column> find_usual(Meaning meaning, const std::vector<std::string>& letters) {
  for (const std::string_view usual : usual_names(meaning)) {
    for (std::size_t index = 0; index < letters.size(); ++index) {
      if (!letters[index].starts_with(usual)) continue;
      const std::string_view suffix = std::string_view(letters[index]).substr(usual.size());
      if (!suffix.empty() && (meaning > Meaning::limit || !unit_words().contains(suffix))) continue;
      return Column{.index = index,
                    .name = "",
                    .unit = unit_of_word(usual == "elapsedraw"     ? "s"
                                         : usual == "timelimitraw" ? "min"
                                                                   : suffix)};
    }
  }
  return std::nullopt;
}

std::optional<Column> find_stated(const std::string& name, const std::vector<std::string>& letters,
                                  std::span<const std::string_view> header) {
  auto index = static_cast<std::size_t>(std::ranges::find(header, name) - header.begin());
  if (index == header.size() && !letters_in(name).empty()) {
    index =
        static_cast<std::size_t>(std::ranges::find(letters, letters_in(name)) - letters.begin());
  }
  if (name.empty() || index == header.size()) return std::nullopt;
  const std::size_t last_word = name.find_last_of("_ ([");
  return Column{.index = index,
                .name = "",
                .unit = last_word == std::string::npos
                            ? std::nullopt
                            : unit_of_word(letters_in(name.substr(last_word)))};
}

std::optional<std::string> entry_of(const std::optional<std::map<std::string, std::string>>& table,
                                    const std::string& key) {
  return table && table->contains(key) ? std::optional(table->at(key)) : std::nullopt;
}

}  // namespace

const std::vector<std::string>& meaning_names() {
  static const std::vector<std::string> names{"submit", "start", "end",        "work",      "limit",
                                              "nodes",  "gpus",  "processors", "resources", "team",
                                              "id",     "state", "cluster"};
  return names;
}

const std::vector<std::string>& time_unit_names() {
  static const std::vector<std::string> names{"ns", "us", "ms", "s", "min", "h", "d"};
  return names;
}

Columns::Columns(std::span<const std::string_view> header, const TraceOptions& options)
    : header_(header.begin(), header.end()) {
  std::vector<std::string> letters(header.size());
  std::ranges::transform(header, letters.begin(), letters_in);
  // A column that the user has named has no other meaning.
  std::vector<std::string> unclaimed = letters;
  for (std::size_t index = 0; index < meaning_count; ++index) {
    if (const auto stated = entry_of(options.columns, meaning_names()[index]))
      columns_[index] = find_stated(*stated, letters, header);
    if (columns_[index]) unclaimed[columns_[index]->index].clear();
  }
  for (std::size_t index = 0; index < meaning_count; ++index) {
    const auto meaning = static_cast<Meaning>(index);
    std::optional<Column>& column = columns_[index];
    if (!entry_of(options.columns, meaning_names()[index])) column = find_usual(meaning, unclaimed);
    if (!column) continue;
    column->name = header[column->index];
    const auto unit = entry_of(options.units, meaning_names()[meaning <= Meaning::end ? 0 : index]);
    if (unit) column->unit = unit_of_word(*unit);
  }
}

std::size_t Columns::count() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(columns_, [](const auto& column) { return column.has_value(); }));
}

void Columns::require_enough(const TraceOptions& options, bool is_sacct) const {
  for (std::size_t index = 0; index < meaning_count; ++index) {
    const std::string stated = entry_of(options.columns, meaning_names()[index]).value_or("");
    if (stated.empty() || columns_[index]) continue;
    const auto meant = nearest(stated, header_);
    throw BadValue("the header has no column " + in_quotes(stated),
                   meant ? fmt::format("did you mean {}?", in_quotes(*meant))
                         : "correct columns." + meaning_names()[index]);
  }
  const auto has = [&](Meaning meaning) { return (*this)[meaning].has_value(); };
  const auto require = [&](bool is_there, const char* what, const char* sacct_field,
                           const char* key) {
    if (is_there) return;
    throw BadValue(
        fmt::format("no column is known to give {}", what),
        is_sacct
            ? fmt::format("add {} to sacct's --format", sacct_field)
            : fmt::format(R"(name it in the scenario, as in columns = {{ {} = "NAME" }})", key));
  };
  require(has(Meaning::submit) || has(Meaning::start), "the time of submission", "Submit",
          "submit");
  require(has(Meaning::work) || (has(Meaning::start) && has(Meaning::end)), "the run time",
          "Elapsed", "work");
  require(has(Meaning::nodes) || has(Meaning::gpus) || has(Meaning::processors) ||
              has(Meaning::resources),
          "the nodes, GPUs or processors", "AllocTRES or NNodes", "nodes");
}

}  // namespace faultline::traces
