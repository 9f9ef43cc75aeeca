#include "cli/sampling_options.hpp"

#include <chrono>

#include "cli/signals.hpp"

namespace faultline::cli {

Option threads_option() {
  return {"threads", "T", "threads of each rank; by default its share of the node's cores"};
}

Option resume_option() {
  return {"resume", "", "go on from the result file or its snapshot, if there is one"};
}

Option wall_time_option() {
  return {"max-wall-time", "TIME", "stop resumably after this long, as in 55min"};
}

Option quiet_option() { return {"quiet", "", "show no progress"}; }

std::function<bool()> stop_condition(const Arguments& arguments, bool is_root, Problems& problems) {
  Duration limit = Duration::max();
  try {
    if (const auto text = arguments.value("max-wall-time")) limit = parse_duration(*text);
  } catch (const BadValue& bad) {
    problems.push_back(bad.at({"--max-wall-time"}, ""));
  }
  return [=, start = std::chrono::steady_clock::now()] {
    return stop_was_signalled() ||
           (is_root && Duration(std::chrono::steady_clock::now() - start) >= limit);
  };
}

}  // namespace faultline::cli
