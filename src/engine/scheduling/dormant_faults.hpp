#pragma once

#include <map>
#include <set>
#include <vector>

#include "engine/jobs/latent_faults.hpp"
#include "engine/scheduling/node_pool.hpp"

namespace faultline {

/// The stragglers, corruptions and misdiagnosed faults that nobody has found yet. Each stays with
/// its unit, and the unit's next job inherits it, with the computing time that is left of it.
class DormantFaults {
 public:
  explicit DormantFaults(const ClusterModel& cluster)
      : modes_(cluster.modes), nodes_(cluster.nodes), marked_(divide_up(nodes_, nodes_per_word)) {}

  void restart() {
    faults_.clear();
    std::ranges::fill(marked_, std::uint64_t{0});
  }

  [[nodiscard]] bool empty() const { return faults_.empty(); }

  void keep(const LatentFault& latent) {
    const Fault& fault = latent.fault;
    const std::uint32_t size = modes_[fault.mode].nodes_taken;
    faults_.insert_or_assign({fault.first_node, fault.mode}, latent);
    sizes_.insert(size);
    NodeSet{fault.first_node, std::min(nodes_, fault.first_node + size)}.for_each_word(
        [&](NodeBits nodes) { marked_[nodes.word] |= nodes.mask; });
  }

  void drop(const Fault& fault) { faults_.erase({fault.first_node, fault.mode}); }

  /// A repair cures whatever lies within its unit.
  void drop_within(NodeSet unit) {
    for (auto entry = faults_.lower_bound({unit.first, 0});
         entry != faults_.end() && entry->first.first < unit.end;) {
      const auto [first, mode] = entry->first;
      const bool is_within = std::min(nodes_, first + modes_[mode].nodes_taken) <= unit.end;
      entry = is_within ? faults_.erase(entry) : std::next(entry);
    }
  }

  /// Appends those on the job's nodes. One of a rack is listed once for each of its nodes.
  void list_for(JobId job, const NodePool& pool, std::vector<LatentFault>& found) {
    pool.for_each_held(job, [&](NodeBits held) {
      for_each_node({held.word, held.mask & marked_[held.word]}, [&](std::uint32_t node) {
        const std::size_t before = found.size();
        list_on(node, found);
        if (found.size() == before) marked_[held.word] &= ~NodePool::bits_of(node).mask;
      });
    });
  }

 private:
  void list_on(std::uint32_t node, std::vector<LatentFault>& found) const {
    for (const std::uint32_t size : sizes_) {
      const std::uint32_t first = node - node % size;
      for (auto entry = faults_.lower_bound({first, 0});
           entry != faults_.end() && entry->first.first == first; ++entry) {
        if (modes_[entry->first.second].nodes_taken == size) found.push_back(entry->second);
      }
    }
  }

  const std::vector<Mode>& modes_;
  std::uint32_t nodes_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, LatentFault> faults_;  // by first node and mode
  std::set<std::uint32_t> sizes_;                                          // of their units
  std::vector<std::uint64_t> marked_;  // nodes that may have one
};

}  // namespace faultline
