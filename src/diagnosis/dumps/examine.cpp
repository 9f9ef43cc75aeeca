#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/case.hpp"
#include "diagnosis/dumps/evidence.hpp"
#include "diagnosis/phrases.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

/// Nobody waits, but some have not got as far as others.
void check_progress(Case& at) {
  for (std::size_t i = 0; i < at.activity.groups.size(); ++i) {
    std::int64_t latest = -1;
    std::vector<RankId> behind;
    for (const Seat& seat : at.activity.groups[i].seats) latest = std::max(latest, seat.finished);
    for (const Seat& seat : at.activity.groups[i].seats) {
      if (seat.finished >= 0 && seat.finished < latest) behind.push_back(seat.rank);
    }
    if (behind.empty()) continue;
    return at.doubt(fmt::format(
        "others have left collective {} of {}, but not {}; the dumps may be of different moments",
        latest, in_quotes(at.telemetry.communicators[i].name), ranks_text(at.telemetry, behind)));
  }
}

void check_completeness(Case& at, const DumpEvidence& dumps) {
  std::vector<RankId> lacking;
  for (RankId rank = 0; rank < at.telemetry.ranks.size(); ++rank) {
    if (at.telemetry.ranks[rank].lacks_dump) lacking.push_back(rank);
  }
  if (!lacking.empty()) at.doubt("there is no dump of " + ranks_text(at.telemetry, lacking));
  if (!dumps.ran) at.doubt("the dumps hold no collective; set TORCH_FR_BUFFER_SIZE");
  if (!dumps.outdated.empty()) {
    at.doubt(
        fmt::format("others have got past what is dumped of {}; the dumps may be of different "
                    "moments or starts",
                    ranks_text(at.telemetry, {dumps.outdated.begin(), dumps.outdated.end()})));
  } else if (!dumps.of_one_moment) {
    at.doubt("some ranks have set up their groups again; give the dumps of one start of the job");
  } else if (at.findings.empty()) {
    check_progress(at);
    if (!dumps.doubts.empty()) at.doubt(dumps.doubts.front());
  }
}

}  // namespace

void examine_dumps(Case& at) {
  const DumpEvidence& dumps = *at.telemetry.dumps;
  at.findings = dumps.mismatches;
  if (dumps.of_one_moment) find_hangs(at);
  if (dumps.hides_transfers && at.findings.size() > dumps.mismatches.size()) {
    at.notes.emplace_back(
        "Gloo records no send or receive, so a rank that waits in one looks frozen");
  }
  check_completeness(at, dumps);
  if (!dumps.untimed.empty()) {
    at.notes.push_back("stragglers were not looked for, as " + dumps.untimed);
  } else if (const std::size_t judged = find_stragglers(at); judged < at.telemetry.ranks.size()) {
    at.notes.push_back(fmt::format("{} of {} ranks have too few or too noisy timings to compare",
                                   with_commas(at.telemetry.ranks.size() - judged),
                                   with_commas(at.telemetry.ranks.size())));
  }
}

}  // namespace faultline::diagnosis
