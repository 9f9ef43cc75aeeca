#include "engine/scheduling/reservation.hpp"

namespace faultline {

void Reservation::make(const Request& request, double now) {
  has_locality_ = request.locality != no_locality;
  shared_node_ = no_node;
  time_ = now;
  if (request.nodes > 0 && !has_locality_) {
    spare_nodes_ = std::int64_t{pool_.free_nodes()} - request.nodes - request.keep_free;
    if (spare_nodes_ >= 0) return;
    const ExpectedEnds::Release release = ends_.release_of(-spare_nodes_);
    time_ = release.time;
    spare_nodes_ += release.nodes;
    return;
  }

  // Where it matters which nodes are free, the jobs must be let go one by one.
  projection_.reset(request);
  for (const ExpectedEnds::End& end : ends_.in_order()) {
    if (!projection_.suffices()) time_ = end.time;
    if (end.time > last_end()) break;
    projection_.add(end.job);
  }
  if (!projection_.suffices()) time_ = never;
  spare_nodes_ = projection_.spare_nodes();
  if (projection_.has_shared_node()) {
    shared_node_ = projection_.shared_node();
    spare_nodes_ = pool_.working_nodes();
  }
}

bool Reservation::give_up(JobId job) {
  change(job, false);
  if (!has_locality_ || projection_.suffices()) return true;
  change(job, true);
  return false;
}

bool Reservation::is_kept(std::uint32_t node, JobId newcomer) const {
  bool kept = false;
  pool_.for_each_job_on(node, [&](JobId job) {
    kept = kept || (job != newcomer && ends_.of(job).time > last_end());
  });
  return kept;
}

void Reservation::change(JobId job, bool frees) {
  const std::uint32_t node = pool_.shared_node_of(job);
  if (node != no_node && is_kept(node, job)) return;
  const std::int64_t count = node != no_node ? 1 : pool_.whole_nodes_of(job);
  spare_nodes_ += frees ? count : -count;
  if (!has_locality_) return;
  pool_.for_each_held(
      job, [&](NodeBits nodes) { frees ? projection_.vacate(nodes) : projection_.occupy(nodes); });
}

}  // namespace faultline
