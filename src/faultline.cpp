#include "faultline/faultline.hpp"

#include "faultline/learning/learn.hpp"
#include "faultline/runner/run.hpp"

namespace faultline {

Summary simulate(const Scenario& scenario, int threads) {
  // The scenario goes through text, so that fields that were set by hand are validated too.
  return run_in_memory(learn_from_today(parse_scenario(to_stored_text(scenario))), threads);
}

Summary read_summary(const std::filesystem::path& result) {
  return read_stored_summary(result).summary;
}

}  // namespace faultline
