#include "engine/fleet/innocents.hpp"

namespace faultline {

const std::vector<Fault>& Innocents::of(const Fault& fault, Blame blame) {
  innocents_.clear();
  std::uint32_t suspect = fault.first_node;
  if (blame.on == Blame::bystander) {
    if (placement_.working_in_job() <= (works_in_job(suspect) ? 1U : 0U)) return innocents_;
    while (suspect == fault.first_node || !works_in_job(suspect)) {
      suspect = choose(bystanders_.next(), model_.cluster.nodes).index;
    }
    innocents_.push_back(fault_of_node(model_, fault.mode, suspect));
    innocents_.back().origin = fault.without_clock().origin;
  }
  if (!blame.with_group) return innocents_;
  const GroupPlan& group = *model_.job.diagnosis.group;
  const std::uint32_t first = suspect - suspect % group.nodes;
  for (std::uint32_t node = first; node < std::min(first + group.nodes, model_.cluster.nodes);
       ++node) {
    if (node == suspect || node == fault.first_node || !works_in_job(node)) continue;
    innocents_.push_back(fault_of_node(model_, group.mode, node));
  }
  return innocents_;
}

}  // namespace faultline
