#include "scenario/traces/load_traces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "faultline/core/bytes.hpp"
#include "faultline/core/hash.hpp"
#include "faultline/core/text.hpp"
#include "faultline/scenario/print.hpp"
#include "scenario/checker.hpp"
#include "scenario/traces/columns.hpp"
#include "scenario/value_types.hpp"

namespace faultline {
namespace {

using SharedTrace = std::shared_ptr<const RecordedTrace>;

/// No TOML holds a NUL, so this can stand between a scenario's text and its traces.
constexpr std::string_view traces_follow{"\0traces 1\0", 10};

/// The type of a key whose value is a table of texts, with some of the given `names` as its keys.
struct TextsByName {
  std::vector<std::string> names;
  std::vector<std::string> words;  // the texts that are allowed, or none if any is
  std::string example;

  [[nodiscard]] std::map<std::string, std::string> read(const Node& node) const {
    if (!node.is_table())
      throw BadValue(node.shown() + " is not a table", "write it as in " + example);
    std::map<std::string, std::string> texts;
    Keys keys;
    for (const std::string& name : names) {
      keys.push_back({.name = name, .read = [&](const Node& value) {
                        texts[name] = words.empty() ? types::Text::read(value)
                                                    : words[types::read_word(value, words)];
                      }});
    }
    read_inline_table(node, keys);
    return texts;
  }

  static std::string write(const std::map<std::string, std::string>& texts) {
    std::string text;
    for (const auto& [name, value] : texts)
      text += fmt::format("{} {} = {}", text.empty() ? "" : ",", name, toml_string(value));
    return "{" + text + " }";
  }

  [[nodiscard]] std::string description() const { return "a table, as in " + example; }
};

std::string text_of_options(TraceOptions options) {
  options.checksum.reset();
  return inline_table(trace_option_keys(options));
}

std::vector<SharedTrace> unpack_traces(std::string_view attached) {
  std::vector<SharedTrace> all;
  if (attached.empty()) return all;
  ByteReader in(attached.substr(traces_follow.size()));
  for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
    const auto trace = std::make_shared<RecordedTrace>();
    for (std::string* part : {&trace->file, &trace->options, &trace->jobs, &trace->lines})
      *part = in.get_text();
    for (auto notes = in.get<std::uint64_t>(); notes > 0; --notes)
      trace->notes.emplace_back(in.get_text());
    trace->checksum = in.get<std::uint64_t>();
    if (trace->checksum != stable_hash(trace->jobs))
      throw std::runtime_error("the checksum is wrong");
    all.push_back(trace);
  }
  return all;
}

RecordedTrace read_trace_file(const std::filesystem::path& path, const TraceOptions& options) {
  TextFile file(path, TextFile::Gzip::unpack);
  file.require_text();
  if (file.ahead().empty()) throw file.error("", "is empty", "check the command that wrote it");
  traces::TraceLog log(file);
  const bool is_named_swf = path.extension() == ".swf" || path.stem().extension() == ".swf";
  if (traces::is_swf(file.ahead()) || (is_named_swf && trimmed(file.ahead()).starts_with(';'))) {
    if (options.columns || options.units) {
      throw InputError({{path.string()},
                        "",
                        "is in the Standard Workload Format, whose fields are fixed",
                        "remove columns and units"});
    }
    traces::read_swf(file, log);
  } else {
    traces::read_table(file, options, log);
  }
  return log.pack();
}

class TraceLoader {
 public:
  TraceLoader(const StoredTraces& stored, Scenario& scenario)
      : stored_(stored), scenario_(scenario) {}

  /// Throws InputError.
  void load(const std::filesystem::path& path, JobGroupSpec& group) try {
    std::error_code ignored;
    // The resolved scenario should run from any folder, but TOML can hold only UTF-8.
    const std::string absolute = std::filesystem::absolute(path, ignored).string();
    group.trace = is_utf8(absolute) ? absolute : printable(path.string());
    JobTrace trace = traces::fit_to_nodes(
        recorded_for(path, group), scenario_.cluster.gpus_per_node, group.processors_per_node);
    check_checksum(fmt::format("{:016x}", trace.recorded->checksum), group);
    if (!scenario_.failures.empty()) {
      trace.notes.emplace_back(
          "the recorded run times already hold the real cluster's faults, and the simulated faults "
          "come on top of them");
    }
    for (std::string& note : trace.notes)
      note = fmt::format("in {}, {}", printable(path.filename().string()), note);
    group.traced = std::make_shared<const JobTrace>(std::move(trace));
  } catch (const InputError& error) {
    Problem problem = error.problems().front();
    if (problem.key.empty()) problem.key = group.key() + ".trace";
    throw InputError(std::move(problem));
  } catch (const std::runtime_error& error) {
    throw InputError(scenario_.problem(group.key() + ".trace",
                                       fmt::format("its stored jobs are damaged: {}", error.what()),
                                       "run the scenario again"));
  }

 private:
  SharedTrace recorded_for(const std::filesystem::path& path, const JobGroupSpec& group) {
    const std::string options = text_of_options(group.trace_options);
    if (known_.empty()) known_ = unpack_traces(stored_.attached);
    for (const SharedTrace& trace : known_) {
      if (trace->file == group.trace && trace->options == options) return trace;
    }
    std::error_code ignored;
    const bool is_there =
        std::filesystem::exists(path, ignored) && !std::filesystem::is_directory(path, ignored);
    RecordedTrace trace = is_there ? read_trace_file(path, group.trace_options)
                                   : from_earlier_run(path, options, group);
    trace.file = *group.trace;
    trace.options = options;
    return known_.emplace_back(std::make_shared<const RecordedTrace>(std::move(trace)));
  }

  /// The scenario's folder may have moved, so only the file's own name must be as it was.
  [[nodiscard]] RecordedTrace from_earlier_run(const std::filesystem::path& path,
                                               const std::string& options,
                                               const JobGroupSpec& group) const {
    const std::string earlier = stored_.earlier ? stored_.earlier() : "";
    std::vector<SharedTrace> all;
    for (std::string_view rest = attached_traces(earlier); !rest.empty();
         rest = attached_traces(rest.substr(1))) {
      for (SharedTrace& trace : unpack_traces(rest)) all.push_back(std::move(trace));
    }
    std::erase_if(all, [&](const SharedTrace& trace) {
      return trace->options != options ||
             std::filesystem::path(trace->file).filename() != path.filename();
    });
    const auto same =
        std::ranges::find(all, *group.trace, [](const SharedTrace& trace) { return trace->file; });
    if (!all.empty()) return same != all.end() ? **same : *all.front();
    throw InputError(
        scenario_.problem(group.key() + ".trace", "there is no file " + in_quotes(path.string()),
                          "check the path, which is relative to the file that gives it"));
  }

  /// A checksum holds only for the file, columns and units beside which it was written.
  void check_checksum(const std::string& checksum, JobGroupSpec& group) const {
    const std::string prefix = group.key() + ".";
    const std::optional<std::string> stated = std::exchange(group.trace_options.checksum, checksum);
    if (!stated || *stated == checksum) return;
    for (const char* name : {"trace", "columns", "units"}) {
      const std::string key = prefix + name;
      for (auto entry = scenario_.origins.lower_bound(key);
           entry != scenario_.origins.end() && entry->first.starts_with(key); ++entry) {
        if (entry->second.source != scenario_.origins.at(prefix + "checksum").source) return;
      }
    }
    throw InputError(scenario_.problem(prefix + "checksum", "the trace's jobs have changed",
                                       "restore the file, or remove checksum"));
  }

  const StoredTraces& stored_;
  Scenario& scenario_;
  std::vector<SharedTrace> known_;
};

}  // namespace

Keys trace_option_keys(TraceOptions& options) {
  return {
      key("columns", options.columns,
          TextsByName{traces::meaning_names(), {}, R"({ submit = "queued" })"},
          "For a trace whose header has unusual names: the column of each meaning, or \"\" for "
          "none."),
      key("units", options.units,
          TextsByName{
              {"submit", "work", "limit"}, traces::time_unit_names(), R"({ submit = "ms" })"},
          "For a trace: the unit of plain numbers under submit, work and limit."),
      key("checksum", options.checksum, types::Text{},
          "Of the trace's jobs. Faultline writes it into the resolved scenario, and refuses a file "
          "that no longer matches."),
  };
}

void load_traces(const Node& document, const StoredTraces& stored, Scenario& scenario,
                 Problems& problems) {
  const Checker checker(scenario, problems);
  TraceLoader loader(stored, scenario);
  for (JobGroupSpec& group : scenario.jobs) {
    if (!group.trace) continue;
    const std::filesystem::path path =
        types::path_in(*document.find_path({"jobs", group.name, "trace"}));
    if (!checker.invalid(group.key())) collect(problems, [&] { loader.load(path, group); });
  }
}

std::string_view without_traces(std::string_view stored) {
  return stored.substr(0, stored.find(traces_follow));
}

std::string_view attached_traces(std::string_view stored) {
  return stored.substr(without_traces(stored).size());
}

std::string with_traces(std::string toml, const Scenario& scenario) {
  std::vector<const RecordedTrace*> all;
  for (const JobGroupSpec& group : scenario.jobs) {
    const RecordedTrace* trace = group.traced ? group.traced->recorded.get() : nullptr;
    if (trace != nullptr && std::ranges::count(all, trace) == 0) all.push_back(trace);
  }
  if (all.empty()) return toml;
  ByteWriter out;
  out.put<std::uint64_t>(all.size());
  for (const RecordedTrace* trace : all) {
    for (const std::string* part : {&trace->file, &trace->options, &trace->jobs, &trace->lines})
      out.put_text(*part);
    out.put<std::uint64_t>(trace->notes.size());
    for (const std::string& note : trace->notes) out.put_text(note);
    out.put(trace->checksum);
  }
  return toml.append(traces_follow).append(out.take());
}

std::string to_stored_text(const Scenario& scenario) {
  return with_traces(to_toml(scenario), scenario);
}

}  // namespace faultline
