#include "cli/sampling_options.hpp"

#include <fmt/format.h>

#include <chrono>

#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"

namespace faultline::cli {
namespace {

/// I counts modulo N, so that an array from 0 to N - 1 and one from 1 to N both give all shards.
Shard parse_shard(const std::string& text, Problems& problems) {
  constexpr std::uint64_t most_shards = 1'000'000;
  Shard shard{0, 0};
  const std::size_t slash = text.find('/');
  if (slash != std::string::npos && read_number(text.substr(0, slash), shard.index) &&
      read_number(text.substr(slash + 1), shard.count) && shard.count >= 1 &&
      shard.count <= most_shards && shard.index <= shard.count) {
    return {shard.index % shard.count, shard.count};
  }
  problems.push_back({{"--shard"},
                      "",
                      in_quotes(text) + " is not allowed",
                      fmt::format("write I/N, with N up to {} and I from 0 to N - 1 or from 1 to N",
                                  with_commas(most_shards))});
  return {};
}

std::function<bool()> stop_condition(const Arguments& arguments, bool is_root,
                                     const Console& console, Problems& problems) {
  Duration limit = Duration::max();
  try {
    if (const auto text = arguments.value("max-wall-time")) limit = parse_duration(*text);
  } catch (const BadValue& bad) {
    problems.push_back(bad.at({"--max-wall-time"}, ""));
  }
  return [&console, is_root, limit, start = std::chrono::steady_clock::now()] {
    return console.stop_was_asked() ||
           (is_root && Duration(std::chrono::steady_clock::now() - start) >= limit);
  };
}

}  // namespace

Option threads_option() {
  return {"threads", "T", "threads of each rank; by default its share of the node's cores"};
}

Option resume_option() {
  return {"resume", "", "go on from the result file or its snapshot, if there is one"};
}

Option wall_time_option() {
  return {"max-wall-time", "TIME", "stop resumably after this long, as in 55min"};
}

Option shard_option() {
  return {"shard", "I/N", "sample only the Ith of N parts, for faultline merge to join"};
}

Option quiet_option() { return {"quiet", "", "show no progress"}; }

void read_sampling_options(const Arguments& arguments, const std::string& stem,
                           SamplingOptions& options) {
  options.force = arguments.has("force");
  options.resume = arguments.has("resume");
  options.threads = arguments.whole("threads", 1, limits::threads, options.problems);
  std::string name = stem;
  if (const auto shard = arguments.value("shard")) {
    options.shard = parse_shard(*shard, options.problems);
    name += fmt::format(".shard-{}-of-{}", options.shard.index, options.shard.count);
  }
  options.output = arguments.value("output").value_or(name + ".h5");
}

RunEvents console_events(const Arguments& arguments, bool is_root, Console& console,
                         Problems& problems) {
  RunEvents events{.should_stop = stop_condition(arguments, is_root, console, problems),
                   .warning = std::bind_front(&Console::message, &console, "warning")};
  if (arguments.has("quiet")) return events;
  events.note = std::bind_front(&Console::message, &console, "note");
  events.progress = std::bind_front(&Console::progress, &console);
  return events;
}

}  // namespace faultline::cli
