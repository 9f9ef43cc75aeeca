#include "study/sampling.hpp"

#include "faultline/study/experiment.hpp"
#include "faultline/study/run.hpp"
#include "study/on_root.hpp"

namespace faultline {

Stretch sample_rest(World& world, int threads, const Study& study, Range wanted, SavedRun& run,
                    const Supervision& supervision, const std::function<void()>& between) {
  Team team(world, threads, experiment_for(study.scenario, study.model, study.measures));
  Stretch stretch;
  for (bool first = true; !stretch.stopped; first = false) {
    std::string next;
    try {
      next = on_root(world, [&] {
        if (study.is_complete(run, wanted)) return std::string();
        if (!first) between();
        const std::uint64_t done = run.done().end;
        ByteWriter out;
        out.put(Range{done, study.precision ? std::min(PrecisionGoal::next_test(done), wanted.end)
                                            : wanted.end});
        return out.take();
      });
    } catch (const RunError& error) {
      return {stretch.end, true, error.what()};
    }
    if (next.empty()) break;
    stretch = team.sample(ByteReader(next).get<Range>(), run.tally, supervision);
  }
  return stretch;
}

}  // namespace faultline
