#include "faultline/engine/trace.hpp"

#include <array>
#include <map>
#include <queue>
#include <utility>

#include "engine/drivers/any_driver.hpp"
#include "engine/drivers/shared_cluster.hpp"
#include "engine/extend_outcome.hpp"
#include "engine/services/worst_day.hpp"
#include "faultline/engine/shared_model.hpp"
#include "faultline/engine/shared_outcome.hpp"

namespace faultline {
namespace {

/// Turns the job's phases into spans.
class SpanRecorder {
 public:
  /// `lost` has been rolled back since the last call, and `cause` is the mode to blame for it.
  void end_phase(Phase phase, double now, double lost, std::optional<std::uint32_t> cause) {
    if (phase == Phase::computing) {
      cause_.reset();
      extend(Account::productive, now);
    } else if (phase == Phase::diagnosing) {
      extend(Account::detect, std::min(now, reached_ + detect));
      extend(Account::diagnose, now);
    } else if (phase != Phase::warming_up) {
      extend(phase == Phase::waiting ? Account::wait : Account::restart, now);
    }
    if (cause) cause_ = cause;
    lose(lost);
  }

  [[nodiscard]] double reached() const { return reached_; }

  std::vector<Trace::Span> spans;
  double detect = 0;

 private:
  void extend(Account account, double until) {
    if (until <= reached_) return;
    if ((account == Account::wait || account == Account::productive) && !spans.empty() &&
        spans.back().account == account && spans.back().mode == cause_) {
      spans.back().end = until;
    } else {
      spans.push_back({reached_, until, account, cause_});
    }
    reached_ = until;
  }

  /// A roll-back may reach past earlier outages.
  void lose(double lost) {
    const double rounding = 1e-13 * reached_;
    for (auto span = spans.end(); lost > rounding && span != spans.begin();) {
      if ((--span)->account != Account::productive) continue;
      const double from = span->end - lost;
      lost -= span->end - span->start;
      if (from <= span->start + rounding) {
        *span = {span->start, span->end, Account::lost, cause_};
      } else {
        span =
            spans.insert(span + 1, {from, std::exchange(span->end, from), Account::lost, cause_});
      }
    }
  }

  std::optional<std::uint32_t> cause_;
  double reached_ = 0;
};

/// The observer that writes a trace. The loop calls it from dozens of places, and would take
/// minutes to compile with its methods inlined.
class Recorder : public Observer {
 public:
  void start(const Model& model, TrajectoryKey key, std::size_t most_failures, EventLog& log) {
    modes_ = &model.cluster.modes;
    most_failures_ = most_failures;
    log.keep_notes_in(trace_.notes);
    log.keep_slowdowns();
    if (!CountedFleet::suits(model)) return;
    own_shop_.emplace(model);
    own_shop_->restart(key);
  }

  [[gnu::noinline]] void fault(const Fault& fault, bool touches_job, double now) {
    add_fault(fault, phase_, touches_job, now);
  }

  void add_fault(const Fault& fault, Phase phase, bool touches_job, double now) {
    add(fault, now, impact_of((*modes_)[fault.mode], phase, touches_job));
  }

  [[gnu::noinline]] void blamed(const Fault& fault, double now) {
    add(fault, now, Trace::Impact::evicted);
  }

  [[gnu::noinline]] void found_in_repair(const RepairTask& task, double struck) {
    const auto index = static_cast<std::uint32_t>(trace_.failures.size());
    add(task.fault, struck, Trace::Impact::warm_up);
    trace_.failures.back().taken_out = true;
    if (own_shop_) return own_shop_->resume({task.time, numbered(task.fault, index)});
    out_[{task.fault.mode, task.fault.first_node}] = index;
  }

  void first_wait_blamed(std::uint32_t mode) { spans_.end_phase(Phase::warming_up, 0, 0, mode); }

  [[gnu::noinline]] void taken_out(const Fault& fault, bool must_be_found, double /*now*/) {
    const std::size_t latest = trace_.failures.size() - 1;
    trace_.failures.back().taken_out = true;
    if (!own_shop_) out_[{fault.mode, fault.first_node}] = latest;
    if (own_shop_ && must_be_found) suspects_.push(latest);
    sent_at_once_ = !must_be_found;
  }

  /// A counting fleet does not know which repair ends when. A shop of our own, given the same
  /// faults in the same order, draws the same times.
  [[gnu::noinline]] void sent_to_repair(const Fault& fault, double now) {
    if (!own_shop_) return;
    end_own_repairs(now);
    std::size_t sent = trace_.failures.size() - 1;
    if (!std::exchange(sent_at_once_, false)) {
      sent = suspects_.front();
      suspects_.pop();
    }
    own_shop_->admit(numbered(fault, sent), now);
  }

  [[gnu::noinline]] void repaired(const Fault& fault, double now) {
    if (!own_shop_) trace_.failures[out_.at({fault.mode, fault.first_node})].repaired = now;
  }

  void repaired(const RepairEnd& repair_end, double now) {
    if (repair_end.state != RepairEnd::under_way) repaired(repair_end.fault, now);
  }

  [[gnu::noinline]] void phase(Phase begun, const JobState& job, double now) {
    end_phase(job.so_far(), now,
              begun == Phase::diagnosing ? std::optional(job.cause()) : std::nullopt);
    spans_.detect = job.detect_time();
    phase_ = begun;
  }

  [[nodiscard]] bool keep_going(std::uint64_t candidates) const {
    return trace_.failures.size() < most_failures_ && trace_.notes.size() < 10 * most_failures_ &&
           candidates < 1000 * most_failures_;
  }

  void end_job(const Outcome& outcome) {
    end_phase(outcome, outcome.wall_time, outcome.totals.spoilt_by);
  }

  Trace finish() {
    if (own_shop_) end_own_repairs(spans_.reached());
    trace_.spans = std::move(spans_.spans);
    return std::move(trace_);
  }

 private:
  /// The trace is a log too, and the fault remembers its entry in it.
  static Fault numbered(const Fault& fault, std::size_t index) {
    return {.mode = fault.mode,
            .origin = FaultOrigin::log_entry(static_cast<std::uint32_t>(index))};
  }

  static Trace::Impact impact_of(const Mode& mode, Phase phase, bool touches_job) {
    const EffectRule& effect = mode.effect;
    if (phase == Phase::warming_up) return Trace::Impact::warm_up;
    if (!touches_job) return Trace::Impact::spare;
    if (effect.straggles() || mode.impairs) return Trace::Impact::slows;
    if (effect.taints) return Trace::Impact::corrupts;
    if (phase == Phase::computing && effect.reaction == Reaction::saves_and_stops)
      return Trace::Impact::drains;
    const bool stoppable = phase == Phase::computing || phase == Phase::restarting;
    return stoppable ? Trace::Impact::interrupts : Trace::Impact::joins_outage;
  }

  void add(const Fault& fault, double now, Trace::Impact impact) {
    trace_.failures.push_back(
        {now, fault.mode, own_shop_ ? std::nullopt : std::optional(fault.unit), impact, {}});
  }

  void end_phase(const Outcome& so_far, double now, std::optional<std::uint32_t> cause) {
    const double lost = so_far.ledger[Account::lost];
    spans_.end_phase(phase_, now, lost - std::exchange(lost_, lost), cause);
  }

  void end_own_repairs(double until) {
    while (own_shop_->next_time() <= until) {
      const double time = own_shop_->next_time();
      trace_.failures[own_shop_->finish().origin.index()].repaired = time;
    }
  }

  Trace trace_;
  SpanRecorder spans_;
  const std::vector<Mode>* modes_ = nullptr;
  std::size_t most_failures_ = 0;
  Phase phase_ = Phase::warming_up;
  double lost_ = 0;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> out_;  // by mode and first node
  std::optional<RepairShop<EventHeap<Repair>>> own_shop_;
  std::queue<std::size_t> suspects_;  // failures that go to repair when diagnosis ends
  bool sent_at_once_ = false;
};

/// Adds the runs of a shared cluster's jobs to what a Recorder keeps.
class SharedRecorder final : public SharedObserver {
 public:
  explicit SharedRecorder(std::size_t most_runs) : most_runs_(most_runs) {}

  Trace record(const Model& model, TrajectoryKey key, std::size_t most_failures) {
    SharedClusterSampler sampler(model, this);
    worst_days_.resize(model.shared->services.size());
    recorder_.start(model, key, most_failures, sampler.event_log());
    Outcome* outcome = sampler.run(key, [&](std::uint64_t events) {
      return recorder_.keep_going(events / 1000) && runs_.size() <= most_runs_;
    });
    if (outcome == nullptr) cut_off_open_runs();
    Trace result = recorder_.finish();
    result.runs = std::move(runs_);
    result.slowdowns = std::move(sampler.event_log().slowdowns);
    if (outcome == nullptr) return result;
    for (WorstDay& days : worst_days_) result.worst_days.push_back(days.finish());
    result.shared = std::make_shared<SharedOutcome>(*outcome->shared);
    extend_outcome(model, result.outcome.emplace(*outcome));
    result.outcome->shared = result.shared.get();
    return result;
  }

  void fault(const Fault& fault, std::optional<Phase> phase, double now) override {
    recorder_.add_fault(fault, now < 0 ? Phase::warming_up : phase.value_or(Phase::computing),
                        phase.has_value(), now);
  }
  void blamed(const Fault& fault, double now) override { recorder_.blamed(fault, now); }
  void taken_out(const Fault& fault, double now) override {
    recorder_.taken_out(fault, false, now);
  }
  void found_in_repair(const RepairTask& task, double struck) override {
    recorder_.found_in_repair(task, struck);
  }
  void repaired(const Fault& fault, double now) override { recorder_.repaired(fault, now); }
  void phase(const JobState& job, double now) override { recorder_.phase(job.phase(), job, now); }
  void main_job_ends(const Outcome& outcome) override { recorder_.end_job(outcome); }

  [[nodiscard]] bool sees_runs() const override { return most_runs_ > 0; }

  void requests(std::uint32_t service, const ServiceStep& step, double until) override {
    worst_days_[service].add(step, until);
  }

  void run_begins(JobId job, Trace::Run&& run) override {
    latest_ = run.start;
    entry_of(open_, job) = std::move(run);
  }

  void run_ends(JobId job, Trace::Run::End how, double now) override {
    if (most_runs_ == 0) return;
    Trace::Run run = std::exchange(open_[job], {});
    latest_ = now;
    run.end = now;
    run.how = how;
    const bool is_empty = how == Trace::Run::End::nodes_changed && run.start == now;
    if (now >= 0 && !is_empty) runs_.push_back(std::move(run));
  }

 private:
  void cut_off_open_runs() {
    for (JobId job = 0; job < open_.size(); ++job) {
      if (!open_[job].nodes.empty()) run_ends(job, Trace::Run::End::cut_off, latest_);
    }
  }

  std::size_t most_runs_;
  double latest_ = 0;  // of the runs' starts and ends
  Recorder recorder_;
  std::vector<Trace::Run> open_;  // by job
  std::vector<Trace::Run> runs_;
  std::vector<WorstDay> worst_days_;  // by service
};

}  // namespace

std::string_view name_of(Trace::Impact impact) {
  constexpr std::array<std::string_view, 8> names{"warm_up", "spare", "interrupts", "joins_outage",
                                                  "drains",  "slows", "corrupts",   "evicted"};
  return names.at(static_cast<std::size_t>(impact));
}

std::string_view name_of(Trace::Run::End end) {
  constexpr std::array<std::string_view, 6> names{"completed", "fault",         "preempted",
                                                  "limit",     "nodes_changed", "cut_off"};
  return names.at(static_cast<std::size_t>(end));
}

Trace trace(const Model& model, TrajectoryKey key, std::size_t most_failures,
            std::size_t most_runs) {
  if (model.shared) return SharedRecorder(most_runs).record(model, key, most_failures);
  AnyDriver<Recorder> any = driver_for<Recorder>(model);
  return std::visit(
      [&](auto& loop) {
        loop.observer().start(model, key, most_failures, loop.event_log());
        Outcome* outcome = loop.run(key);
        if (outcome != nullptr) loop.observer().end_job(*outcome);
        Trace result = loop.observer().finish();
        result.slowdowns = std::move(loop.event_log().slowdowns);
        if (outcome != nullptr) extend_outcome(model, result.outcome.emplace(*outcome));
        return result;
      },
      any);
}

}  // namespace faultline
