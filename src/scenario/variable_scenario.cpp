#include "faultline/scenario/variable_scenario.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "faultline/core/overloaded.hpp"
#include "faultline/scenario/racks.hpp"
#include "scenario/checker.hpp"
#include "scenario/job_tables.hpp"
#include "scenario/keys.hpp"
#include "scenario/toml_text.hpp"
#include "scenario/work_done.hpp"
#include "scenario/workload.hpp"

namespace faultline {
namespace {

using KeyPath = std::vector<std::string>;

FieldRef field_in(const Keys& keys, const std::string& name) {
  const auto found = std::ranges::find(keys, name, &Key::name);
  return found == keys.end() || !found->field_ref ? FieldRef{} : found->field_ref();
}

std::optional<Variable> variable_at(const FieldRef& ref) {
  return std::visit(Overloaded{
                        [](std::monostate) { return std::optional<Variable>(); },
                        [](DistributionSpec*) { return std::optional<Variable>(); },
                        [&](auto* field) {
                          return std::optional(Variable{field, ref.least, ref.most});
                        },
                    },
                    ref.field);
}

/// Finds a parameter such as `repair.mean`: `inner` is a key of the inline table of the key `name`.
std::optional<Variable> inner_variable(const FieldRef& ref, const std::string& name,
                                       const std::string& inner) {
  const auto* distribution = std::get_if<DistributionSpec*>(&ref.field);
  if (distribution == nullptr) {
    return name == "burst" && inner == "mean" ? variable_at(ref) : std::nullopt;
  }
  std::optional<Variable> variable =
      variable_at(field_in(distribution_keys(**distribution, name == "lifetime"), inner));
  if (variable) variable->distribution = *distribution;
  return variable;
}

bool is_input_of_workload(const KeyPath& path) {
  const std::string& table = path.front();
  return table == "workload" || table == "network" || table == "cluster" || table == "locality" ||
         path.back().ends_with("_gb_s") || path == KeyPath{"job", "nodes"};
}

void keep_layout(WorkloadSpec& spec, const WorkloadSite& site) {
  const WorkloadEstimate chosen = estimate_workload(spec, site);
  spec.micro_batch = chosen.micro_batch;
  if (chosen.chunks > 1) spec.parallel.chunks = chosen.chunks;
}

}  // namespace

double Variable::value() const {
  return std::visit(Overloaded{[](const Duration* time) { return time->count(); },
                               [](const auto* number) { return static_cast<double>(*number); }},
                    field);
}

bool Variable::set(double number) const {
  if (is_whole()) number = std::round(number);
  if (!(number >= least && number <= most)) return false;
  std::visit([&]<class Field>(Field* target) { *target = static_cast<Field>(number); }, field);
  return true;
}

double Variable::power_of_rate() const {
  if (!is_time()) return path.back() == "cycles" ? -1 : 1;
  // A Weibull's cumulative hazard goes as scale^-shape.
  const bool weibull = distribution != nullptr && distribution->dist == Family::weibull;
  return weibull ? -1 / distribution->shape.value() : -1;
}

struct VariableScenario::Tables {
  std::map<KeyPath, Keys> keys;
  std::map<JobGroupSpec*, Duration> works_at_factor_1;  // of the groups whose step_factor varies
  bool changes_job_workloads = false;
};

VariableScenario::VariableScenario(Scenario scenario)
    : scenario_(std::move(scenario)), tables_(std::make_unique<Tables>()) {
  // The default would change with the work. With a scheduler, stating it would change its meaning.
  if (!scenario_.is_shared()) scenario_.run.horizon = scenario_.horizon();
  for (Section& section : sections_of(scenario_)) {
    tables_->keys.emplace(std::move(section.names), std::move(section.keys));
  }
}

VariableScenario::~VariableScenario() = default;

std::optional<Variable> VariableScenario::variable(const std::string& key) {
  const KeyPath path = parse_key(key, {});
  std::optional<Variable> found;
  for (std::size_t inside = 1; inside <= 2 && inside < path.size() && !found; ++inside) {
    const auto name = path.end() - static_cast<std::ptrdiff_t>(inside);
    const auto table = tables_->keys.find({path.begin(), name});
    if (table == tables_->keys.end()) continue;
    const FieldRef ref = field_in(table->second, *name);
    found = inside == 1 ? variable_at(ref) : inner_variable(ref, *name, path.back());
  }
  if (!found) return std::nullopt;
  found->path = path;
  if (path.front() == "failure") {
    const std::vector<FailureSpec>& modes = scenario_.failures;
    found->mode = std::ranges::find(modes, path[1], &FailureSpec::name) - modes.begin();
  }
  if (found->distribution != nullptr && found->distribution->dist == Family::uniform) {
    uniform_.emplace_back(key, found->distribution);
  }
  follow_job_workloads(*found);
  // step_factor only scales the work, so there is no need to run the slow step model again.
  const bool scales_step = key == "workload.step_factor";
  if (scales_step && scenario_.workload->tokens && scenario_.job.work) {
    work_at_factor_1_ = *scenario_.job.work / found->value();
  }
  if (scenario_.workload && !changes_workload_ && !scales_step && is_input_of_workload(path)) {
    changes_workload_ = true;
    keep_layout(*scenario_.workload, site_of(scenario_));
  }
  changes_progress_ |= changes_workload_ || scales_step || key == "job.work" ||
                       key == "cost.tokens" || (path.front() == "today" && key != "today.slowdown");
  return found;
}

void VariableScenario::follow_job_workloads(const Variable& variable) {
  KeyPath path = variable.path;
  if (path.front() == "jobs") {
    JobGroupSpec& group = *std::ranges::find(scenario_.jobs, path[1], &JobGroupSpec::name);
    path.erase(path.begin(), path.begin() + 2);
    if (!group.workload) return;
    if (path == KeyPath{"workload", "step_factor"}) {
      if (!group.workload->tokens) return;
      tables_->works_at_factor_1.try_emplace(&group,
                                             std::get<Duration>(*group.work) / variable.value());
      return;
    }
  } else if (path.front() == "workload") {
    return;
  }
  if (!is_input_of_workload(path) || std::exchange(tables_->changes_job_workloads, true)) return;
  for (JobGroupSpec& group : scenario_.jobs) {
    if (group.workload) keep_layout(*group.workload, site_of(as_single_job(scenario_, group)));
  }
}

Problems VariableScenario::update(bool check) {
  Problems problems;
  for (const auto& [key, uniform] : uniform_) {
    if (uniform->min <= uniform->max) continue;
    problems.push_back(scenario_.problem(key, "min would be above max", "narrow the range"));
  }
  if (work_at_factor_1_) scenario_.job.work = *work_at_factor_1_ * *scenario_.workload->step_factor;
  if (changes_workload_) apply_workload(scenario_, problems);
  for (const auto& [group, work] : tables_->works_at_factor_1) {
    group->work = work * *group->workload->step_factor;
  }
  if (tables_->changes_job_workloads) apply_job_workloads(scenario_, problems);
  if (changes_progress_) derive_work_done(scenario_, problems);
  if (check) check_consistency(scenario_, problems);
  return problems;
}

}  // namespace faultline
