#include "planning/variants.hpp"

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "faultline/learning/learn.hpp"
#include "faultline/scenario/print.hpp"
#include "planning/design.hpp"
#include "scenario/toml_text.hpp"

namespace faultline::planning {

/// Empty if the key is not in a failure mode.
static std::string mode_of(const std::string& key) {
  return key.starts_with("failure.") ? parse_key(key, {}).at(1) : "";
}

Variants::Variants(std::string toml) : toml_(std::move(toml)) {
  Node document = parse_toml(without_traces(toml_), "scenario");
  for (Node& entry : document.children) {
    if (entry.name == "failure") {
      modes_ = std::move(entry);
      continue;
    }
    if (entry.name == "prior") {
      for (Node& line : entry.children) {
        prior_lines_[mode_of(line.name)] +=
            fmt::format("{} = {}\n", dotted("prior", line.name), toml_of(line));
      }
      continue;
    }
    // These name modes.
    if (entry.name == "sla") entry.erase("exclude");
    if (entry.name == "today") entry.erase("failures");
    without_modes_ += fmt::format("{} = {}\n", dotted("", entry.name), toml_of(entry));
  }
}

const Scenario& Variants::with(const std::vector<std::string>& settings) {
  if (const std::optional<std::size_t> mode = lone_mode(settings)) {
    if (const Scenario* scenario = with_mode(*mode, settings)) return *scenario;
  }
  return whole_ = sampled_plainly(scenario_of(toml_, settings));
}

const Scenario& Variants::learned_with(const std::vector<std::string>& settings) {
  const Scenario& scenario = with(settings);
  if (!scenario.today || scenario.today->learned) return scenario;
  return whole_ = learn_from_today(scenario);
}

std::optional<std::size_t> Variants::lone_mode(const std::vector<std::string>& settings) const {
  const Node* mode = nullptr;
  for (const std::string& setting : settings) {
    if (!setting.starts_with("failure.")) return std::nullopt;
    const std::vector<std::string> path = parse_assignment({setting}).path;
    const Node* own = path.size() > 2 ? modes_.find(path[1]) : nullptr;
    if (own == nullptr || (mode != nullptr && own != mode)) return std::nullopt;
    mode = own;
  }
  if (mode == nullptr) return std::nullopt;
  return static_cast<std::size_t>(mode - modes_.children.data());
}

const Scenario* Variants::with_mode(std::size_t mode, const std::vector<std::string>& settings) {
  const Node& table = modes_.children[mode];
  const std::string toml =
      fmt::format("{}{}{} = {}\n{}", without_modes_, prior_lines_[table.name],
                  dotted("failure", table.name), toml_of(table), attached_traces(toml_));
  Scenario alone;
  try {
    alone = scenario_of(toml, settings);
  } catch (const InputError&) {
    return nullptr;
  }
  if (base_) {
    base_->failures[changed_] = std::move(unchanged_);
  } else {
    base_ = sampled_plainly(scenario_of(toml_, {}));
    priors_ = base_->planning.priors;
  }
  std::vector<PriorSpec>& priors = base_->planning.priors = std::move(alone.planning.priors);
  std::erase_if(priors, std::mem_fn(&PriorSpec::derived));  // the base has it too
  const std::string inside = dotted("failure", table.name) + ".";
  for (const PriorSpec& prior : priors_) {
    if (!prior.key.starts_with(inside)) priors.push_back(prior);
  }
  changed_ = mode;
  unchanged_ = std::exchange(base_->failures.at(mode), std::move(alone.failures.at(0)));
  return &*base_;
}

}  // namespace faultline::planning
