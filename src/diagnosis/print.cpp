#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "diagnosis/dumps/evidence.hpp"
#include "diagnosis/host_list.hpp"
#include "diagnosis/phrases.hpp"
#include "faultline/core/input_error.hpp"
#include "faultline/core/text.hpp"
#include "faultline/diagnosis/diagnosis.hpp"

namespace faultline::diagnosis {
namespace {

using OrderedJson = nlohmann::ordered_json;

std::vector<std::string> node_names(const Telemetry& telemetry,
                                    const std::vector<std::uint32_t>& nodes) {
  std::vector<std::string> names(nodes.size());
  std::transform(nodes.begin(), nodes.end(), names.begin(),
                 [&](std::uint32_t node) { return telemetry.nodes[node]; });
  return names;
}

std::string nodes_text(const Telemetry& telemetry, const std::vector<std::uint32_t>& nodes) {
  constexpr std::size_t most_named = 8;
  std::vector<std::string> names = node_names(telemetry, nodes);
  if (names.size() > most_named) {
    names.resize(most_named);
    names.push_back(with_commas(nodes.size() - most_named) + " more");
  }
  return listed(names, "and");
}

std::string advice(const Telemetry& telemetry, const Diagnosis& diagnosis) {
  const auto any = [&](Remedy remedy) {
    return std::any_of(diagnosis.findings.begin(), diagnosis.findings.end(),
                       [&](const Finding& finding) { return finding.remedy == remedy; });
  };
  if (const std::vector<std::uint32_t>& nodes = diagnosis.drain; !nodes.empty()) {
    return fmt::format("Drain {}, and restart without {}.{}", nodes_text(telemetry, nodes),
                       nodes.size() == 1 ? "it" : "them",
                       telemetry.is_named(*std::max_element(nodes.begin(), nodes.end()))
                           ? ""
                           : " For host names, add --hosts FILE.");
  }
  if (any(Remedy::fix_program)) {
    return "Drain nothing: this is a bug in the program, and other nodes would not help.";
  }
  if (any(Remedy::check_design)) return "Drain nothing, unless the stages should have equal work.";
  if (any(Remedy::drain)) return "Drain nothing yet: test the network between the ranks above.";
  return "Drain nothing.";
}

std::uint64_t collective_count(const Telemetry& telemetry) {
  return telemetry.dumps ? telemetry.dumps->calls : telemetry.collectives.size();
}

std::string suspect_text(const Telemetry& telemetry, const Suspect& suspect) {
  const auto node = [&](RankId rank) { return telemetry.nodes[telemetry.ranks[rank].node]; };
  const RankId first = suspect.ranks.front();
  if (suspect.part == Part::node) {
    return fmt::format("{} ({})", node(first), ranks_text(telemetry, suspect.ranks));
  }
  if (suspect.part == Part::connection) {
    const RankId second = suspect.ranks.back();
    return fmt::format("connection {}, from {} to {}", connection_text(telemetry, first, second),
                       node(first), node(second));
  }
  return fmt::format("{} on {}{}", ranks_text(telemetry, suspect.ranks),
                     nodes_text(telemetry, nodes_of(telemetry, suspect.ranks)),
                     suspect.part == Part::rank ? "" : ", as a " + name_of(suspect.part));
}

std::string headline(const Telemetry& telemetry, const Finding& finding) {
  constexpr std::array titles{"Communication hang", "Non-communication hang", "Slow communication",
                              "Slow computation", "Mismatched call"};
  return fmt::format("{}: {}", titles.at(static_cast<std::size_t>(finding.syndrome)),
                     finding.suspect ? suspect_text(telemetry, *finding.suspect)
                                     : "not enough evidence to name a suspect");
}

OrderedJson suspect_json(const Telemetry& telemetry, const Suspect& suspect) {
  OrderedJson json{{"kind", name_of(suspect.part)}};
  std::set<std::uint32_t> seen;
  for (const RankId rank : suspect.ranks) {
    json["ranks"].push_back(telemetry.ranks[rank].number);
    const std::uint32_t node = telemetry.ranks[rank].node;
    if (seen.insert(node).second) json["nodes"].push_back(telemetry.nodes[node]);
  }
  return json;
}

double to_4_places(double value) { return std::round(value * 1e4) / 1e4; }

OrderedJson matrix_json(const Telemetry& telemetry, const std::vector<Delay>& delays) {
  OrderedJson sources = OrderedJson::array();
  OrderedJson destinations = OrderedJson::array();
  OrderedJson ratios = OrderedJson::array();
  for (const Delay& delay : delays) {
    sources.push_back(telemetry.ranks[delay.source].number);
    destinations.push_back(telemetry.ranks[delay.destination].number);
    ratios.push_back(to_4_places(delay.ratio));
  }
  return {{"source", sources}, {"destination", destinations}, {"ratio", ratios}};
}

}  // namespace

std::string name_of(Syndrome syndrome) {
  constexpr std::array names{"communication_hang", "non_communication_hang", "slow_communication",
                             "slow_computation", "mismatch"};
  return names.at(static_cast<std::size_t>(syndrome));
}

std::string name_of(Part part) {
  constexpr std::array names{"rank", "node", "sender", "receiver", "connection"};
  return names.at(static_cast<std::size_t>(part));
}

std::string diagnosis_text(const Telemetry& telemetry, const Diagnosis& diagnosis) {
  constexpr std::size_t most_findings = 20;
  constexpr std::size_t most_lines = 6;
  std::string text;
  const auto line = [&](const std::string& words) { text += printable(words) + '\n'; };
  const auto rest = [&](const char* indent, std::size_t all, std::size_t most) {
    if (all > most) line(fmt::format("{}and {} more; see --json", indent, all - most));
  };
  if (diagnosis.verdict == Verdict::healthy) line("Healthy");
  if (diagnosis.verdict == Verdict::not_enough_evidence) line("Not enough evidence");
  for (std::size_t i = 0; i < std::min(diagnosis.findings.size(), most_findings); ++i) {
    const Finding& finding = diagnosis.findings[i];
    if (i > 0) line("");
    line(headline(telemetry, finding));
    for (std::size_t k = 0; k < std::min(finding.evidence.size(), most_lines); ++k) {
      line("  " + finding.evidence[k]);
    }
    rest("  ", finding.evidence.size(), most_lines);
  }
  rest("", diagnosis.findings.size(), most_findings);
  const std::string records =
      telemetry.dumps
          ? counted(collective_count(telemetry), "call", "calls")
          : counted(collective_count(telemetry), "collective record", "collective records") +
                " and " + counted(telemetry.transfers.size(), "transfer", "transfers");
  text += fmt::format("\nFrom {} of {} on {}.\n", records,
                      counted(telemetry.ranks.size(), "rank", "ranks"),
                      counted(telemetry.nodes.size(), "node", "nodes"));
  for (const std::string& note : diagnosis.notes) line("Note: " + note + ".");
  line("");
  line(advice(telemetry, diagnosis));
  return text;
}

std::string diagnosis_json(const Telemetry& telemetry, const Diagnosis& diagnosis) {
  constexpr std::array verdicts{"healthy", "faulty", "not_enough_evidence"};
  OrderedJson findings = OrderedJson::array();
  for (const Finding& finding : diagnosis.findings) {
    findings.push_back(
        {{"syndrome", name_of(finding.syndrome)},
         {"summary", headline(telemetry, finding)},
         {"suspect", finding.suspect ? suspect_json(telemetry, *finding.suspect) : OrderedJson()},
         {"slowdown", is_slowdown(finding.syndrome) ? OrderedJson(to_4_places(finding.slowdown))
                                                    : OrderedJson()},
         {"evidence", finding.evidence}});
  }
  const OrderedJson json{{"format", "faultline-diagnosis"},
                         {"format_version", 1},
                         {"verdict", verdicts.at(static_cast<std::size_t>(diagnosis.verdict))},
                         {"findings", findings},
                         {"drain", node_names(telemetry, diagnosis.drain)},
                         {"advice", advice(telemetry, diagnosis)},
                         {"notes", diagnosis.notes},
                         {"ranks", telemetry.ranks.size()},
                         {"nodes", telemetry.nodes.size()},
                         {"collectives", collective_count(telemetry)},
                         {"transfers", telemetry.transfers.size()},
                         {"delay_matrix", matrix_json(telemetry, diagnosis.delays)}};
  return json.dump(2, ' ', true, OrderedJson::error_handler_t::replace) + '\n';
}

std::string drain_list(const Telemetry& telemetry, const Diagnosis& diagnosis) {
  for (const std::uint32_t node : diagnosis.drain) {
    const std::string& name = telemetry.nodes[node];
    if (telemetry.is_named(node) && is_host_name(name)) continue;
    throw InputError(
        {{"--drain"},
         "",
         telemetry.is_named(node)
             ? in_quotes(name) + " should be drained, but a Slurm host list cannot hold that name"
             : name + " should be drained, but nothing gives its host's name",
         "add --hosts FILE with Slurm's names, as `scontrol show hostnames` prints them"});
  }
  return host_list(node_names(telemetry, diagnosis.drain));
}

}  // namespace faultline::diagnosis
