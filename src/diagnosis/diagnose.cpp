#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "diagnosis/context.hpp"
#include "diagnosis/phrases.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

void note_coverage(Context& context, std::size_t judged, std::size_t all, const char* things) {
  if (judged == all) return;
  context.notes.push_back(fmt::format("{} of {} {} have too few or too noisy records to compare",
                                      with_commas(all - judged), with_commas(all), things));
  if (2 * judged < all) context.inconclusive = true;
}

void find_slowdowns(Context& context) {
  const Telemetry& telemetry = context.telemetry;
  if (telemetry.collectives.empty()) {
    context.notes.emplace_back(
        "without collective records, only slow communication was looked for");
    if (context.matrix.empty()) context.mark_inconclusive("there are no records");
    if (std::any_of(context.matrix.begin(), context.matrix.end(),
                    [](auto& cell) { return cell.stuck; })) {
      context.mark_inconclusive(
          "a transfer has not finished; add collective records to look for a hang");
    }
  } else {
    note_coverage(context, find_stragglers(context), telemetry.ranks.size(), "ranks");
  }
  if (!context.matrix.empty()) {
    note_coverage(context, find_slow_connections(context), context.matrix.size(), "connections");
    if (std::all_of(telemetry.transfers.begin(), telemetry.transfers.end(),
                    [](const Transfer& transfer) { return transfer.bytes == 0; })) {
      context.notes.emplace_back("transfers have no bytes, so all are taken to be of one size");
    }
  } else if (!telemetry.collectives.empty()) {
    context.notes.push_back(fmt::format(
        "without transfer times, communication was judged only by whole communicators: {} of {}",
        with_commas(find_slow_communicators(context)),
        with_commas(telemetry.communicators.size())));
  }
}

void note_gaps(Context& context) {
  const std::vector<Rank>& ranks = context.telemetry.ranks;
  if (context.activity.lost > 0) {
    context.notes.push_back(fmt::format("records are missing: sequence numbers have {}",
                                        counted(context.activity.lost, "gap", "gaps")));
  }
  const auto gap = std::adjacent_find(ranks.begin(), ranks.end(),
                                      [](auto& a, auto& b) { return a.number + 1 != b.number; });
  if (gap != ranks.end()) {
    context.notes.push_back(fmt::format(
        "rank numbers are left out, first {}; a rank with no record at all cannot be judged",
        gap->number + 1));
  }
}

/// A node that is known to be cut off accounts for its stuck connections and, where records are
/// lost, for its ranks that seem never to have entered.
void drop_explained_hangs(Context& context) {
  const auto is_cause = [](const Finding& finding) {
    return finding.syndrome == Syndrome::communication_hang && finding.suspect &&
           finding.suspect->part != Part::connection;
  };
  std::vector<bool> cut_off(context.telemetry.nodes.size());
  for (const Finding& finding : context.findings) {
    if (is_cause(finding))
      cut_off[context.telemetry.ranks[finding.suspect->ranks.front()].node] = true;
  }
  std::erase_if(context.findings, [&](const Finding& finding) {
    if (is_cause(finding) || !finding.suspect || !is_hang(finding.syndrome)) return false;
    if (finding.syndrome == Syndrome::non_communication_hang && context.activity.lost == 0)
      return false;
    const std::vector<RankId>& ranks = finding.suspect->ranks;
    return std::any_of(ranks.begin(), ranks.end(),
                       [&](RankId rank) { return cut_off[context.telemetry.ranks[rank].node]; });
  });
}

/// Both directions of a dead connection stall, and it is one fault.
void drop_repeated_connections(std::vector<Finding>& findings) {
  std::set<std::vector<RankId>> seen;
  std::erase_if(findings, [&](const Finding& finding) {
    return is_hang(finding.syndrome) && finding.suspect &&
           finding.suspect->part == Part::connection && !seen.insert(finding.suspect->ranks).second;
  });
}

std::vector<std::uint32_t> nodes_to_drain(const Telemetry& telemetry,
                                          const std::vector<Finding>& findings) {
  std::vector<RankId> ranks;
  for (const Finding& finding : findings) {
    if (!finding.suspect || finding.remedy != Remedy::drain) continue;
    ranks.insert(ranks.end(), finding.suspect->ranks.begin(), finding.suspect->ranks.end());
  }
  std::sort(ranks.begin(), ranks.end());
  std::vector<std::uint32_t> nodes;
  std::set<std::uint32_t> seen;
  for (const RankId rank : ranks) {
    const std::uint32_t node = telemetry.ranks[rank].node;
    if (seen.insert(node).second) nodes.push_back(node);
  }
  return nodes;
}

/// Findings of one syndrome on one node become one, of that node.
std::vector<Finding> merged_by_node(const Telemetry& telemetry, std::vector<Finding> findings) {
  std::vector<Finding> merged;
  std::map<std::tuple<Syndrome, Remedy, std::uint32_t>, std::size_t> places;
  for (Finding& finding : findings) {
    std::size_t place = merged.size();
    if (finding.suspect && finding.suspect->part != Part::connection &&
        finding.syndrome != Syndrome::mismatch &&
        nodes_of(telemetry, finding.suspect->ranks).size() == 1) {
      const std::uint32_t node = telemetry.ranks[finding.suspect->ranks.front()].node;
      place = places.try_emplace({finding.syndrome, finding.remedy, node}, place).first->second;
    }
    if (place == merged.size()) {
      merged.push_back(std::move(finding));
      continue;
    }
    Suspect& suspect = merged[place].suspect.value();
    std::vector<RankId>& ranks = suspect.ranks;
    ranks.insert(ranks.end(), finding.suspect->ranks.begin(), finding.suspect->ranks.end());
    std::sort(ranks.begin(), ranks.end());
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    suspect.part = ranks.size() > 1 ? Part::node : Part::rank;
    merged[place].evidence.push_back(finding.evidence.front());
  }
  return merged;
}

}  // namespace

std::vector<std::uint32_t> nodes_of(const Telemetry& telemetry, const std::vector<RankId>& ranks) {
  std::vector<std::uint32_t> nodes(ranks.size());
  std::transform(ranks.begin(), ranks.end(), nodes.begin(),
                 [&](RankId rank) { return telemetry.ranks[rank].node; });
  std::sort(nodes.begin(), nodes.end());
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

Diagnosis diagnose(const Telemetry& telemetry, const Thresholds& thresholds) {
  Context context{telemetry, thresholds, Activity(telemetry)};
  context.matrix = delay_matrix(telemetry, thresholds.slowdown, context.notes);
  if (const std::optional<Collective>& record = context.activity.restart) {
    context.mark_inconclusive(fmt::format(
        "the sequence numbers of {} in {} go back to {}; give the records of one start of the job",
        ranks_text(telemetry, {record->rank}),
        in_quotes(telemetry.communicators[record->communicator].name), record->sequence));
  } else {
    telemetry.dumps ? examine_dumps(context) : find_hangs(context);
    drop_explained_hangs(context);
    drop_repeated_connections(context.findings);
    if (!telemetry.dumps) find_slowdowns(context);
    note_gaps(context);
  }
  if (!telemetry.placement.empty()) context.notes.push_back(telemetry.placement);

  std::stable_sort(context.findings.begin(), context.findings.end(),
                   [](const Finding& a, const Finding& b) {
                     return std::pair(!is_slowdown(a.syndrome), a.slowdown) >
                            std::pair(!is_slowdown(b.syndrome), b.slowdown);
                   });
  Diagnosis diagnosis{
      .verdict = context.inconclusive ? Verdict::not_enough_evidence : Verdict::healthy,
      .findings = merged_by_node(telemetry, std::move(context.findings)),
      .notes = std::move(context.notes)};
  diagnosis.drain = nodes_to_drain(telemetry, diagnosis.findings);
  if (!diagnosis.findings.empty()) diagnosis.verdict = Verdict::faulty;
  for (const Cell& cell : context.matrix) {
    if (cell.series.size == 0) continue;
    diagnosis.delays.push_back({cell.source, cell.destination, 1 + cell.judgement.slowdown()});
  }
  return diagnosis;
}

}  // namespace faultline::diagnosis
