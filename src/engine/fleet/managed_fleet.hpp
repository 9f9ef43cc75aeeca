#pragma once

#include "engine/fleet/cooling.hpp"
#include "engine/fleet/network_blame.hpp"
#include "engine/fleet/placement.hpp"
#include "engine/fleet/repair_pipeline.hpp"
#include "engine/fleet/retirement.hpp"
#include "engine/fleet/segments.hpp"
#include "engine/fleet/spare_pools.hpp"
#include "faultline/fabric/state.hpp"

namespace faultline {

/// What the state of the fleet does to the job's pace.
struct FleetPace {
  SlowdownCause cooling;
  double sound_network = 1;
  SlowdownCause network_faults;
  double product = 1;
};

/// A Fleet with staged repair, retirement, pools of spares, locality, cooling and a network. It
/// joins those parts.
class ManagedFleet {
 public:
  ManagedFleet(const Model& model, Logbook& log);

  void restart(TrajectoryKey key);

  // For what is under way at time 0. The records and shortages of the past must outlive this.
  void take_over(const Mode& mode, const RepairTask& task);
  void follow(Retirement* records, Shortages& shortages);

  void start_job();

  bool in_service(const Mode& mode, const Fault& fault, double /*now*/) {
    if (mode.impairs && is_impaired(mode, fault)) return false;
    return mode.of_network || placement_.in_service(fault.first_node, mode.level);
  }

  bool bears(const Mode& mode, const Candidate& candidate, bool busy) {
    return mode.heat_shares.empty() || cooling_.bears(mode, candidate, busy);
  }

  bool touches_job(const Mode& mode, const Fault& fault) {
    return any_node(mode, fault, [&](std::uint32_t node) { return placement_.in_use(node); });
  }

  /// As touches_job(), with the nodes that a shrunken job has left over.
  bool holds(const Mode& mode, const Fault& fault) {
    return any_node(mode, fault, [&](std::uint32_t node) { return placement_.held(node); });
  }

  [[gnu::flatten]] void take_out(const Mode& mode, const Fault& fault, double now);
  [[gnu::flatten]] void send_to_repair(const Fault& fault, double now);

  [[nodiscard]] double next_repair() const { return pipeline_.next_time(); }
  [[nodiscard]] bool must_finish_repair(double now) const { return next_repair() <= now; }
  [[gnu::flatten]] Mended finish_repair(double now);

  /// True if the job then has all its nodes, and all are ready.
  [[gnu::flatten]] bool top_up(double now);

  [[nodiscard]] double next_top_up(double now, double /*planned*/) const {
    if (changed_) return now;
    return ready_at() > now ? ready_at() : never;
  }

  [[nodiscard]] bool depleted() const {
    if (model_.outlives_job) return false;
    return placement_.viable_nodes() < model_.elastic.min_replicas * model_.elastic.replica_nodes;
  }

  // For a job that goes on without all its nodes.
  [[nodiscard]] bool concerns_job() const {
    return conditions_changed_ || (changed_ && !job_is_whole());
  }
  [[nodiscard]] bool job_is_whole() const {
    return segments_.in_use() ? segments_.all_whole() : placement_.job_is_whole();
  }
  [[nodiscard]] double ready_at() const { return pools_.ready_at(); }
  [[nodiscard]] std::uint32_t usable_nodes() const { return placement_.usable_nodes(); }

  /// The usable nodes, less those that wait for a spare to come up.
  [[nodiscard]] std::uint32_t ready_nodes(double now) const;
  void confine_job(std::uint32_t nodes) { placement_.confine(nodes); }
  void lift_confinement() { placement_.lift_confinement(); }

  // For a job that cares which nodes it has. An exchange is not a move.
  bool is_spare(std::uint32_t node) { return placement_.is_spare(node); }
  std::optional<std::uint32_t> next_spare() { return placement_.next_spare(); }
  void exchange(std::uint32_t held, std::uint32_t spare) {
    placement_.exchange(held, spare);
    cooling_.note_taken(spare);
  }

  /// With ElasticPlan::keeps_sites, those that are back in service. The caller clears them.
  std::vector<std::uint32_t>& returned() { return returned_; }

  /// Nodes that the job has let go of. The caller clears them.
  std::vector<std::uint32_t>& released() { return placement_.released(); }
  Revivals& revivals() { return placement_.revivals(); }

  /// One of the modes for which nodes are out, in proportion to those nodes.
  std::optional<std::uint32_t> blame_for_nodes_out() { return blame(nodes_out_by_mode_); }
  std::optional<std::uint32_t> blame(const ModeShares& shares, std::uint64_t others = 0) {
    return shares.pick(blame_, others);
  }

  template <class Visit>
  void for_each_held(const Fault& fault, Visit visit) {
    const NodeSet nodes = nodes_of(model_.modes[fault.mode], fault);
    for (std::uint32_t node = nodes.first; node < nodes.end; ++node) {
      if (placement_.held(node)) visit(node);
    }
  }

  /// With locality and replica-local recovery, of a node that the job holds.
  std::uint32_t seat_of(std::uint32_t node) { return segments_.seat_of(node); }

  /// Calls `visit(place, joined)` for each Move since the last call.
  template <class Visit>
  void hand_in_moves(Visit visit) {
    for (const auto& [place, joined] : moves_) visit(place, joined);
    moves_.clear();
  }

  [[nodiscard]] bool sets_pace() const { return model_.heat || fabric_; }
  FleetPace pace();

  /// The job opens its connections anew.
  void reconnect_job();

  /// Whether the network has cut off a node of the job since the last call.
  bool job_was_cut() { return std::exchange(job_was_cut_, false); }

  /// The working nodes of the job, other than the faulty one, that `blame` takes out.
  const std::vector<Fault>& innocents(const Fault& fault, Blame blame);

  [[nodiscard]] std::uint32_t peak_nodes_out() const { return peak_nodes_out_; }
  void report(const Outcome& outcome);

 private:
  [[nodiscard]] NodeSet nodes_of(const Mode& mode, const Fault& fault) const {
    return {fault.first_node, std::min(fault.first_node + mode.nodes_taken, model_.nodes)};
  }

  template <class Test>
  bool any_node(const Mode& mode, const Fault& fault, Test test) {
    if (mode.of_network) return true;
    const NodeSet nodes = nodes_of(mode, fault);
    for (std::uint32_t node = nodes.first; node < nodes.end; ++node) {
      if (test(node)) return true;
    }
    return false;
  }

  void take_node_out(std::uint32_t node, Level level);
  void put_node_back(std::uint32_t node, Level level);
  void note_taken();
  void hand_in(const Mode& mode, const Fault& fault);

  /// `step` is 1 as the fault's unit goes out, and -1 as it returns.
  void note_blame(const Mode& mode, const Fault& fault, int step);

  bool works_in_job(std::uint32_t node) {
    return placement_.held(node) && placement_.in_service(node, Level::node);
  }

  /// To be called before any change.
  void add_up_until(double now);
  void retire(const Fault& fault, double now);

  bool is_impaired(const Mode& mode, const Fault& fault);
  void impair(const Mode& mode, const Fault& fault);
  void relieve(const Mode& mode, const Fault& fault);
  void tell_fabric_of(std::uint32_t node, bool was_broken);
  void follow_fabric(FabricState::Nodes nodes);

  template <class Change>
  void change_nodes(const Mode& mode, const Fault& fault, Change change) {
    const NodeSet nodes = nodes_of(mode, fault);
    for (std::uint32_t node = nodes.first; node < nodes.end; ++node) {
      const bool was_broken = servers_forward_ && placement_.broken(node);
      change(node);
      if (servers_forward_) tell_fabric_of(node, was_broken);
    }
  }

  void release(std::uint32_t node) {
    placement_.release(node);
    segments_.in_use() ? segments_.note_release(node) : note_move(node, false);
  }

  void note_move(std::uint32_t node, bool joined) {
    if (model_.elastic.policy == Elasticity::replica_local) moves_.push_back({node, joined});
  }

  const Model& model_;
  Logbook& log_;
  Placement placement_;
  RepairPipeline pipeline_;
  Retirement new_records_;
  Retirement* retirement_ = &new_records_;
  SparePools pools_;
  Cooling cooling_;
  std::optional<FabricState> fabric_;
  bool servers_forward_ = false;
  Stream bystanders_;

  // For the causes of slowdown.
  Stream blame_;
  ModeShares nodes_out_by_mode_;
  NetworkBlame network_blame_;
  double network_pace_ = 1;  // when it was last read

  std::vector<std::uint32_t> taken_;
  std::vector<std::uint32_t> returned_;
  std::vector<Fault> innocents_;
  std::vector<Move> moves_;
  Segments segments_;
  std::uint32_t peak_nodes_out_ = 0;
  double added_up_until_ = 0;
  std::uint32_t fresh_returns_ = 0;  // nodes back from repair while the job has lacked some
  double now_ = 0;
  bool conditions_changed_ = false;  // since the pace was read
  bool job_was_cut_ = false;
  bool starved_ = false;  // the last top-up found too few spares
  bool changed_ = false;  // since the last top-up
};

}  // namespace faultline
