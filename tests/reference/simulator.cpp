#include "reference/simulator.hpp"

#include <cmath>
#include <deque>
#include <queue>
#include <tuple>

#include "reference/cluster.hpp"

namespace faultline::reference {
namespace {

enum class State { before_start, productive, checkpoint, detect, diagnose, wait, restart, done };

// At one instant, events come in this order.
enum class Kind { repair_ends, phase_ends, fault };

struct Event {
  double time;
  Kind kind;
  std::size_t clock;
  std::uint64_t version;  // it is void if the clock or phase has moved on

  bool operator>(const Event& other) const {
    return std::tie(time, kind) > std::tie(other.time, other.kind);
  }
};

struct Clock {
  std::size_t mode;
  Span span;
  double birth;
  double factor = 0;
  std::uint64_t version = 0;
};

class Simulation {
 public:
  Simulation(const Scenario& scenario, Random& random)
      : scenario_(scenario),
        random_(random),
        cluster_(scenario.cluster),
        job_nodes_(static_cast<std::size_t>(scenario.job.nodes)),
        work_(scenario.job.work ? scenario.job.work->count() : HUGE_VAL),
        horizon_(scenario.run.horizon ? scenario.run.horizon->count() : 100 * work_),
        now_(-scenario.run.warmup.count()),
        clocks_of_node_(cluster_.size()) {
    for (const FailureSpec& mode : scenario.failures) add_clocks(mode);
    choose_interval();
  }

  History run() {
    for (std::size_t clock = 0; clock < clocks_.size(); ++clock) refresh(clock);
    events_.push({0, Kind::phase_ends, 0, phase_version_});
    while (state_ != State::done && !events_.empty() && events_.top().time <= horizon_) {
      const Event event = events_.top();
      events_.pop();
      now_ = event.time;
      if (event.kind == Kind::repair_ends) end_repair(event.clock);
      if (event.kind == Kind::phase_ends && event.version == phase_version_) end_phase();
      if (event.kind == Kind::fault && event.version == clocks_[event.clock].version) {
        fail(event.clock);
      }
    }
    return finish();
  }

 private:
  [[nodiscard]] const FailureSpec& mode_of(std::size_t clock) const {
    return scenario_.failures[clocks_[clock].mode];
  }

  [[nodiscard]] bool running() const {
    return state_ == State::productive || state_ == State::checkpoint;
  }

  void add_clocks(const FailureSpec& mode) {
    laws_.emplace_back(mode);
    const double birth = (mode.unit == Unit::job ? 0 : now_) - mode.age.count();
    for (const Span span : cluster_.units(mode.unit)) {
      for (std::size_t node = span.first; node < span.end; ++node) {
        clocks_of_node_[node].push_back(clocks_.size());
      }
      if (mode.idle_factor != 1 || mode.unit == Unit::job) follow_job_.push_back(clocks_.size());
      clocks_.push_back({laws_.size() - 1, span, birth});
    }
    for (const char* group : {"failures.", "interruptions_by_mode.", "time_by_mode."}) {
      history_.measures[group + mode.name] = 0;
    }
  }

  [[nodiscard]] double first_fault_rate() const {
    double rate = 0;
    for (std::size_t index = 0; index < laws_.size(); ++index) {
      const FailureSpec& mode = scenario_.failures[index];
      const LifetimeLaw& law = laws_[index];
      const double span = std::min({work_, horizon_, law.mean()});
      const double age = mode.age.count();
      const double each = (law.cumulative_hazard(age + span) - law.cumulative_hazard(age)) / span;
      for (const Span unit : cluster_.units(mode.unit)) rate += unit.first < job_nodes_ ? each : 0;
    }
    return rate;
  }

  void choose_interval() {
    cost_ = scenario_.checkpoint.cost.count();
    if (const auto* fixed = std::get_if<Duration>(&scenario_.checkpoint.interval)) {
      interval_ = fixed->count();
      return;
    }
    const auto rule = std::get<CheckpointRule>(scenario_.checkpoint.interval);
    const bool optimal = rule == CheckpointRule::optimal;
    continuous_ = rule == CheckpointRule::continuous || (optimal && cost_ == 0);
    if (optimal && cost_ > 0 && first_fault_rate() > 0) {
      interval_ = best_interval(first_fault_rate(), cost_);
    }
  }

  [[nodiscard]] double factor_of(std::size_t clock) const {
    const FailureSpec& mode = mode_of(clock);
    if (!cluster_.in_service(mode.unit, clocks_[clock].span)) return 0;
    if (state_ == State::before_start) return mode.unit == Unit::job ? 0 : 1;
    return running() && cluster_.touches_job(mode.unit, clocks_[clock].span) ? 1 : mode.idle_factor;
  }

  /// Draws the clock's next fault afresh, given its age, if its factor has changed.
  void refresh(std::size_t index) {
    Clock& clock = clocks_[index];
    if (factor_of(index) == clock.factor) return;
    clock.factor = factor_of(index);
    ++clock.version;
    if (clock.factor == 0) return;
    const LifetimeLaw& law = laws_[clock.mode];
    const double hazard = law.cumulative_hazard(now_ - clock.birth) +
                          std::exponential_distribution(clock.factor)(random_);
    const double time = std::max(now_, clock.birth + law.age_at(hazard));
    if (time <= horizon_) events_.push({time, Kind::fault, index, clock.version});
  }

  void refresh(Span span) {
    for (std::size_t node = span.first; node < span.end; ++node) {
      for (const std::size_t clock : clocks_of_node_[node]) refresh(clock);
    }
  }

  void renew(std::size_t clock) {
    clocks_[clock].birth = now_;
    clocks_[clock].factor = 0;
    ++clocks_[clock].version;
    refresh(clock);
  }

  void fail(std::size_t clock) {
    const FailureSpec& mode = mode_of(clock);
    const Span span = clocks_[clock].span;
    const bool started = state_ != State::before_start;
    const bool hit = started && cluster_.touches_job(mode.unit, span);
    if (started) ++history_.measures["failures." + mode.name];
    if (hit && (running() || state_ == State::restart)) interrupt(mode);
    if (!mode.repair) {
      renew(clock);
      return;
    }
    cluster_.set_out(mode.unit, span, true, now_);
    refresh(span);
    if (started) note_peak();
    if (hit && state_ != State::wait) {
      undiagnosed_.push_back(clock);
    } else {
      send_to_repair(clock);
    }
  }

  void note_peak() { peak_ = std::max(peak_, cluster_.nodes_out()); }

  void send_to_repair(std::size_t clock) {
    cluster_.release(clocks_[clock].span);
    queue_.push_back(clock);
    assign_crews();
  }

  void assign_crews() {
    for (; !queue_.empty() && busy_crews_ < scenario_.repair.crews; queue_.pop_front()) {
      ++busy_crews_;
      const double duration = draw(*mode_of(queue_.front()).repair, random_);
      events_.push({now_ + duration, Kind::repair_ends, queue_.front(), 0});
    }
  }

  void end_repair(std::size_t clock) {
    cluster_.set_out(mode_of(clock).unit, clocks_[clock].span, false, now_);
    renew(clock);
    refresh(clocks_[clock].span);
    --busy_crews_;
    assign_crews();
    if (state_ == State::wait) enter(State::wait, 0);
  }

  /// Books the phase that ends, and begins the next.
  void enter(State next, double duration) {
    const double spent = now_ - phase_start_;
    if (running()) {
      (state_ == State::productive ? unsaved_work_ : unsaved_checkpoint_) += spent;
    } else if (state_ != State::before_start) {
      hours_[state_] += spent;
      if (cause_ != nullptr) history_.measures["time_by_mode." + cause_->name] += spent;
    }
    const bool was_running = running();
    const bool first = state_ == State::before_start;
    state_ = next;
    phase_start_ = now_;
    events_.push({now_ + duration, Kind::phase_ends, 0, ++phase_version_});
    if (next == State::done || (was_running == running() && !first)) return;
    if (running()) history_.outages.back().second = now_;
    if (!running()) history_.outages.emplace_back(now_, HUGE_VAL);
    for (const std::size_t clock : follow_job_) refresh(clock);
  }

  void save() {
    hours_[State::productive] += std::exchange(unsaved_work_, 0);
    hours_[State::checkpoint] += std::exchange(unsaved_checkpoint_, 0);
  }

  void interrupt(const FailureSpec& mode) {
    enter(State::detect, draw(mode.detect.value_or(scenario_.recovery.detect), random_));
    if (continuous_) save();
    const double lost = std::exchange(unsaved_work_, 0) + std::exchange(unsaved_checkpoint_, 0);
    lost_ += lost;
    cause_ = &mode;
    history_.measures["time_by_mode." + mode.name] += lost;
    ++history_.measures["interruptions_by_mode." + mode.name];
    history_.measures.emplace("first_interruption", now_);
    ++interruptions_;
  }

  void compute_next_piece() {
    enter(State::productive, HUGE_VAL);
    save();
    const double left = work_ - hours_[State::productive];
    last_piece_ = left - interval_ <= 1e-9 * work_ && std::isfinite(work_);
    enter(State::productive, last_piece_ ? left : interval_);
  }

  void try_to_restart() {
    cluster_.fill_job(job_nodes_, false);
    if (cluster_.held() < job_nodes_) {
      enter(State::wait, HUGE_VAL);
    } else if (cause_ == nullptr) {
      compute_next_piece();
    } else {
      enter(State::restart, draw(cause_->restart.value_or(scenario_.recovery.restart), random_));
    }
  }

  void end_phase() {
    switch (state_) {
      case State::before_start:
        cluster_.fill_job(job_nodes_, true);
        note_peak();
        return enter(State::wait, 0);
      case State::productive:
        return enter(last_piece_ ? State::done : State::checkpoint, cost_);
      case State::detect:
        return enter(State::diagnose,
                     draw(cause_->diagnose.value_or(scenario_.recovery.diagnose), random_));
      case State::diagnose:
        for (const std::size_t clock : std::exchange(undiagnosed_, {})) send_to_repair(clock);
        return enter(State::wait, 0);
      case State::wait:
        return try_to_restart();
      default:
        return compute_next_piece();
    }
  }

  History finish() {
    const bool completed = state_ == State::done;
    if (!completed) now_ = horizon_;
    if (!completed) enter(State::done, 0);
    save();
    const JobSpec& job = scenario_.job;
    const double goodput = hours_[State::productive] / now_;
    auto& measures = history_.measures;
    measures.insert({{"wall_time", now_},
                     {"completed", completed},
                     {"goodput", goodput},
                     {"interruptions", interruptions_},
                     {"peak_nodes_out", static_cast<double>(peak_)},
                     {"waited", hours_[State::wait] > 0},
                     {"time.productive", hours_[State::productive]},
                     {"time.slowdown", 0},
                     {"time.checkpoint", hours_[State::checkpoint]},
                     {"time.lost", lost_},
                     {"time.detect", hours_[State::detect]},
                     {"time.diagnose", hours_[State::diagnose]},
                     {"time.wait", hours_[State::wait]},
                     {"time.restart", hours_[State::restart]}});
    const bool good = (completed || !job.work) && goodput >= job.min_goodput.value_or(0);
    if (completed) measures["completion_time"] = now_;
    if (completed && good) measures["served_at"] = now_;
    if (job.deadline || job.min_goodput) {
      const bool met = good && (!job.deadline || now_ <= job.deadline->count());
      measures.insert({{"service_reliability", met}, {"miss_probability", !met}});
    }
    return history_;
  }

  const Scenario& scenario_;
  Random& random_;
  Cluster cluster_;
  std::size_t job_nodes_;
  double work_;
  double horizon_;
  double interval_ = HUGE_VAL;
  double cost_ = 0;
  bool continuous_ = false;
  double now_;

  std::vector<LifetimeLaw> laws_;
  std::vector<Clock> clocks_;
  std::vector<std::vector<std::size_t>> clocks_of_node_;
  std::vector<std::size_t> follow_job_;  // clocks whose factor depends on the job's state
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::vector<std::size_t> undiagnosed_;
  std::deque<std::size_t> queue_;
  std::int64_t busy_crews_ = 0;

  State state_ = State::before_start;
  double phase_start_ = 0;
  std::uint64_t phase_version_ = 0;
  bool last_piece_ = false;
  const FailureSpec* cause_ = nullptr;
  double unsaved_work_ = 0;
  double unsaved_checkpoint_ = 0;
  std::map<State, double> hours_;
  double lost_ = 0;
  double interruptions_ = 0;
  std::size_t peak_ = 0;
  History history_;
};

}  // namespace

History simulate(const Scenario& scenario, Random& random) {
  return Simulation(scenario, random).run();
}

}  // namespace faultline::reference
