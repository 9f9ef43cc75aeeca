#pragma once

#include <concepts>

#include "engine/jobs/job_state.hpp"
#include "engine/start/work_in_progress.hpp"

// What a driver needs of its parts. The fast loops have parts of their own, so these are concepts
// and not base classes.
namespace faultline {

/// Gives the candidates for faults, in order of time.
template <class Faults>
concept FaultSource = requires(Faults faults, const Mode& mode, Fault fault, Candidate candidate,
                               WorkInProgress& work, double now) {
  faults.restart(TrajectoryKey{});
  faults.take_over(work);
  { faults.next_time() } -> std::same_as<double>;
  // More faults belong to the instant of the last one, and come before any change of phase.
  { faults.mid_event() } -> std::same_as<bool>;
  // Takes the event at next_time(). False if it was a change within the source, with no candidate.
  { faults.prepare(now) } -> std::same_as<bool>;
  { faults.pop() } -> std::convertible_to<Candidate>;
  // The last candidate strikes busy and idle units alike, so it is not thinned.
  { faults.imposed() } -> std::same_as<bool>;
  // The candidate has become a fault, was thinned out, or is of a unit that cannot fail for now.
  faults.accept(candidate);
  faults.pass_over(fault, now);
  faults.suspend(fault);
  // The fault's unit is as good as new.
  faults.renew(fault, now);
  // The largest unit whose checkpoints are lost with the last fault.
  { faults.blast_radius_of(mode) } -> std::same_as<BlastRadius>;
  // The job's GPUs go from idle to busy, which is a thermal cycle.
  faults.heat_up(now);
};

/// A cluster together with the allocation of its only job.
template <class AnyFleet>
concept JobFleet = requires(AnyFleet fleet, const Mode& mode, Fault fault, RepairTask task,
                            double now) {
  fleet.restart(TrajectoryKey{});
  // The repair is under way at time 0.
  fleet.take_over(mode, task);
  // At time 0 the job takes the lowest-numbered working nodes.
  fleet.start_job();
  { fleet.in_service(mode, fault, now) } -> std::same_as<bool>;
  { fleet.touches_job(mode, fault) } -> std::same_as<bool>;
  // The job holds a faulty unit from take_out() until send_to_repair().
  fleet.take_out(mode, fault, now);
  fleet.send_to_repair(fault, now);
  { fleet.next_repair() } -> std::same_as<double>;
  fleet.finish_repair(now);
  // A repair that took no time has ended, and top_up() must know of it.
  { fleet.must_finish_repair(now) } -> std::same_as<bool>;
  // Gives the job the spares that it lacks. True if it can then restart.
  { fleet.top_up(now) } -> std::same_as<bool>;
  // When to try top_up() again if no repair ends before. The second argument is the plan so far.
  { fleet.next_top_up(now, now) } -> std::same_as<double>;
  // Too few nodes are left for the job ever to run again.
  { fleet.depleted() } -> std::same_as<bool>;
};

/// A job as a state machine. Each handler is named for its event.
template <class AnyJob, class Nodes>
concept JobMachine = std::derived_from<AnyJob, JobState> &&
    requires(AnyJob job, Nodes& nodes, Fault fault, double now) {
  job.restart(TrajectoryKey{});
  // computing or restarting -> diagnosing, if the response interrupts
  { job.template on_fault<Phase::computing>(fault, BlastRadius{}, now) } -> std::same_as<Response>;
  // The fault's unit is out. If that has cut off nodes of the job: -> diagnosing, and returns true.
  { job.on_unit_out(fault, now) } -> std::same_as<bool>;
  // diagnosing -> waiting
  job.on_diagnosed(now);
  // waiting -> restarting, or computing on the first start. False if it still lacks nodes.
  { job.on_nodes_offered(nodes, now) } -> std::same_as<bool>;
  // restarting -> computing
  job.on_restarted(now);
  // An event has passed while it computes. It is given the planned phase_end(), and returns the
  // new.
  { job.on_cluster_event(now, now) } -> std::same_as<double>;
  // Its GPUs have been idle for a whole outage.
  { job.has_cooled() } -> std::same_as<bool>;
  // Closes the ledger at completion or at the horizon, whichever is first.
  { job.finish(now) } -> std::same_as<Outcome&>;
};

// What only some parts offer.

/// A source whose units age suspends the clocks of those that cannot fail.
template <class Faults>
concept SuspendsClocks = requires(Faults faults) {
  faults.suspended();
};

/// A fleet that only counts nodes can tell that a fault will wait for neither a spare nor a crew.
template <class AnyFleet>
concept CountsSparesAndCrews = requires(AnyFleet fleet) {
  fleet.has_spare_and_crew();
};

/// A fleet can name the healthy nodes that a wrong diagnosis takes out.
template <class AnyFleet>
concept NamesInnocents = requires(AnyFleet fleet) {
  fleet.innocents(Fault{}, Blame{});
};

/// A job has timers while it computes, for the end of a drain or a straggler that is found.
template <class AnyJob>
concept HasTimers = requires(AnyJob job) {
  job.on_timer(0.0);
};

}  // namespace faultline
