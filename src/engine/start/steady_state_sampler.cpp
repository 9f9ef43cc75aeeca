#include "engine/start/steady_state_sampler.hpp"

#include <algorithm>

#include "engine/cluster/repair_pipeline.hpp"
#include "engine/livelock_guard.hpp"
#include "engine/slowdown_cause.hpp"
#include "engine/start/independent_draw.hpp"
#include "engine/start/past_faults.hpp"
#include "engine/start/stated_repairs.hpp"

namespace faultline {

/// The cluster before time 0. It has faults and repairs, but no job.
class SteadyStateSampler::PastFleet {
 public:
  explicit PastFleet(const SteadyStart& start)
      : start_(start),
        model_(*start.fleet),
        units_(model_),
        lemons_(model_, unread_),
        independent_(start, units_),
        faults_(start, lemons_, unread_),
        pipeline_(model_.cluster, unread_),
        retirement_(
            model_.cluster.retirement,
            model_.cluster.nodes, [this](std::uint32_t node) -> const auto& {
              return earlier_faults(node);
            }) {
    if (start.stated) stated_.emplace(start);
    work_.shortages = &pipeline_.shortages();
    if (start.records[0].mean_life > 0) work_.records = &retirement_;
  }

  WorkInProgress& draw(TrajectoryKey key) {
    static constexpr Purpose purpose("before time 0");
    static constexpr Purpose records("records of nodes");
    own_key_ = {mix(key.seed ^ purpose.hash()), key.index};
    if (work_.records != nullptr) records_seed_ = Stream(own_key_, records).next();
    units_.restart();
    own_nodes_out_ = 0;
    lemons_.restart(key);
    pipeline_.restart(own_key_);
    pipeline_.hours().restart(key);
    retirement_.restart();
    const TrajectoryKey draw_key{~own_key_.seed, key.index};
    take_over(independent_.draw(draw_key, lemons_));
    if (model_.cluster.warmup > 0) live_until_zero(key);
    if (stated_) take_over(stated_->draw(draw_key, lemons_, pipeline_));
    work_.tasks.clear();
    pipeline_.list_tasks(work_.tasks);
    work_.struck.clear();
    for (const RepairTask& task : work_.tasks) work_.struck.push_back(units_.since(task.fault));
    choose_mode_to_blame();
    return work_;
  }

 private:
  void take_over(const std::vector<Absence>& absences) {
    for (const auto& [task, struck] : absences) {
      units_.set_since(task.fault, struck);
      count_out(task.fault, 1);
      if (work_.records != nullptr) put_on_record(task);
      pipeline_.take_over(task);
    }
  }

  /// A node that is drawn as in repair has had a fault, and one that did not retire it.
  void put_on_record(const RepairTask& task) {
    const std::uint32_t node = task.fault.first_node;
    if (task.station == Station::delivery) return retirement_.renew(node);
    if (model_.cluster.modes[task.fault.mode].on_record &&
        retirement_.must_retire_after_fault(node, -model_.cluster.warmup)) {
      retirement_.must_retire_after_fault(node, -model_.cluster.warmup);
    }
  }

  void choose_mode_to_blame() {
    static constexpr Purpose purpose("blame for the first wait");
    nodes_out_by_mode_.restart();
    for (const RepairTask& task : work_.tasks) {
      const Mode& mode = model_.cluster.modes[task.fault.mode];
      if (!mode.impairs && !task.by_lender)
        nodes_out_by_mode_.add(task.fault.mode, mode.nodes_taken);
    }
    Stream stream(own_key_, purpose);
    work_.to_blame = nodes_out_by_mode_.pick(stream);
  }

  /// Keeps count of the job's own nodes that are out, as those that are left are busier.
  void count_out(const Fault& fault, int step) {
    const Mode& mode = model_.cluster.modes[fault.mode];
    if (!mode.takes_single_nodes() || lies_with_lender(model_, fault)) return;
    own_nodes_out_ += step;
  }

  [[gnu::flatten]] void live_until_zero(TrajectoryKey key) {
    faults_.restart(key, own_key_);
    livelock_guard_.restart();
    while (true) {
      const double repaired = pipeline_.next_time();
      const double struck = faults_.next_time();
      if (std::min(repaired, struck) >= 0) break;
      if (repaired <= struck) {
        finish_task(repaired);
      } else if (const std::optional<Fault> fault = faults_.pop(own_nodes_out_)) {
        strike(*fault, struck);
      }
    }
    faults_.list_relapses(work_.relapses);
  }

  void finish_task(double now) {
    const auto [fault, state] = pipeline_.finish();
    if (state == RepairEnd::under_way) return;
    units_.set_since(fault, never);
    count_out(fault, -1);
    if (state != RepairEnd::uncured || !model_.cluster.relapse) return;
    livelock_guard_.check(now, "lengthen repair.relapse, or lower the miss of a stage");
    faults_.add_relapse(fault, now);
  }

  void strike(const Fault& fault, double now) {
    if (!units_.in_service(fault)) return;
    units_.set_since(fault, now);
    count_out(fault, 1);
    faults_.accept();
    if (model_.cluster.modes[fault.mode].on_record &&
        retirement_.must_retire_after_fault(fault.first_node, now)) {
      pipeline_.order_replacement(fault, now);
    } else {
      pipeline_.expect(model_.cluster.modes[fault.mode], fault, now);
      pipeline_.admit(fault, lies_with_lender(model_, fault), now);
    }
  }

  /// Draws a node's faults before the simulated past, back to a gap that wipes its record. A rule
  /// that only counts has no such gap, and finds the node at each count with equal chance.
  const std::vector<double>& earlier_faults(std::uint32_t node) {
    const RetirementPlan& plan = *model_.cluster.retirement;
    const SteadyStart::Record& record = start_.records[lemons_.is_lemon(node) ? 1 : 0];
    const auto cycle = static_cast<std::uint32_t>(plan.fewest_faults());
    const double memory = plan.memory();
    SmallStream stream(mix(records_seed_ + node));
    const std::uint32_t most = choose(stream(), cycle).index + (memory < never ? 16 * cycle : 0);
    times_.clear();
    for (double time = -model_.cluster.warmup; times_.size() < most; times_.push_back(time)) {
      // As -log(u) >= 1 - u, most gaps are seen to be long enough with no logarithm.
      const double uniform = open_uniform(stream());
      if (record.mean_life * (1 - uniform) > memory) break;
      const double gap = record.mean_repair - record.mean_life * portable::log(uniform);
      if (gap >= memory) break;
      time -= gap;
    }
    std::reverse(times_.begin(), times_.end());
    return times_;
  }

  const SteadyStart& start_;
  const Model& model_;
  EventLog unread_;
  UnitsOut units_;
  Lemons lemons_;
  IndependentDraw independent_;
  std::optional<StatedRepairs> stated_;
  PastFaults faults_;
  RepairPipeline pipeline_;
  Retirement retirement_;
  LivelockGuard livelock_guard_;
  ModeShares nodes_out_by_mode_{model_.cluster.modes.size()};
  int own_nodes_out_ = 0;
  TrajectoryKey own_key_;
  std::uint64_t records_seed_ = 0;
  std::vector<double> times_;
  WorkInProgress work_;
};

SteadyStateSampler::SteadyStateSampler(const SteadyStart& start)
    : fleet_(std::make_unique<PastFleet>(start)) {}

SteadyStateSampler::~SteadyStateSampler() = default;

WorkInProgress& SteadyStateSampler::draw(TrajectoryKey key) { return fleet_->draw(key); }

}  // namespace faultline
