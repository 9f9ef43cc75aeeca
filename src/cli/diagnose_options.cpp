#include "cli/diagnose_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <thread>

#include "faultline/core/duration.hpp"
#include "faultline/core/text.hpp"
#include "faultline/parallel/cores.hpp"

namespace faultline::cli {
namespace {

using Task = DiagnoseOptions::Task;

struct TaskOption {
  Option option;
  std::vector<Task> tasks;
};

std::vector<TaskOption> task_options() {
  const std::vector judging{Task::diagnose, Task::calibrate};
  const std::vector simulating{Task::generate, Task::calibrate};
  const std::vector any{Task::diagnose, Task::generate, Task::calibrate};
  return {
      {json_option(), judging},
      {{"output", "PATH", "write the diagnosis as JSON, the fragment, or a folder of telemetry",
        'o'},
       any},
      {force_option(), any},
      {{"drain", "", "print only the nodes to drain, as a Slurm host list"}, {Task::diagnose}},
      {{"hosts", "FILE", "the job's hosts in the order of their ranks, one on each line"},
       {Task::diagnose}},
      {{"threads", "N", "threads that read dumps; default one for each core"}, {Task::diagnose}},
      {{"hang-after", "TIME", "a wait this long is a hang; default 30s"}, judging},
      {{"slower-by", "SHARE", "the least slowdown to report; default 10%"}, judging},
      {{"ranks-per-node", "N", "for records that name no node; default 8, or as --hosts implies"},
       any},
      {{"generate", "", "write synthetic telemetry into the folder that -o names"},
       {Task::generate}},
      {{"fault", "FAULT",
        "inject a fault, as in slow_computation,rank=5,by=30%,at=20s; repeatable"},
       {Task::generate}},
      {{"iterations", "N", "iterations to generate; default 20"}, {Task::generate}},
      {{"format", "csv|jsonl", "the format to generate; default csv"}, {Task::generate}},
      {{"calibrate", "", "measure C4D on synthetic telemetry, and print a scenario fragment"},
       {Task::calibrate}},
      {{"trials", "N", "faults of each syndrome to calibrate on; default 1000"}, {Task::calibrate}},
      {{"windows", "N", "healthy windows to calibrate on; default 20 for each trial"},
       {Task::calibrate}},
      {{"slowdown", "SHARE", "calibrate on slowdowns of this size; default 20% to 100%"},
       {Task::calibrate}},
      {{"layout", "TxPxD",
        "tensor, pipeline and data parallelism of the synthetic job; default 8x4x4"},
       simulating},
      {{"micro-batches", "N", "micro-batches in each iteration; default 2"}, simulating},
      {{"jitter", "SHARE", "the noise in each step's time; default 5%"}, simulating},
      {{"missing", "SHARE", "the share of records that is lost; default 0.1%"}, simulating},
      {{"overlap", "SHARE", "the share of gradients reduced during computing; default 0%"},
       simulating},
      {{"last-stage", "SHARE", "the extra work of the last stage; default 15%"}, simulating},
      {{"nodes-per-pod", "N", "the size of a pod; default all nodes"}, simulating},
      {{"between-pods", "SHARE", "how much longer transfers between pods take; default 100%"},
       simulating},
      {{"seed", "S", "the random seed; default 1"}, simulating},
  };
}

void check_task(const Arguments& arguments, Task task, Problems& problems) {
  constexpr std::array names{"telemetry files", "--generate", "--calibrate"};
  const auto name = [&](Task each) { return names.at(static_cast<std::size_t>(each)); };
  for (const TaskOption& each : task_options()) {
    if (!arguments.has(each.option.name) ||
        std::count(each.tasks.begin(), each.tasks.end(), task) > 0) {
      continue;
    }
    problems.push_back({{"--" + each.option.name},
                        "",
                        fmt::format("it has no use with {}", name(task)),
                        "leave it out"});
  }
  if (task == Task::diagnose && arguments.files.empty()) {
    problems.push_back({{},
                        "",
                        "no telemetry is named",
                        "give files or a folder, or use --generate or --calibrate"});
  } else if (task != Task::diagnose && !arguments.files.empty()) {
    problems.push_back({{arguments.files.front()},
                        "",
                        fmt::format("{} reads no files", name(task)),
                        "name an output with -o"});
  }
  if (arguments.has("drain") && arguments.has("json")) {
    problems.push_back({{"--drain"}, "", "it prints nothing else", "write the JSON with -o FILE"});
  }
  if (arguments.has("between-pods") && !arguments.has("nodes-per-pod")) {
    problems.push_back({{"--between-pods"}, "", "the job has one pod", "add --nodes-per-pod N"});
  }
  if (arguments.value("hosts") == "") {
    problems.push_back({{"--hosts"}, "", "no file is named", "name one, or leave it out"});
  }
  if (task == Task::generate && !arguments.has("output")) {
    problems.push_back({{"--generate"}, "", "no folder is named", "add -o FOLDER"});
  }
}

void read_layout(const std::string& text, diagnosis::Training& job) {
  constexpr double most_ranks = 1 << 20;
  std::array<unsigned, 3> sizes{};
  char more = 0;
  const int read = std::sscanf(lowercase(text).c_str(), "%7ux%7ux%7u%c", sizes.data(), &sizes[1],
                               &sizes[2], &more);
  const double ranks = 1.0 * sizes[0] * sizes[1] * sizes[2];
  if (read != 3 || ranks < 2 || ranks > most_ranks) {
    throw BadValue(in_quotes(text) + " is not allowed",
                   "write it as in 8x4x4, for 2 to 1,048,576 ranks");
  }
  job.tensor = sizes[0];
  job.pipeline = sizes[1];
  job.data = sizes[2];
}

diagnosis::Format format_named(const std::string& text) {
  if (lowercase(text) == "csv") return diagnosis::Format::csv;
  if (lowercase(text) == "jsonl") return diagnosis::Format::json_lines;
  throw BadValue(in_quotes(text) + " is unknown", "use csv or jsonl");
}

double positive_seconds(const std::string& text) {
  const double seconds = std::chrono::duration<double>(parse_duration(text)).count();
  if (seconds > 0) return seconds;
  throw BadValue(in_quotes(text) + " is not allowed", "use a time above 0");
}

std::uint32_t usable_cores() {
  const std::uint32_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  const std::optional<CpuQuota> quota = cpu_quota();
  return quota && quota->cores < cores ? static_cast<std::uint32_t>(std::ceil(quota->cores))
                                       : cores;
}

void check_size(const DiagnoseOptions& options, Problems& problems) {
  constexpr double most_records = 2e8;
  const diagnosis::Training& job = options.plan.training;
  const double iterations = options.task == Task::generate ? options.iterations : 80;
  if (iterations * job.ranks() * (10.0 * job.micro_batches + (job.overlap > 0 ? 10 : 2)) >
      most_records) {
    problems.push_back({{"--layout"},
                        "",
                        "the job could have over 200 million records",
                        "use fewer ranks, iterations or micro-batches"});
  }
  if (options.task == Task::calibrate && job.ranks() <= job.ranks_per_node) {
    problems.push_back({{"--layout"}, "", "the job fits on one node", "use more ranks"});
  }
}

}  // namespace

DiagnoseOptions::DiagnoseOptions(const Arguments& arguments) {
  if (arguments.has("generate")) task = Task::generate;
  if (arguments.has("calibrate")) task = Task::calibrate;
  Problems problems;
  check_task(arguments, task, problems);
  const auto count = [&](const char* name, std::int64_t most, std::uint32_t& into) {
    into = static_cast<std::uint32_t>(arguments.whole(name, 1, most, problems).value_or(into));
  };
  const auto each = [&](const std::string& name, auto read) {
    for (const std::string& text : arguments.values(name)) {
      try {
        read(text);
      } catch (const BadValue& bad) {
        problems.push_back(bad.at({"--" + name}, ""));
      }
    }
  };
  const auto share = [&](const char* name, double least, double most, double& into) {
    each(name, [&](auto& text) { into = diagnosis::parse_share(text, least, most); });
  };

  diagnosis::Training& job = plan.training;
  each("layout", [&](auto& text) { read_layout(text, job); });
  count("ranks-per-node", 1 << 20, job.ranks_per_node);
  if (arguments.has("ranks-per-node")) ranks_per_node = job.ranks_per_node;
  threads = usable_cores();
  count("threads", 4'096, threads);
  count("micro-batches", 1'000, job.micro_batches);
  share("jitter", 0, 0.5, job.jitter);
  share("missing", 0, 0.9, job.missing);
  share("overlap", 0, 0.9, job.overlap);
  share("last-stage", 0, 1, job.last_stage);
  count("nodes-per-pod", 1 << 20, job.nodes_per_pod);
  share("between-pods", 0, 10, job.between_pods);
  each("hang-after", [&](auto& text) { plan.thresholds.hang_seconds = positive_seconds(text); });
  share("slower-by", 0.001, 5, plan.thresholds.slowdown);
  count("trials", 1'000'000, plan.trials);
  plan.healthy_windows = 20 * plan.trials;
  count("windows", 100'000'000, plan.healthy_windows);
  share("slowdown", 0, 10, plan.least_slowdown);
  if (arguments.has("slowdown")) plan.most_slowdown = plan.least_slowdown;
  plan.seed = static_cast<std::uint64_t>(
      arguments.whole("seed", 0, std::numeric_limits<std::int64_t>::max(), problems).value_or(1));
  count("iterations", 1'000'000, iterations);
  each("format", [&](auto& text) { format = format_named(text); });
  each("fault", [&](auto& text) { faults.push_back(diagnosis::parse_injection(text, job)); });
  if (task != Task::diagnose) check_size(*this, problems);
  throw_if_any(std::move(problems));
}

std::vector<Option> diagnose_option_list() {
  std::vector<Option> options;
  for (TaskOption& each : task_options()) options.push_back(std::move(each.option));
  return options;
}

std::string calibration_command(const Arguments& arguments) {
  std::string command = "faultline diagnose --calibrate";
  for (const auto& [name, values] : arguments.options) {
    if (name == "output" || values.back().empty()) continue;
    std::string value = printable(values.back());
    std::erase(value, ' ');
    command += fmt::format(" --{} {}", name, value);
  }
  return command;
}

}  // namespace faultline::cli
