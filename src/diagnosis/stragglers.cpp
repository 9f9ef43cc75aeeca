// A rank that comes late to a collective was either computing or waiting in another one. Taking
// out all its waiting leaves the ranks that are late by themselves, at which every chain ends.

#include <fmt/format.h>

#include "diagnosis/comparisons.hpp"
#include "diagnosis/dumps/evidence.hpp"
#include "diagnosis/phrases.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

class StragglerReport {
 public:
  StragglerReport(const Telemetry& telemetry, std::span<const Activity::Group> groups,
                  const Comparisons& comparisons)
      : telemetry_(telemetry),
        groups_(groups),
        latecomers_(comparisons.latecomers),
        holds_up_(telemetry.ranks.size()) {
    for (const auto& own : comparisons.by_rank) held_.push_back(own && own->judgement.slow);
    for (std::size_t i = 0; i < latecomers_.size(); ++i) {
      if (latecomers_[i].seconds > 0) holds_up_[latecomers_[i].rank].push_back(i);
    }
  }

  Finding finding(RankId rank, const Comparison& own) {
    std::vector<std::string> evidence{
        fmt::format("{} computes {}", ranks_text(telemetry_, {rank}),
                    longer_text(own.judgement, "its peers in " + name(own.communicator)))};
    if (own.heavier_stage) {
      evidence.emplace_back(
          "they are other stages of a pipeline, whose work may be lighter by design");
    }
    for (const std::size_t i : holds_up_[rank]) {
      evidence.push_back(fmt::format(
          "it came last to {} of {} collectives of {}, where the others waited {} in all",
          latecomers_[i].times_last, latecomers_[i].collectives, name(i),
          seconds_text(latecomers_[i].seconds)));
    }
    add_victims(rank, evidence);
    return {Syndrome::slow_computation, Suspect{Part::rank, {rank}}, std::move(evidence),
            own.judgement.slowdown(), own.heavier_stage ? Remedy::check_design : Remedy::drain};
  }

 private:
  [[nodiscard]] std::string name(std::size_t communicator) const {
    return in_quotes(telemetry_.communicators[communicator].name);
  }

  /// Follows the waiting outward from a straggler.
  void add_victims(RankId origin, std::vector<std::string>& evidence) {
    std::vector<RankId> chain{origin};
    std::size_t communicators = 0;
    for (std::size_t i = 0; i < chain.size(); ++i) {
      for (const std::size_t communicator : holds_up_[chain[i]]) {
        ++communicators;
        for (const Participant& participant : groups_[communicator].participants) {
          if (!held_[participant.rank]) chain.push_back(participant.rank);
          held_[participant.rank] = true;
        }
      }
    }
    if (chain.size() == 1) return;
    evidence.push_back(fmt::format("it holds up {} through {}",
                                   counted(chain.size() - 1, "rank", "ranks"),
                                   counted(communicators, "communicator", "communicators")));
  }

  const Telemetry& telemetry_;
  std::span<const Activity::Group> groups_;
  std::span<const Latecomer> latecomers_;
  std::vector<std::vector<std::size_t>> holds_up_;  // by rank, communicators
  std::vector<bool> held_;                          // by rank: it is accounted for
};

}  // namespace

std::size_t find_stragglers(Context& context) {
  const std::span<const Activity::Group> groups =
      context.telemetry.dumps ? context.telemetry.dumps->timed : context.activity.groups;
  const Comparisons comparisons = compare_ranks(context, groups);
  StragglerReport report(context.telemetry, groups, comparisons);
  std::size_t decided = 0;
  std::vector<RankId> heavier;
  for (RankId rank = 0; rank < comparisons.by_rank.size(); ++rank) {
    const std::optional<Comparison>& own = comparisons.by_rank[rank];
    if (!own) continue;
    ++decided;
    if (own->judgement.slow) {
      context.findings.push_back(report.finding(rank, *own));
    } else if (own->heavier_stage) {
      heavier.push_back(rank);
    }
  }
  if (!heavier.empty()) {
    context.notes.push_back(
        fmt::format("the first or last stage ({}) has more work than its neighbour from the start, "
                    "and no replica to compare with, so that is taken to be by design",
                    ranks_text(context.telemetry, heavier)));
  }
  return decided;
}

}  // namespace faultline::diagnosis
