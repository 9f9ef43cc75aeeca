#pragma once

#include <list>

#include "reference/investigation.hpp"
#include "reference/operators.hpp"
#include "reference/storage.hpp"

namespace faultline::reference {

/// The job. training.cpp has its phases, and responses.cpp has its responses to faults.
class Training {
 public:
  Training(const Scenario& scenario, Random& random, const Given& given);

  History run();

 private:
  enum class State {
    before_start,
    productive,
    checkpoint,
    saving,
    detect,
    diagnose,
    wait,
    restart,
    done
  };

  /// A straggler, a corruption or a misdiagnosed fault that is still in the job.
  struct LatentFault {
    Incident incident;
    bool in_unit = false;      // it ends when its unit leaves the job
    double due_in = HUGE_VAL;  // hours of computing until it is found or strikes again
    double clears_in = HUGE_VAL;
    Investigation investigation{};
    int taint = 0;
  };

  struct Replica {
    bool down = false;
    double has_nodes = 0;
    int empty_seats = 0;
    double found = 0;
    double reload = 0;
    double back = HUGE_VAL;
  };

  static std::vector<FailureSpec> all_modes(const Scenario& scenario);
  [[nodiscard]] const FailureSpec& mode_called(const std::string& name) const;

  // Phases.
  void begin();
  void book();
  void enter(State next);
  void after(double duration, std::function<void()> action);
  void compute();
  void end_piece();
  void end_checkpoint();
  void end_saving();
  void write_on_demand();
  void begin_outage(const FailureSpec& mode, const Investigation& investigation);
  void try_to_restart();
  void restart();
  void climb(std::size_t rung);
  void resume();
  [[nodiscard]] double pace() const;
  History finish();
  void report_energy(double wall_time, double productive);

  // Responses.
  void strike(const Incident& incident);
  void respond(const Incident& incident);
  void stop_if_cut_off(const Incident& incident);
  void stop(const Incident& incident);
  void stop_replicas(const Incident& incident);
  void begin_latent_fault(const Incident& incident);
  void await_discovery(LatentFault latent);
  void handle_due(std::list<LatentFault>::iterator due, double detect = 0);
  bool await_last_corruption();
  void lose_corrupt_work();
  void begin_saving(const FailureSpec& mode, const Investigation& investigation);
  void roll_back(const Progress& to);
  void roll_back_after(const Incident& cause);
  void act_on(const Incident& incident, const Investigation& investigation);
  void leave_in_job(const Incident& incident, const Investigation& investigation);
  void take_out(const Incident& incident, bool at_once);
  void send_to_repair(const Incident& incident);

  // The number of replicas.
  void take_nodes();
  void review_latent_faults();
  bool shrink_to_fit();
  void consider_growing();
  [[nodiscard]] double time_to_next_restart(double pace) const;
  [[nodiscard]] double growth_cost() const {
    return storage_.drain_cost + world_.given.mean_restart;
  }
  void fleet_changed();
  Replica& stop_replica_of(std::size_t node);
  [[nodiscard]] std::int64_t live_replicas() const;
  [[nodiscard]] std::int64_t possible_width() const;
  [[nodiscard]] bool by_replica() const { return elastic_.policy == Elasticity::replica_local; }

  World world_;
  std::vector<FailureSpec> modes_;
  Hazards hazards_;
  Operators operators_;
  Storage storage_;
  ElasticSpec elastic_;
  double steady_pace_;

  State state_ = State::before_start;
  double booked_until_ = 0;
  std::uint64_t version_ = 0;  // a change cancels the pending timers
  double pace_ = 1;
  Progress progress_;
  std::optional<double> stall_left_;
  double saving_left_ = 0;
  const FailureSpec* drain_cause_ = nullptr;
  Investigation drain_investigation_;
  const FailureSpec* cause_ = nullptr;
  std::map<State, double> hours_;
  double window_ends_ = 0;
  double latest_load_ = 0;
  std::vector<Incident> undiagnosed_;
  std::list<LatentFault> latent_faults_;
  int taints_ = 0;

  std::int64_t width_ = 1;
  double may_grow_at_ = 0;
  std::int64_t declined_width_ = 0;  // the job has found that growing to this does not pay
  bool grows_at_checkpoint_ = false;
  std::vector<Replica> replicas_;
  std::vector<std::size_t> seat_of_;
  std::deque<std::size_t> empty_seats_;
  double latest_reload_ = 0;
  std::vector<Incident> local_causes_;  // if the outage is only a stall
};

}  // namespace faultline::reference
