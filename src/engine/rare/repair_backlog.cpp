#include "engine/rare/repair_backlog.hpp"

#include <cmath>
#include <map>
#include <tuple>

#include "engine/fault.hpp"
#include "engine/rare/channels.hpp"
#include "faultline/engine/closed_form.hpp"

namespace faultline {
namespace {

constexpr double most_steps = 4096;
constexpr double greatest_step_hazard = 40;  // a repair that gets so far is drawn to its end

/// Faults in an hour of the whole cluster.
double cluster_rate(const Model& model, const Mode& mode) {
  if (!mode.lifetime) return 0;
  const double faults = std::min(mode.lifetime->hazard_over(mode.age, model.horizon),
                                 1 + model.horizon / mode.lifetime->mean());
  return faults * mode.units() * mode.mean_factor / model.horizon;
}

bool takes_nodes(const Mode& mode) { return mode.repaired && !mode.impairs; }

/// Whether each plain repair of the mode draws its own time, as it begins.
bool draws_each_repair(const Mode& mode) { return takes_nodes(mode) && mode.has_plain_repair(); }

/// Shorter steps give more even weights, but each takes time. A repair that ends in its step is
/// beyond steering, so a step must also be short beside the wait that the job can bear.
double step_length(const Model& model, double typical) {
  const ClosedForm usual = closed_form(model);
  const double bearable = usual.completion_time
                              ? model.horizon - *usual.completion_time
                              : model.horizon * (usual.goodput - model.job.min_goodput.value_or(0));
  return std::clamp(bearable, typical / 4, typical) / 8;
}

double survival(double hazard) { return portable::exp(-hazard); }

/// The chance that a repair outlasts the step.
double outlasts(const RepairStep& step) { return survival(step.hazard_before + step.hazard); }

/// Cuts a repair into steps of `length`, as far as `span`. Its loads are still in node-hours.
std::vector<RepairStep> steps_of(const SteppedRepair& repair, double length, double span,
                                 double typical) {
  std::vector<RepairStep> steps;
  const auto count = static_cast<std::size_t>(std::min(span / length, most_steps)) + 1;
  for (double before = 0; before < greatest_step_hazard && steps.size() < count;) {
    const double age = static_cast<double>(steps.size() + 1) * length;
    const double hazard = std::max(0.0, repair.law.hazard_at(age) - before);
    steps.push_back({before, hazard, hazard > 0 ? -portable::expm1(-hazard) / hazard : 1, 0});
    before += hazard;
  }
  // Hours beyond a typical repair count for less, as other faults decide what happens by then.
  const double discount = survival(length / typical);
  double hours = survival(steps.back().hazard) * length / (1 - discount);
  for (std::size_t index = steps.size(); index-- > 0;) {
    steps[index].load = repair.nodes * (length / 2 + hours);
    const double lasts = survival(steps[index].hazard);
    hours = (1 - lasts) * length / 2 + lasts * (length + discount * hours);
  }
  return steps;
}

/// The moments of the backlog in the steady state, with a crew for every repair.
struct BacklogMoments {
  double repairs = 0;
  double nodes = 0;
  double mean = 0;
  double variance = 0;
  double covariance = 0;  // integrated over all lags

  /// Adds the shot noise of repairs that begin `rate` times an hour.
  void add(const SteppedRepair& repair, double rate, double length) {
    double later = 0;
    for (auto step = repair.steps.rbegin(); step != repair.steps.rend(); ++step) {
      const double in_step = rate * length * (survival(step->hazard_before) + outlasts(*step)) / 2;
      repairs += in_step;
      nodes += in_step * repair.nodes;
      const double load = rate * length * outlasts(*step) * step->load;
      mean += load;
      variance += load * step->load;
      covariance += length * step->load * (load / 2 + later);
      later += load;
    }
  }
};

/// Repairs in an hour that draw from the delay, which is one of a mode or of a stage.
double rate_of_delay(const Model& model, std::size_t delay) {
  const std::vector<Mode>& modes = model.cluster.modes;
  if (delay < modes.size()) {
    return draws_each_repair(modes[delay]) ? cluster_rate(model, modes[delay]) : 0;
  }
  double staged = 0;
  for (const Mode& mode : modes) {
    staged += mode.staged && takes_nodes(mode) ? cluster_rate(model, mode) : 0;
  }
  return staged * model.cluster.stages[delay - modes.size()].chance;
}

BacklogMoments add_repairs(const Channels& channels, double typical, RepairBacklog& backlog) {
  const Model& model = channels.model;
  const std::vector<Mode>& modes = model.cluster.modes;
  BacklogMoments moments;
  for (std::size_t delay = 0; delay < modes.size() + stage_count; ++delay) {
    const bool of_mode = delay < modes.size();
    const Distribution& time = of_mode
                                   ? modes[delay].repair.distribution
                                   : model.cluster.stages[delay - modes.size()].time.distribution;
    const double rate = rate_of_delay(model, delay);
    if (rate == 0 || !(TimeLaw::is_random(time) || std::holds_alternative<Constant>(time)))
      continue;
    SteppedRepair repair{delay, of_mode ? modes[delay].nodes_taken : 1, TimeLaw(time), {}};
    repair.steps = steps_of(repair, backlog.step, model.horizon - channels.start, typical);
    moments.add(repair, rate, backlog.step);
    backlog.repairs.push_back(std::move(repair));
  }
  return moments;
}

/// The class that the mode would have to itself. Its load is 0 if its repairs are not stepped.
FaultClass class_of_its_own(const Model& model, const RepairBacklog& backlog,
                            const Channel& channel) {
  const std::vector<Mode>& modes = model.cluster.modes;
  const Mode& mode = modes[channel.source];
  FaultClass own{1, 0, cluster_rate(model, mode) * (model.horizon - channel.from), channel.from,
                 !mode.memoryless()};
  for (const SteppedRepair& repair : backlog.repairs) {
    const RepairStep& first = repair.steps.front();
    if (repair.delay == channel.source) {
      own.outlasts = outlasts(first);
      own.load = first.load;
    } else if (repair.delay >= modes.size() && mode.staged && takes_nodes(mode)) {
      const double chance = model.cluster.stages[repair.delay - modes.size()].chance;
      own.load += chance * outlasts(first) * first.load;
    }
  }
  return own;
}

/// Modes share a class if their mean loads round to the same power of the square root of 2.
void add_classes(const Channels& channels, RepairBacklog& backlog) {
  constexpr double least_load = 0.02;
  std::map<std::tuple<int, double, bool>, std::size_t> indexes;
  backlog.class_of_mode.resize(channels.model.cluster.modes.size());
  double all_load = 0;
  for (const Channel& channel : channels.all) {
    if (!is_fault(channel.role)) continue;
    const FaultClass own = class_of_its_own(channels.model, backlog, channel);
    const double load = own.outlasts * own.load;
    if (load < least_load || own.faults == 0) continue;
    const auto [entry, is_new] =
        indexes.try_emplace({std::ilogb(load * load), own.from, own.ages}, backlog.classes.size());
    if (is_new) backlog.classes.push_back({0, 0, 0, own.from, own.ages});
    FaultClass& shared = backlog.classes[entry->second];
    shared.faults += own.faults;
    shared.outlasts += (own.outlasts - shared.outlasts) * own.faults / shared.faults;
    shared.load += (own.load - shared.load) * own.faults / shared.faults;
    backlog.class_of_mode[channel.source] = entry->second;

    const double idle_factor = channels.model.cluster.modes[channel.source].idle_factor;
    all_load += own.faults * load;
    backlog.idle_factor += (idle_factor - backlog.idle_factor) * own.faults * load / all_load;
  }
}

}  // namespace

double typical_repair(const Model& model) {
  double out = 0;
  double weighted = 0;
  for (const Mode& mode : model.cluster.modes) {
    const double repair = mean_repair(model, mode);
    const double nodes = cluster_rate(model, mode) * mode.nodes_taken * repair;
    out += nodes;
    weighted += nodes * repair;
  }
  return out > 0 ? weighted / out : 0;
}

std::optional<RepairBacklog> backlog_of(const Channels& channels) {
  const double typical = typical_repair(channels.model);
  if (typical == 0) return std::nullopt;
  RepairBacklog backlog;
  backlog.step = step_length(channels.model, typical);
  const BacklogMoments moments = add_repairs(channels, typical, backlog);
  if (!(moments.variance > 0)) return std::nullopt;

  const double unit = moments.variance / moments.mean;
  for (SteppedRepair& repair : backlog.repairs) {
    for (RepairStep& step : repair.steps) step.load /= unit;
  }
  backlog.mean = moments.mean / unit;
  backlog.repair_rate = moments.variance / moments.covariance;
  backlog.per_node = backlog.mean / moments.nodes;
  backlog.per_crew = backlog.mean / moments.repairs;
  add_classes(channels, backlog);
  return backlog;
}

}  // namespace faultline
