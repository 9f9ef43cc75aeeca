// The measures of a cluster that many jobs share: by group of jobs, by team, by size, and of the
// nodes.

#include <algorithm>
#include <array>
#include <set>

#include "faultline/engine/shared_model.hpp"
#include "faultline/engine/shared_outcome.hpp"
#include "measures/cost.hpp"

namespace faultline {
namespace {

using Path = std::vector<std::string>;

/// Finds one set of jobs in an outcome.
struct JobSet {
  std::vector<JobSetOutcome> SharedOutcome::*list = nullptr;  // null for all jobs together
  std::size_t index = 0;
  std::optional<std::uint32_t> size_class{};

  [[nodiscard]] const JobSetOutcome& whole(const Outcome& o) const {
    return list != nullptr ? (o.shared->*list)[index] : o.shared->all_groups;
  }

  const JobTotals& operator()(const Outcome& o) const {
    static const JobTotals none;  // a draw of a prior may have no job of this size
    const JobSetOutcome& set = whole(o);
    if (!size_class) return set.all;
    return *size_class < set.by_size.size() ? set.by_size[*size_class] : none;
  }
};

template <class Number>
Extractor total_of(JobSet set, Number JobTotals::*field) {
  return [set, field](const Outcome& o) { return static_cast<double>(set(o).*field); };
}

/// `main` is the prominence of the wait, the goodput and the share of deadlines that are met.
void add_job_totals(MeasureList& list, const Path& path, JobSet set, Prominence main,
                    Prominence rest) {
  const Extractor submitted = total_of(set, &JobTotals::submitted);
  const Report counts = rest == Prominence::detail ? Report::mean : Report::distribution;
  list.add({path, "submitted", "jobs submitted in the measured time", Quantity::count, Better::more,
            counts, submitted, rest});
  list.add({path, "completed", "of those, the jobs that ran to their end", Quantity::count,
            Better::more, counts, total_of(set, &JobTotals::completed), rest});
  list.add(pooled_measure(
      path, "queue_time", "a job's whole time in the queue", Quantity::time, Better::less,
      [set](const Outcome& o) -> const PooledValues& { return set(o).queue_time; }, main));
  list.add(pooled_measure(
      path, "turnaround", "time from a job's submission to its end", Quantity::time, Better::less,
      [set](const Outcome& o) -> const PooledValues& { return set(o).turnaround; }, rest));
  list.add(ratio_measure(path, "goodput", "work over turnaround, each weighted by GPUs (ETTR)",
                         Quantity::fraction, Better::more, total_of(set, &JobTotals::gpu_work),
                         total_of(set, &JobTotals::gpu_turnaround), main));
  list.add(ratio_measure(path, "interruptions", "faults that stopped a job, per job",
                         Quantity::number, Better::less, total_of(set, &JobTotals::interruptions),
                         submitted, rest));
  list.add(ratio_measure(path, "preemptions", "pre-emptions per job", Quantity::number,
                         Better::less, total_of(set, &JobTotals::preemptions), submitted, rest));
  list.add(ratio_measure(path, "preempted_share", "share of jobs pre-empted at least once",
                         Quantity::flag, Better::less, total_of(set, &JobTotals::preempted_jobs),
                         submitted, rest));
  list.add(ratio_measure(path, "service_reliability",
                         "share of the jobs with a deadline that met it", Quantity::flag,
                         Better::more, total_of(set, &JobTotals::met_deadline),
                         total_of(set, &JobTotals::with_deadline), main));
}

/// Each size is named by the most GPUs that its jobs can have.
void add_sizes(MeasureList& list, Path path, JobSet set,
               const std::vector<std::uint32_t>& size_classes) {
  path.insert(path.end(), {std::string(size_group), ""});
  for (const std::uint32_t size_class : size_classes) {
    path.back() = std::to_string(std::uint64_t{1} << size_class);
    set.size_class = size_class;
    add_job_totals(list, path, set, Prominence::detail, Prominence::detail);
  }
}

/// Adds the groups or the teams. There may be hundreds, whose sizes would take gigabytes, and
/// which would swamp the tables and files of a study.
template <class Set>
void add_named_sets(MeasureList& list, const std::string& top, std::span<const Set> sets,
                    std::vector<JobSetOutcome> SharedOutcome::*outcomes, Prominence if_few) {
  constexpr std::size_t few = 8;
  constexpr std::size_t most_in_studies = 64;
  constexpr std::size_t most_sizes = 128;
  std::size_t sizes = 0;
  for (const Set& set : sets) sizes += set.size_classes.size() > 1 ? set.size_classes.size() : 0;
  const Prominence rest = sets.size() <= most_in_studies ? Prominence::normal : Prominence::detail;
  for (std::size_t index = 0; index < sets.size(); ++index) {
    const Path path{top, sets[index].name};
    const JobSet set{.list = outcomes, .index = index};
    add_job_totals(list, path, set, sets.size() <= few ? if_few : rest, rest);
    if (sets[index].size_classes.size() > 1 && sizes <= most_sizes) {
      add_sizes(list, path, set, sets[index].size_classes);
    }
  }
}

double sum_of(const Outcome& o, std::initializer_list<NodeAccount> accounts) {
  double sum = 0;
  for (const NodeAccount account : accounts) sum += (*o.shared)[account];
  return sum;
}

double held_node_hours(const Outcome& o) {
  double sum = 0;
  for (std::size_t account = 0; account < static_cast<std::size_t>(NodeAccount::idle); ++account) {
    sum += o.shared->node_hours[account];
  }
  return sum;
}

/// The node-hours in which the GPUs drew their working power.
double at_work(const PowerPlan& power, const Outcome& o) {
  return (*o.shared)[NodeAccount::productive] * power.point.pace +
         sum_of(o, {NodeAccount::lost, NodeAccount::preempted, NodeAccount::serving});
}

/// The GPU-hours and the energy of some node-hours, in which `share` of all work was done.
/// docs/model/energy.md has the formulas.
Usage usage_of_nodes(const Model& model, const Outcome& o, double node_hours, double share) {
  const double gpus_per_node = model.cluster.gpus_per_node;
  const PowerPlan power = model.cluster.power.value_or(PowerPlan{});
  const double watt_hours =
      node_hours * (power.spec.idle + power.spec.host) +
      std::max(0.0, share * at_work(power, o)) * (power.point.watts - power.spec.idle);
  return {.gpu_hours = gpus_per_node * node_hours,
          .kwh = gpus_per_node * watt_hours * power.spec.pue / 1000};
}

Usage usage_of_cluster(const Model& model, const Outcome& o) {
  Usage usage = usage_of_nodes(model, o, o.shared->hours * model.cluster.nodes, 1);
  usage.crew_hours = model.paid_crews * o.shared->hours;
  usage.repairs =
      cost_of_repairs(model, [&](std::size_t mode) { return o.shared->failures[mode]; });
  return usage;
}

void add_groups(MeasureList& list, const SharedModel& shared) {
  const std::span<const JobGroup> groups = shared.job_groups();
  if (groups.empty()) return;
  add_named_sets(list, "jobs", groups, &SharedOutcome::groups, Prominence::headline);
  std::set<std::uint32_t> classes;
  for (const JobGroup& group : groups) {
    classes.insert(group.size_classes.begin(), group.size_classes.end());
  }
  add_job_totals(list, {"cluster", "jobs"}, {}, Prominence::headline, Prominence::normal);
  add_sizes(list, {"cluster", "jobs"}, {}, {classes.begin(), classes.end()});
}

void add_teams(MeasureList& list, const SharedModel& shared) {
  add_named_sets(list, "teams", std::span(shared.teams), &SharedOutcome::teams, Prominence::normal);
  for (std::size_t index = 0; index < shared.teams.size(); ++index) {
    const Path path{"teams", shared.teams[index].name};
    const JobSet set{.list = &SharedOutcome::teams, .index = index};
    const auto held = [set](const Outcome& o) { return std::max(0.0, set.whole(o).node_hours); };
    list.add({path, "node_hours", "node-hours held in the measured time", Quantity::node_time,
              Better::less, Report::distribution, held});
    // The ledger is not kept by team, so each team's GPUs are at work for the same share of time.
    const auto cost = [held](const Model& model, const Outcome& o) {
      if (!model.cost) return undefined;
      const double all = held_node_hours(o);
      return cost_of(model, usage_of_nodes(model, o, held(o), all > 0 ? held(o) / all : 0));
    };
    list.add({path, "cost", "cost of those node-hours", Quantity::money, Better::less,
              Report::distribution, list.with_model(cost)});
  }
}

constexpr std::array<std::array<const char*, 2>, node_account_count> node_accounts{{
    {"productive", "work that was kept"},
    {"slowdown", "running slowly"},
    {"checkpoint", "writing checkpoints"},
    {"lost", "work that faults rolled back"},
    {"preempted", "work that pre-emption or a time limit rolled back"},
    {"detect", "faults not yet noticed"},
    {"diagnose", "finding faulty units"},
    {"wait", "jobs that hold nodes and wait for replacements"},
    {"restart", "restarting"},
    {"serving", "services"},
    {"idle", "working nodes with no job"},
    {"repair", "nodes out of service"},
}};

void add_ledger(MeasureList& list, const Extractor& all) {
  const bool is_unused = list.scenario != nullptr && list.scenario->is_contract_alone();
  list.add(ratio_measure({"cluster"}, "utilisation", "share of node-hours that are held",
                         Quantity::fraction, Better::more, held_node_hours, all,
                         is_unused ? Prominence::normal : Prominence::headline));
  for (std::size_t index = 0; index < node_account_count; ++index) {
    const auto account = static_cast<NodeAccount>(index);
    const bool useful = account == NodeAccount::productive || account == NodeAccount::serving;
    list.add(ratio_measure(
        {"cluster", std::string(ledger_group)}, node_accounts[index][0],
        std::string("share of node-hours: ") + node_accounts[index][1], Quantity::fraction,
        useful ? Better::more : Better::less,
        [account](const Outcome& o) { return (*o.shared)[account]; }, all));
  }
}

void add_second_order(MeasureList& list, const Extractor& all) {
  const Extractor second_order = [](const Outcome& o) { return o.shared->second_order_node_hours; };
  list.add(ratio_measure({"cluster"}, "second_order_preemption",
                         "share of node-hours lost by the victims of jobs that a fault had stopped",
                         Quantity::fraction, Better::less, second_order, all));
  list.add(ratio_measure({"cluster"}, "second_order_share",
                         "second-order pre-emption as a share of all node-hours that faults cost",
                         Quantity::fraction, Better::less, second_order, [](const Outcome& o) {
                           using enum NodeAccount;
                           return sum_of(o, {lost, detect, diagnose, wait}) +
                                  o.shared->fault_restart_node_hours +
                                  o.shared->second_order_node_hours;
                         }));
}

void add_load(MeasureList& list, const Extractor& all) {
  list.add({{"cluster"},
            "offered_load",
            "node-hours that streams and folded traces ask for, over those of all nodes",
            Quantity::number,
            Better::less,
            Report::mean,
            [stated = list.model.shared->offered_load](const Outcome& o) {
              return o.drawn != nullptr ? o.drawn->shared->offered_load : stated;
            }});
  list.add(ratio_measure(
      {"cluster"}, "backlog_growth", "growth of the work in the queue, over all node-hours",
      Quantity::change, Better::less, [](const Outcome& o) { return o.shared->backlog_growth; },
      all));
  list.add({{"cluster"},
            "unfinished",
            "measured jobs that had not ended when the trajectory was cut off",
            Quantity::count,
            Better::less,
            Report::mean,
            [](const Outcome& o) { return static_cast<double>(o.shared->unfinished); }});
  list.add({{"cluster"},
            "measured_time",
            "the time that the ledger of node-hours covers",
            Quantity::time,
            Better::less,
            Report::distribution,
            [](const Outcome& o) { return o.shared->hours; }});
}

void add_nodes(MeasureList& list) {
  // It is a measure so that `optimize` can look for the fewest nodes.
  list.add({{"cluster"},
            "nodes",
            "nodes of the cluster",
            Quantity::count,
            Better::less,
            Report::mean,
            [stated = list.model.cluster.nodes](const Outcome& o) {
              return o.drawn != nullptr ? o.drawn->cluster.nodes : stated;
            },
            Prominence::detail});
  list.add(ratio_measure(
      {"cluster"}, "stranded_nodes", "idle nodes that locality leaves unusable, on average",
      Quantity::number, Better::less,
      [](const Outcome& o) { return o.shared->stranded_node_hours; },
      [](const Outcome& o) { return o.shared->hours; }));
  list.add({{"cluster"},
            "peak_nodes_out",
            "most nodes out of service at once",
            Quantity::count,
            Better::less,
            Report::distribution,
            [](const Outcome& o) { return o.shared->peak_nodes_out; }});
  const std::vector<Mode>& modes = list.model.cluster.modes;
  for (std::size_t mode = 0; mode < modes.size() && modes[mode].reported; ++mode) {
    list.add({{"cluster", "failures"},
              modes[mode].name,
              "failures of the mode in the measured time",
              Quantity::count,
              Better::less,
              Report::distribution,
              [mode](const Outcome& o) { return static_cast<double>(o.shared->failures[mode]); },
              Prominence::detail});
    list.add(
        {{"cluster", "interruptions"},
         modes[mode].name,
         "interruptions of any job that the mode caused in the measured time",
         Quantity::count,
         Better::less,
         Report::mean,
         [mode](const Outcome& o) { return static_cast<double>(o.shared->interruptions[mode]); },
         Prominence::detail});
  }
}

void add_bill(MeasureList& list) {
  if (list.model.cluster.power) {
    const auto kwh = [](const Model& model, const Outcome& o) {
      return usage_of_cluster(model, o).kwh;
    };
    list.add({{"cluster"},
              "energy",
              "energy of all nodes in the measured time, in kWh",
              Quantity::energy,
              Better::less,
              Report::distribution,
              list.with_model(kwh)});
  }
  if (!list.model.cost) return;
  list.add(
      cost_measure(list, {"cluster"}, "cost of all nodes in the measured time", usage_of_cluster));
  add_cost_parts(list, {"cluster"}, usage_of_cluster);
}

}  // namespace

std::vector<std::string> node_account_names() {
  std::vector<std::string> names(node_account_count);
  std::ranges::transform(node_accounts, names.begin(), [](const auto& texts) { return texts[0]; });
  return names;
}

void add_shared_measures(MeasureList& list) {
  if (!list.model.shared) return;
  const Extractor all = [nodes = list.model.cluster.nodes](const Outcome& o) {
    return o.shared->hours * (o.drawn != nullptr ? o.drawn->cluster.nodes : nodes);
  };
  add_groups(list, *list.model.shared);
  add_teams(list, *list.model.shared);
  add_ledger(list, all);
  add_second_order(list, all);
  add_load(list, all);
  add_nodes(list);
  add_bill(list);
}

}  // namespace faultline
