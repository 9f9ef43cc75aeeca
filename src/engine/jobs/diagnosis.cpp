#include "engine/jobs/diagnosis.hpp"

namespace faultline {

Diagnosis::Diagnosis(const JobModel& job, const std::vector<Mode>& modes)
    : plan_(job.diagnosis),
      people_can_fail_(plan_.wrong_node + plan_.no_node > 0 ||
                       std::ranges::any_of(modes, [](const Mode& mode) { return mode.found < 1; })),
      relapses_(plan_.relapse),
      isolations_(plan_.isolate) {
  if (plan_.group) {
    group_searches_.emplace(plan_.group->diagnose);
  }
  for (std::size_t syndrome = 0; syndrome < syndrome_count; ++syndrome) {
    if (const std::optional<SyndromePlan>& seen = plan_.c4d[syndrome]) {
      c4d_detections_[syndrome].emplace(seen->detect);
      has_c4d_ = true;
    }
  }
}

void Diagnosis::restart(TrajectoryKey key) {
  static constexpr std::array purposes{Purpose("diagnosis by people"), Purpose("diagnosis by C4D")};
  if (people_can_fail_) people_ = Stream(key, purposes[0]);
  if (has_c4d_) c4d_ = Stream(key, purposes[1]);
  relapses_.restart(key);
  isolations_.restart(key);
  if (group_searches_) group_searches_->restart(key);
  for (std::optional<VariateStream>& stream : c4d_detections_) {
    if (stream) stream->restart(key);
  }
}

Verdict Diagnosis::judge(const Mode& mode, double detect, double diagnose) {
  Verdict verdict = by_people(mode, detect, diagnose);
  const auto syndrome = static_cast<std::size_t>(mode.syndrome);
  if (!plan_.c4d[syndrome]) return verdict;
  const SyndromePlan& c4d = *plan_.c4d[syndrome];
  const double seen = std::min(verdict.detect, c4d_detections_[syndrome]->next());
  const double uniform = open_uniform(c4d_.next());
  if (uniform < c4d.localise && !mode.localisable)
    return {.detect = seen, .diagnose = diagnose, .blame = {}};
  if (uniform < c4d.localise) {
    const bool wrong = mode.on_record && uniform < c4d.localise * c4d.wrong_node;
    return {.detect = seen,
            .diagnose = isolations_.next(),
            .blame = {.on = wrong ? Blame::bystander : Blame::culprit},
            .by_c4d = true};
  }
  // A job that has stopped is noticed all the same. A straggler is not.
  if (mode.effect.reaction != Reaction::runs_on) verdict.detect = seen;
  return verdict;
}

Verdict Diagnosis::by_people(const Mode& mode, double detect, double diagnose) {
  const double uniform = people_can_fail_ ? open_uniform(people_.next()) : 0;
  if (uniform >= mode.found) return {.detect = never, .diagnose = 0, .blame = {}};
  Verdict verdict{detect, diagnose, {}};
  if (!mode.on_record || mode.effect.announced) return verdict;
  if (uniform < mode.found * plan_.wrong_node) {
    verdict.blame.on = Blame::bystander;
  } else if (uniform < mode.found * (plan_.wrong_node + plan_.no_node)) {
    verdict.blame.on = Blame::nobody;
  }
  if (group_searches_) {
    verdict.diagnose = group_searches_->next();
    verdict.blame.with_group = verdict.blame.on != Blame::nobody;
  }
  return verdict;
}

}  // namespace faultline
