#pragma once

#include <algorithm>

#include "fabric/id_set.hpp"

namespace faultline::fabric {

struct OpenFault {
  std::uint64_t name;  // distinguishes faults of the same element
  Element element;
  double bandwidth = 0;
  bool flaps = false;

  [[nodiscard]] bool down() const { return bandwidth == 0; }
};

/// The unrepaired faults, and each link's remaining bandwidth. A link's worst fault counts.
class Health {
 public:
  explicit Health(const Graph& graph)
      : graph_(graph),
        links_(graph.links.size()),
        faulty_(graph.links.size()),
        vertex_faults_(graph.vertices()) {}

  [[nodiscard]] std::span<const OpenFault> faults() const { return faults_; }

  [[nodiscard]] const OpenFault* find(std::uint64_t name) const {
    const auto found = std::find_if(faults_.begin(), faults_.end(),
                                    [&](const OpenFault& fault) { return fault.name == name; });
    return found == faults_.end() ? nullptr : &*found;
  }

  void open(const OpenFault& fault) {
    faults_.push_back(fault);
    count(fault, 1);
  }

  /// Removes a fault, which must point into `faults()`.
  void close(const OpenFault* fault) {
    count(*fault, -1);
    faults_.erase(faults_.begin() + (fault - faults_.data()));
  }

  void clear() {
    while (!faults_.empty()) close(&faults_.back());
  }

  [[nodiscard]] bool intact(Id link) const { return !faulty_.has(link); }
  [[nodiscard]] bool works(Id link) const { return intact(link) || links_[link].down == 0; }
  [[nodiscard]] bool flaps(Id link) const { return !intact(link) && links_[link].flapping > 0; }
  [[nodiscard]] bool alive(Id vertex) const { return vertex_faults_[vertex] == 0; }

  /// Whether the link would work if `vertex`, which is one of its ends, were up.
  [[nodiscard]] bool works_but_for(Id link, Id vertex) const {
    return links_[link].down == vertex_faults_[vertex];
  }

  [[nodiscard]] bool all_work(std::span<const Id> arcs) const {
    return std::all_of(arcs.begin(), arcs.end(), [&](Id arc) { return works(link_of(arc)); });
  }

  [[nodiscard]] double bandwidth(Id link) const {
    if (intact(link)) return 1;
    if (!works(link)) return 0;
    double least = 1;
    for (const OpenFault& fault : faults_) {
      if (fault.element.covers(graph_, link)) least = std::min(least, fault.bandwidth);
    }
    return least;
  }

 private:
  struct Counts {
    std::int16_t down = 0;
    std::int16_t impaired = 0;
    std::int16_t flapping = 0;
  };

  void count(const OpenFault& fault, int change) {
    const auto bump = [&](std::int16_t& faults) {
      faults = static_cast<std::int16_t>(faults + change);
    };
    if (fault.down() && fault.element.vertex != none) bump(vertex_faults_[fault.element.vertex]);
    fault.element.each_link(graph_, [&](Id link) {
      bump(fault.down() ? links_[link].down : links_[link].impaired);
      if (fault.flaps) bump(links_[link].flapping);
      faulty_.set(link, links_[link].down + links_[link].impaired > 0);
    });
  }

  const Graph& graph_;
  std::vector<OpenFault> faults_;  // oldest first
  std::vector<Counts> links_;
  IdBits faulty_;  // links
  std::vector<std::int16_t> vertex_faults_;
};

}  // namespace faultline::fabric
