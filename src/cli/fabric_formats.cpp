#include "cli/fabric_formats.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "cli/terminal.hpp"
#include "faultline/core/text.hpp"
#include "faultline/topology/topologies.hpp"

namespace faultline::cli {
namespace {

using FabricJson = nlohmann::ordered_json;
using FabricRows = std::vector<std::vector<std::string>>;

NetworkShape shape_in(const FabricView& view) {
  return {*view.scenario.network, view.scenario.cluster};
}

double gbps_per_gpu(const FabricView& view) {
  const NetworkShape shape = shape_in(view);
  return view.scenario.network->link_gbps * static_cast<double>(shape.nics * shape.nic_ports) /
         static_cast<double>(view.scenario.cluster.gpus_per_node);
}

std::string tier_name(std::size_t tier) { return name_of(static_cast<NetworkTier>(tier)); }

std::uint32_t units_in_tier(const FabricView& view, Unit unit, std::size_t tier) {
  return units_like(view.plan, {unit, {static_cast<NetworkTier>(tier)}});
}

std::string fabric_size_text(const FabricView& view) {
  const NetworkShape shape = shape_in(view);
  const auto tiers = static_cast<std::size_t>(shape.tiers);
  FabricRows rows{{"Tier", "Switches", "Downlinks"}};
  for (std::size_t tier = 0; tier < tiers; ++tier) {
    rows.push_back({tier_name(tier), with_commas(units_in_tier(view, Unit::network_switch, tier)),
                    with_commas(units_in_tier(view, Unit::link, tier))});
  }
  const std::string kind = fabric::rules_of(view.scenario.network->topology).describe(shape);
  return fmt::format("{}: {} with {} of {} x {:g} Gb/s\n\n{}", kind,
                     counted(static_cast<std::uint64_t>(shape.places), "node", "nodes"),
                     counted(static_cast<std::uint64_t>(shape.nics), "NIC", "NICs"),
                     shape.nic_ports, view.scenario.network->link_gbps, table(rows));
}

std::string fabric_faults_text(const FabricView& view) {
  if (view.faults.empty()) return "";
  std::string text = "\nFaults\n";
  for (const GivenFault& fault : view.faults) {
    const auto& left = fault.how.bandwidth;
    text += fmt::format("  {} {}\n", name_of(view.plan, fault),
                        left ? fmt::format("has {:g} of its bandwidth", *left) : "is down");
  }
  const std::span cut_off(view.surveys.front().cut_off);
  if (cut_off.empty()) return text + "  No node is cut off.\n";
  const auto shown = cut_off.first(std::min<std::size_t>(cut_off.size(), 8));
  return text + fmt::format("  {} cut off ({}{}); spares are assumed to replace them.\n",
                            counted(cut_off.size(), "node is", "nodes are"), fmt::join(shown, ", "),
                            shown.size() < cut_off.size() ? ", ..." : "");
}

std::string collective_text(const FabricView& view, std::size_t phase) {
  const auto gbps = [&](double share) { return fmt::format("{:.1f}", share * gbps_per_gpu(view)); };
  FabricRows rows{{"Bus bandwidth", "Of ideal", "Gb/s per GPU"}};
  for (const int level : BusBandwidth::percentiles) rows[0].push_back(fmt::format("p{:02}", level));
  for (const FabricSurvey& each : view.surveys) {
    const BusBandwidth& bandwidth = each.collectives[phase].bus_bandwidth;
    rows.push_back({name_of(each.routing), percent(bandwidth.mean, 1), gbps(bandwidth.mean)});
    if (each.hashings == 0) continue;
    for (const double share : bandwidth.at) rows.back().push_back(gbps(share));
  }
  const Routing routing = view.scenario.network->routing;
  const CollectiveSurvey& chosen =
      view.surveys[static_cast<std::size_t>(routing)].collectives[phase];
  FabricRows links{{"Hottest links under " + name_of(routing), "Load"}};
  for (const LinkLoad& link : chosen.hottest) {
    links.push_back({link.from + " -> " + link.to, fmt::format("{:.2f}", link.load)});
  }
  return fmt::format("\nTraffic: {}, {} of an ideal step\n{}\n{}", name_of(chosen.collective),
                     percent(chosen.share, 1), table(rows), table(links));
}

FabricJson collective_json(const FabricView& view, const CollectiveSurvey& found) {
  const BusBandwidth& bandwidth = found.bus_bandwidth;
  const double ideal = gbps_per_gpu(view);
  FabricJson gbps{{"mean", ideal * bandwidth.mean}, {"stderr", ideal * bandwidth.standard_error}};
  for (std::size_t i = 0; i < bandwidth.at.size(); ++i) {
    gbps[fmt::format("p{:02}", BusBandwidth::percentiles[i])] = ideal * bandwidth.at[i];
  }
  FabricJson hottest = FabricJson::array();
  for (const LinkLoad& link : found.hottest) {
    hottest.push_back({{"from", link.from}, {"to", link.to}, {"load", link.load}});
  }
  FabricJson loads;
  for (std::size_t tier = 0; tier < found.loads_by_tier.size(); ++tier) {
    FabricJson& counts = loads[tier_name(tier)] = FabricJson::array();
    for (const auto& [load, count] : found.loads_by_tier[tier]) {
      counts.push_back({{"load", load}, {"count", count}});
    }
  }
  return {{"share_of_step", found.share},
          {"share_of_ideal", bandwidth.mean},
          {"bus_gbps_per_gpu", gbps},
          {"hottest", hottest},
          {"loads", loads}};
}

std::string planned_path_text(const PlannedPath& path, bool as_json) {
  const char* owner = path.of_job ? "job" : "tenant";
  const auto via = std::span(path.stops).subspan(1, path.stops.size() - 2);
  if (!as_json) {
    return fmt::format("{},{},{},{},{},{},{},{}", name_of(path.collective), owner, path.connection,
                       path.queue_pair, path.share, path.stops.front(), path.stops.back(),
                       fmt::join(via, " > "));
  }
  // Faultline generates all these names, so none needs escaping.
  return fmt::format(R"({{"collective":"{}","owner":"{}","connection":{},"queue_pair":{},)"
                     R"("share":{},"from":"{}","to":"{}","via":["{}"]}})",
                     name_of(path.collective), owner, path.connection, path.queue_pair, path.share,
                     path.stops.front(), path.stops.back(), fmt::join(via, R"(",")"));
}

}  // namespace

std::string fabric_text(const FabricView& view) {
  std::string text = view.scenario.title.empty() ? "" : printable(view.scenario.title) + "\n\n";
  text += fabric_size_text(view) + fabric_faults_text(view);
  const std::size_t phases = view.surveys.front().collectives.size();
  if (phases == 0) return text + "\nThe job sends nothing between nodes.\n";
  for (std::size_t phase = 0; phase < phases; ++phase) text += collective_text(view, phase);
  FabricRows rows;
  for (const FabricSurvey& each : view.surveys) {
    rows.push_back({name_of(each.routing), fmt::format("{:.3f}", each.pace)});
  }
  return text + fmt::format(
                    "\nStep time relative to a non-blocking fabric\n{}\nECMP's figures come from "
                    "{} sampled hashings.\n",
                    table(rows), with_commas(view.surveys.front().hashings));
}

std::string fabric_json(const FabricView& view) {
  const NetworkShape shape = shape_in(view);
  FabricJson all{{"topology", name_of(view.scenario.network->topology)},
                 {"routing", name_of(view.scenario.network->routing)},
                 {"nodes", shape.places},
                 {"nics_per_node", shape.nics},
                 {"ideal_gbps_per_gpu", gbps_per_gpu(view)},
                 {"faults", FabricJson::array()},
                 {"cut_off", view.surveys.front().cut_off}};
  for (std::size_t tier = 0; tier < static_cast<std::size_t>(shape.tiers); ++tier) {
    all["switches"][tier_name(tier)] = units_in_tier(view, Unit::network_switch, tier);
    all["links"][tier_name(tier)] = units_in_tier(view, Unit::link, tier);
  }
  for (const GivenFault& fault : view.faults) {
    all["faults"].push_back(
        {{"name", name_of(view.plan, fault)}, {"bandwidth", fault.how.bandwidth.value_or(0)}});
  }
  for (const FabricSurvey& each : view.surveys) {
    FabricJson collectives = FabricJson::object();
    for (const CollectiveSurvey& found : each.collectives) {
      collectives[name_of(found.collective)] = collective_json(view, found);
    }
    all["routings"][name_of(each.routing)] = {
        {"pace", each.pace}, {"hashings", each.hashings}, {"collectives", collectives}};
  }
  return all.dump(2) + '\n';
}

void write_path_plan(const FabricView& view, bool as_json, File file) {
  std::string text = as_json ? "[" : "collective,owner,connection,queue_pair,share,from,to,via";
  std::uint64_t written = 0;
  const auto flush = [&] {
    file.write_at(written, std::as_bytes(std::span(text)));
    written += text.size();
    text.clear();
  };
  const char* separator = "\n";
  each_planned_path(view.plan, view.faults, [&](const PlannedPath& path) {
    text += separator + planned_path_text(path, as_json);
    if (as_json) separator = ",\n";
    if (text.size() > 1 << 20) flush();
  });
  text += as_json ? "\n]\n" : "\n";
  flush();
  file.finish();
}

}  // namespace faultline::cli
