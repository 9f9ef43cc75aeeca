#include "faultline/faultline.hpp"

#include "faultline/learning/learn.hpp"
#include "faultline/parallel/cores.hpp"
#include "faultline/store/result_file.hpp"
#include "study/sampling.hpp"

namespace faultline {

Summary simulate(const Scenario& scenario, int threads) {
  // Through text, so that a scenario whose fields were set by hand is validated too.
  Study study(learn_from_today(parse_scenario(to_toml(scenario))));
  study.scenario.run.samples = false;
  SingleRank world;
  SavedRun run = study.new_run(0);
  const Stretch last = sample_rest(world, threads > 0 ? threads : default_threads(world), study,
                                   study.all(), run, {}, [] {});
  if (last.stopped) throw std::runtime_error(last.error);
  return study.summary_of(run, study.all());
}

Summary read_summary(const std::filesystem::path& result) {
  return read_stored_summary(result).summary;
}

}  // namespace faultline
