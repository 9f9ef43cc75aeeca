#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/context.hpp"
#include "diagnosis/dumps/evidence.hpp"
#include "diagnosis/phrases.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

/// Notes ranks that are behind the others although no rank waits.
void check_progress(Context& context) {
  for (std::size_t i = 0; i < context.activity.groups.size(); ++i) {
    std::int64_t latest = -1;
    std::vector<RankId> behind;
    for (const Participant& participant : context.activity.groups[i].participants)
      latest = std::max(latest, participant.finished);
    for (const Participant& participant : context.activity.groups[i].participants) {
      if (participant.finished >= 0 && participant.finished < latest)
        behind.push_back(participant.rank);
    }
    if (behind.empty()) continue;
    return context.mark_inconclusive(fmt::format(
        "others have left collective {} of {}, but not {}; the dumps may be of different moments",
        latest, in_quotes(context.telemetry.communicators[i].name),
        ranks_text(context.telemetry, behind)));
  }
}

void check_completeness(Context& context, const DumpEvidence& dumps) {
  std::vector<RankId> lacking;
  for (RankId rank = 0; rank < context.telemetry.ranks.size(); ++rank) {
    if (context.telemetry.ranks[rank].lacks_dump) lacking.push_back(rank);
  }
  if (!lacking.empty())
    context.mark_inconclusive("there is no dump of " + ranks_text(context.telemetry, lacking));
  if (!dumps.ran)
    context.mark_inconclusive("the dumps hold no collective; set TORCH_FR_BUFFER_SIZE");
  if (!dumps.outdated.empty()) {
    context.mark_inconclusive(
        fmt::format("others have got past what is dumped of {}; the dumps may be of different "
                    "moments or starts",
                    ranks_text(context.telemetry, {dumps.outdated.begin(), dumps.outdated.end()})));
  } else if (!dumps.of_one_moment) {
    context.mark_inconclusive(
        "some ranks have set up their groups again; give the dumps of one start of the job");
  } else if (context.findings.empty()) {
    check_progress(context);
    if (!dumps.doubts.empty()) context.mark_inconclusive(dumps.doubts.front());
  }
}

}  // namespace

void examine_dumps(Context& context) {
  const DumpEvidence& dumps = *context.telemetry.dumps;
  context.findings = dumps.mismatches;
  if (dumps.of_one_moment) find_hangs(context);
  if (dumps.hides_transfers && context.findings.size() > dumps.mismatches.size()) {
    context.notes.emplace_back(
        "Gloo records no send or receive, so a rank that waits in one looks frozen");
  }
  check_completeness(context, dumps);
  if (!dumps.untimed.empty()) {
    context.notes.push_back("stragglers were not looked for, as " + dumps.untimed);
  } else if (const std::size_t judged = find_stragglers(context);
             judged < context.telemetry.ranks.size()) {
    context.notes.push_back(
        fmt::format("{} of {} ranks have too few or too noisy timings to compare",
                    with_commas(context.telemetry.ranks.size() - judged),
                    with_commas(context.telemetry.ranks.size())));
  }
}

}  // namespace faultline::diagnosis
