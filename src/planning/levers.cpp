#include "planning/levers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "faultline/scenario/racks.hpp"
#include "planning/grid.hpp"
#include "planning/present.hpp"
#include "planning/values.hpp"
#include "scenario/toml_text.hpp"

namespace faultline::planning {
namespace {

bool holds_time(const Node& value) {
  const std::optional<Amount> amount = amount_of(value);
  return (amount && amount->is_time && amount->value > 0) ||
         std::any_of(value.children.begin(), value.children.end(), holds_time);
}

/// Multiplies every duration in the value, and so scales the variates of a distribution.
Node stretched(Node value, double factor) {
  const std::optional<Amount> amount = amount_of(value);
  if (amount && amount->is_time)
    value.value = unquoted(toml_of(Amount{factor * amount->value, true}));
  for (Node& child : value.children) child = stretched(child, factor);
  return value;
}

void find_levers(const Node& table, const std::string& path, std::vector<std::string>& keys) {
  const std::set<std::string> tables{"job", "run", "today", "cost", "sla", "replay", "prior"};
  const std::set<std::string> facts{"age", "first", "step_time"};
  const std::set<std::string> demand{"every", "work", "submit", "deadline", "limit"};
  const std::set<std::string> terms_of_service{"request", "token_time", "max_wait", "objective"};
  const std::set<std::string> numbers{"fit",     "afr",        "cycles",   "crews",
                                      "reserve", "write_gb_s", "read_gb_s"};
  for (const Node& value : table.children) {
    const std::string key = dotted(path, value.name);
    if (key == "title" || tables.contains(key)) continue;
    const bool is_of_group = path.starts_with("jobs.") && parse_key(path, {}).size() == 2;
    if (is_of_group && demand.contains(value.name)) continue;
    if (path.starts_with("services.") && terms_of_service.contains(value.name)) continue;
    if (value.is_table() &&
        (path == "failure" || path == "jobs" || value.find("dist") == nullptr)) {
      find_levers(value, key, keys);
    } else if (numbers.contains(value.name) ? amount_of(value).value_or(Amount{}).value > 0
                                            : !facts.contains(value.name) && holds_time(value)) {
      keys.push_back(key);
    }
  }
}

/// A count moves by at least one.
double scaled_count(double count, double factor) {
  return factor < 1 ? std::floor(count * factor) : std::max(std::ceil(count * factor), count + 1);
}

/// Setting cluster.nodes drops cluster.racks, and so the size of a rack if only that asked for one.
std::vector<std::string> size_settings(const Scenario& scenario, std::int64_t nodes) {
  std::vector<std::string> settings{fmt::format("cluster.nodes={}", nodes)};
  if (scenario.cluster.racks && scenario.derived.contains("cluster.nodes_per_rack")) {
    settings.push_back(
        fmt::format("cluster.nodes_per_rack={}", scenario.cluster.nodes_per_rack.value()));
  }
  return settings;
}

/// With locality, spares come in whole racks. Those in the job's own racks stay.
Lever spares_lever(const Scenario& scenario, double factor) {
  Lever lever{"spares", {}, {}};
  const std::int64_t size = scenario.locality ? domain_nodes(scenario) : 1;
  const std::int64_t used = scenario.locality ? scenario.locality->nodes : 1;
  const std::int64_t units =
      std::max<std::int64_t>(0, scenario.cluster.nodes / size - scenario.job.nodes / used);
  for (std::size_t side = 0; side < 2; ++side) {
    const auto scaled = static_cast<std::int64_t>(
        scaled_count(static_cast<double>(units), side == 0 ? 1 / factor : factor));
    const std::int64_t count =
        scenario.cluster.nodes - scenario.job.nodes + (scaled - units) * size;
    lever.settings[side] = spare_settings(scenario, count);
    lever.labels[side] = std::to_string(count);
  }
  return lever;
}

/// With no job, the spares are the racks or nodes beyond those that were sold.
Lever unsold_lever(const Scenario& scenario, double factor) {
  const SlaSpec& sla = scenario.sla.value();
  const std::int64_t size =
      scenario.cluster.nodes_in(sla.level == ServiceLevel::rack_uptime ? Unit::rack : Unit::node);
  const std::int64_t units = scenario.cluster.nodes / size;
  const std::int64_t sold = sla.sold.value_or(units);
  Lever lever{"spares", {}, {}};
  for (std::size_t side = 0; side < 2; ++side) {
    const auto spares = static_cast<std::int64_t>(
        scaled_count(static_cast<double>(units - sold), side == 0 ? 1 / factor : factor));
    lever.settings[side] =
        size_settings(scenario, scenario.cluster.nodes + (sold + spares - units) * size);
    if (!sla.sold) lever.settings[side].push_back(fmt::format("sla.sold={}", sold));
    lever.labels[side] = std::to_string(spares * size);
  }
  return lever;
}

Lever lever_at(Variants& variants, const std::string& key, const Node* value, double factor) {
  const Amount amount = value == nullptr ? Amount{} : amount_of(*value).value_or(Amount{});
  if (amount.value == 0 && (value == nullptr || !holds_time(*value))) {
    throw InputError({{"--key"},
                      key,
                      "has no value to scale",
                      "name a key that the scenario gives a number, a duration or a distribution"});
  }
  const bool whole = !holds_time(*value) && takes_whole_numbers(variants, key);
  Lever lever{key, {}, {}};
  const Quantity quantity = amount.is_time ? Quantity::time : Quantity::number;
  lever.stated = amount.value == 0 ? "as given" : shown(amount.value, quantity);
  for (std::size_t side = 0; side < 2; ++side) {
    const double times = side == 0 ? 1 / factor : factor;
    const double number =
        whole ? std::max(1.0, scaled_count(amount.value, times)) : amount.value * times;
    lever.settings[side] = {fmt::format(
        "{}={}", key,
        holds_time(*value) ? toml_of(stretched(*value, times)) : toml_of(Amount{number}))};
    lever.labels[side] =
        amount.value == 0 ? fmt::format("x {:.3g}", times) : shown(number, quantity);
  }
  return lever;
}

}  // namespace

std::size_t Lever::usually_better() const {
  const std::set<std::string> wanted_high{
      "spares",   "nodes", "racks",  "replicas", "crews",      "reserve",   "mtbf",
      "lifetime", "every", "cycles", "onset",    "write_gb_s", "read_gb_s", "false_alarm_every"};
  return wanted_high.contains(name.substr(name.rfind('.') + 1)) ? 1 : 0;
}

std::vector<std::string> spare_settings(const Scenario& scenario, std::int64_t count) {
  std::vector<std::string> settings = size_settings(scenario, scenario.job.nodes + count);
  if (!scenario.spares) return settings;
  const SpareSpec& pools = *scenario.spares;
  const std::int64_t before =
      std::max<std::int64_t>(scenario.cluster.nodes - scenario.job.nodes, 1);
  const auto scaled = [&](std::int64_t nodes) { return (nodes * count + before / 2) / before; };
  const std::int64_t borrowed = scaled(pools.borrowed);
  const std::int64_t cold = scaled(pools.cold + pools.borrowed) - borrowed;
  if (pools.warm) settings.push_back(fmt::format("spares.warm={}", count - cold - borrowed));
  if (pools.cold > 0) settings.push_back(fmt::format("spares.cold={}", cold));
  if (pools.borrowed > 0) settings.push_back(fmt::format("spares.borrowed={}", borrowed));
  return settings;
}

std::vector<Lever> levers_of(const Base& base, const std::vector<std::string>& keys,
                             double factor) {
  const Values values(base.scenario);
  Variants variants(base.toml);
  std::vector<std::string> chosen = keys;
  if (keys.empty()) {
    // Twice the nodes of a shared cluster would always rank first, and say nothing.
    if (!base.scenario.scheduler) chosen.emplace_back("spares");
    find_levers(values.all(), "", chosen);
    if (chosen.empty()) chosen.emplace_back("cluster.nodes");
  }
  std::vector<Lever> levers;
  Problems problems;
  for (const std::string& key : std::set(chosen.begin(), chosen.end())) {
    collect(problems, [&] {
      if (key == "spares" && base.scenario.scheduler) {
        throw InputError({{"--key"},
                          key,
                          "a shared cluster has none",
                          "name cluster.nodes or scheduler.reserve"});
      }
      if (key == "spares" && base.scenario.is_contract_alone())
        return levers.push_back(unsold_lever(base.scenario, factor));
      if (key == "spares") return levers.push_back(spares_lever(base.scenario, factor));
      const Node* value = values.find(key, {"--key"});
      if (!keys.empty()) check_keys(base, {key + "=1"}, {"--key"});
      levers.push_back(lever_at(variants, key, value, factor));
    });
  }
  throw_if_any(std::move(problems));
  return levers;
}

}  // namespace faultline::planning
