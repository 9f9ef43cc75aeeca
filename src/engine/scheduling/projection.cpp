#include "engine/scheduling/projection.hpp"

namespace faultline {

void Projection::reset(const Request& request) {
  request_ = request;
  free_ = pool_.free_nodes();
  freed_gpus_.forget();
  shared_node_ = request.nodes == 0 ? pool_.node_with_room(request.gpus) : no_node;
  shared_with_room_ = shared_node_ == no_node ? 0 : 1;
  rooms_ = 0;
  if (request.locality == no_locality) return;
  domains_ = pool_.domains(request.locality);
  rooms_ = domains_.rooms();
  for (auto room = domains_.next_room(0); request.excludes && room;
       room = domains_.next_room(*room + 1)) {
    rooms_ -= request.excludes(*room) ? 1U : 0U;
  }
}

void Projection::change(JobId job, bool frees) {
  const std::uint32_t node = pool_.shared_node_of(job);
  if (node == no_node) {
    return pool_.for_each_held(job, [&](NodeBits nodes) { change(nodes, frees); });
  }
  const NodeBits bits = NodePool::bits_of(node);
  if ((pool_.down_in(bits.word) & bits.mask) != 0) return;
  std::uint32_t& freed = freed_gpus_.at(node, [] { return 0U; });
  const std::uint32_t gpus = pool_.gpus_of(job);
  if (!frees) freed -= gpus;
  const std::uint32_t idle_with_job = pool_.idle_gpus_on(node) + freed;
  if (frees) freed += gpus;

  // A node that is left empty is no longer a shared one, and may be needed for the reserve.
  const auto has_room = [&](std::uint32_t idle) {
    return request_.nodes == 0 && idle >= request_.gpus && idle < pool_.gpus_per_node() ? 1 : 0;
  };
  const int gained = has_room(idle_with_job + gpus) - has_room(idle_with_job);
  if (frees && gained > 0 && shared_with_room_ == 0) shared_node_ = node;
  shared_with_room_ += frees ? gained : -gained;
  if (idle_with_job + gpus == pool_.gpus_per_node()) change(bits, frees);
}

void Projection::change(NodeBits nodes, bool frees) {
  nodes.mask &= ~pool_.down_in(nodes.word);
  const std::int64_t count = count_nodes(nodes.mask);
  free_ += frees ? count : -count;
  if (request_.locality == no_locality) return;
  const auto rooms_among = [&] {
    std::uint32_t rooms = 0;
    for_each_group(nodes, domains_.size(), [&](std::uint32_t domain, std::uint32_t /*count*/) {
      const bool has_room = domains_.count_in(domain) >= domains_.segment();
      rooms += has_room && !(request_.excludes && request_.excludes(domain)) ? 1U : 0U;
    });
    return rooms;
  };
  rooms_ -= rooms_among();
  frees ? domains_.add(nodes) : domains_.remove(nodes);
  rooms_ += rooms_among();
}

}  // namespace faultline
