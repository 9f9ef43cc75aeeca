#include <fmt/format.h>

#include <memory>
#include <stdexcept>

#include "engine/sla/downtime.hpp"
#include "faultline/engine/sla.hpp"

namespace faultline {
namespace {

struct Contract {
  Contract(Model from, SlaSpec spec) : model(std::move(from)), sla(std::move(spec)) {
    for (const Mode& mode : model.cluster.modes) {
      excluded.push_back(std::count(sla.exclude.begin(), sla.exclude.end(), mode.name) > 0);
    }
    // The fastest loop does not say which nodes are out. This one does, with the same distribution.
    model.needs_general_loop |= sla.level == ServiceLevel::rack_uptime;
    // Windows are billed until the horizon, also where the job has no hope.
    model.stretch = 1;
    model.outlives_job = true;
  }

  [[nodiscard]] double credit_at(double level) const {
    double credit = 0;
    for (const CreditTier& tier : sla.credits) {
      if (level < tier.below * (1 - slack)) credit = std::max(credit, tier.credit);
    }
    return credit;
  }

  Model model;
  SlaSpec sla;
  std::vector<bool> excluded;  // by mode
};

/// Traces a trajectory, finds the service level in each billing window, and works out the credits.
class ContractBilling {
 public:
  explicit ContractBilling(std::shared_ptr<const Contract> contract)
      : contract_(std::move(contract)),
        downtime_(contract_->model,
                  contract_->sla.level == ServiceLevel::rack_uptime
                      ? contract_->model.cluster.nodes_per_rack
                      : 1,
                  static_cast<std::uint32_t>(contract_->sla.rack_tolerates.value_or(0))) {}

  bool operator()(TrajectoryKey key, const std::atomic<bool>& /*cancelled*/,
                  SecondPassResults& results) {
    constexpr std::size_t most_failures = most_failures_under_contract;
    const Trace history = trace(contract_->model, key, most_failures, /*most_runs=*/0);
    if (!history.outcome) {
      throw std::runtime_error(
          fmt::format("a trajectory passed the limit of {} failures under [sla]; shorten "
                      "run.horizon",
                      most_failures));
    }
    const WindowSums none(contract_->sla.window.count(), history.spans.empty()
                                                             ? history.outcome->wall_time
                                                             : history.spans.back().end);
    bill(contract_->sla.level == ServiceLevel::goodput ? goodputs(history, none)
                                                       : uptimes(history, none),
         none, results);
    return true;
  }

 private:
  std::vector<double> uptimes(const Trace& history, WindowSums down) {
    downtime_.add_up(history, contract_->excluded, down);
    std::vector<double> levels(down.size());
    for (std::size_t i = 0; i < down.size(); ++i) levels[i] = 1 - down[i] / down.length(i);
    return levels;
  }

  /// The goodput of each window. Checkpoints and constant slowdown are spread evenly over kept
  /// work.
  [[nodiscard]] std::vector<double> goodputs(const Trace& history, const WindowSums& none) const {
    WindowSums kept = none;
    WindowSums excused = none;
    double all_kept = 0;
    for (const Trace::Span& span : history.spans) {
      if (span.account == Account::productive) {
        kept.add(span.start, span.end);
        all_kept += span.end - span.start;
      } else if (span.mode && contract_->excluded[*span.mode]) {
        excused.add(span.start, span.end);
      }
    }
    for (const auto& [start, end, hours, mode] : history.slowdowns) {
      kept.add(start, end, -hours / (end - start));
      all_kept -= hours;
      if (mode && contract_->excluded[*mode]) excused.add(start, end, hours / (end - start));
    }
    const double work = history.outcome->ledger[Account::productive] - contract_->model.past.work;
    const double pace = all_kept > 0 ? work / all_kept : 0;
    std::vector<double> levels(none.size());
    for (std::size_t i = 0; i < none.size(); ++i) {
      const double owed = none.length(i) - excused[i];
      levels[i] = owed > slack * none.length(i) ? pace * kept[i] / owed : 1;
    }
    return levels;
  }

  void bill(const std::vector<double>& levels, const WindowSums& windows,
            SecondPassResults& results) const {
    results.worst_window = 1;
    results.breached_windows = 0;
    double billed = 0;
    double credited = 0;
    for (std::size_t i = 0; i < levels.size(); ++i) {
      const double level = std::clamp(levels[i], 0.0, 1.0);
      results.worst_window = std::min(results.worst_window, level);
      results.breached_windows += level < contract_->sla.promise * (1 - slack) ? 1 : 0;
      billed += windows.length(i);
      credited += windows.length(i) * contract_->credit_at(level);
    }
    results.credit = credited / billed;
  }

  std::shared_ptr<const Contract> contract_;
  Downtime downtime_;
};

}  // namespace

SecondPass contract_pass(const Scenario& scenario, const Model& model) {
  return ContractBilling(std::make_shared<const Contract>(model, scenario.sla.value()));
}

}  // namespace faultline
