#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "cli/diagnose_options.hpp"
#include "faultline/core/text.hpp"
#include "faultline/store/text_output.hpp"

namespace faultline::cli {
namespace {

/// The file that -o names, if it is given.
class OptionalOutput {
 public:
  OptionalOutput(const Arguments& arguments, std::vector<std::filesystem::path> inputs)
      : replace_(arguments.has("force")) {
    const std::optional<std::string> path = arguments.value("output");
    if (!path) return;
    OutputGuard guard(std::move(inputs));
    file_.emplace(*path, guard);
    if (!replace_) file_->refuse_existing();
  }

  explicit operator bool() const { return file_.has_value(); }

  void write(std::string_view text) {
    file_->append(text);
    file_->publish(replace_);
  }

 private:
  bool replace_;
  std::optional<TextOutput> file_;
};

void diagnose_files(const Arguments& arguments, const DiagnoseOptions& options, Console& console) {
  const std::filesystem::path hosts = arguments.value("hosts").value_or("");
  const std::vector<std::filesystem::path> files =
      diagnosis::telemetry_files({arguments.files.begin(), arguments.files.end()}, hosts);
  std::vector<std::filesystem::path> inputs = files;
  if (!hosts.empty()) inputs.push_back(hosts);
  OptionalOutput output(arguments, std::move(inputs));
  const diagnosis::Telemetry telemetry =
      diagnosis::read_telemetry(files, options.ranks_per_node, hosts, options.threads);
  const diagnosis::Diagnosis found = diagnosis::diagnose(telemetry, options.plan.thresholds);
  const auto as_json = [&] { return diagnosis_json(telemetry, found); };
  const auto as_text = [&] {
    return arguments.has("drain") ? drain_list(telemetry, found) + '\n'
                                  : diagnosis_text(telemetry, found);
  };
  if (output) output.write(as_json());
  console.reply({.text = as_text, .json = as_json});
}

void generate_files(const Arguments& arguments, const DiagnoseOptions& options, Console& console) {
  const std::filesystem::path folder = arguments.value("output").value();
  std::error_code reported_below;
  std::filesystem::create_directories(folder, reported_below);
  const std::string ending = options.format == diagnosis::Format::csv ? ".csv" : ".jsonl";
  const bool replace = arguments.has("force");
  OutputGuard guard;
  TextOutput collectives(folder / ("collectives" + ending), guard);
  TextOutput transfers(folder / ("transfers" + ending), guard);
  if (!replace) {
    collectives.refuse_existing();
    transfers.refuse_existing();
  }

  const diagnosis::Telemetry telemetry =
      generate(options.plan.training, options.faults, options.iterations, {options.plan.seed, 0});
  write_collectives(telemetry, options.format, [&](auto text) { collectives.append(text); });
  write_transfers(telemetry, options.format, [&](auto text) { transfers.append(text); });
  collectives.finish();
  transfers.finish();
  collectives.publish(replace);
  transfers.publish(replace);
  const auto began = [&](const diagnosis::Injection& fault) {
    return std::any_of(telemetry.collectives.begin(), telemetry.collectives.end(),
                       [&](auto& record) { return record.end > fault.onset; });
  };
  if (!std::all_of(options.faults.begin(), options.faults.end(), began)) {
    console.message("warning", "the job ended before a fault began; use more --iterations");
  }
  console.message("telemetry", fmt::format("{} synthetic records in {}",
                                           with_commas(telemetry.collectives.size() +
                                                       telemetry.transfers.size()),
                                           folder.string()));
}

void calibrate_c4d(const Arguments& arguments, const DiagnoseOptions& options, Console& console) {
  OptionalOutput output(arguments, {});
  console.message("calibrating",
                  fmt::format("{} faults and {} healthy windows, on one core",
                              with_commas(diagnosis::syndromes.size() * options.plan.trials),
                              with_commas(options.plan.healthy_windows)));
  const diagnosis::Calibration calibration = calibrate(options.plan, [&] {
    if (console.stop_was_asked()) throw std::runtime_error("the calibration was stopped");
  });
  const std::string fragment = scenario_fragment(calibration, calibration_command(arguments));
  if (output) output.write(fragment);
  console.reply({.text = [&] { return std::string(fragment); },
                 .json = [&] { return calibration_json(calibration); }});
}

int run_diagnose(const Arguments& arguments, Console& console) {
  const DiagnoseOptions options(arguments);
  switch (options.task) {
    case DiagnoseOptions::Task::diagnose:
      diagnose_files(arguments, options, console);
      break;
    case DiagnoseOptions::Task::generate:
      generate_files(arguments, options, console);
      break;
    case DiagnoseOptions::Task::calibrate:
      calibrate_c4d(arguments, options, console);
      break;
  }
  return done;
}

}  // namespace

Command diagnose_command() {
  return {"diagnose", "[FILE|FOLDER]...",
          "Find what hangs or slows a job, and the nodes to drain, from its dumps or telemetry.",
          diagnose_option_list(), run_diagnose};
}

}  // namespace faultline::cli
