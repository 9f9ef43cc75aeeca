#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "faultline/scenario/scenario.hpp"

namespace faultline::reference {

/// The nodes of a unit; none for the job.
struct Span {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// The state of every node.
class Cluster {
 public:
  explicit Cluster(const ClusterSpec& spec)
      : spec_(spec), nodes_(static_cast<std::size_t>(spec.nodes)) {}

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }

  [[nodiscard]] std::vector<Span> units(Unit unit) const {
    if (unit == Unit::job) return {Span{}};
    std::int64_t width = unit == Unit::cluster ? spec_.nodes : 1;
    if (unit == Unit::rack || unit == Unit::pod) width *= spec_.nodes_per_rack.value();
    if (unit == Unit::pod) width *= spec_.racks_per_pod.value();
    const auto step = static_cast<std::size_t>(width);
    const auto copies = static_cast<std::size_t>(unit == Unit::gpu ? spec_.gpus_per_node : 1);
    std::vector<Span> spans;
    for (std::size_t first = 0; first < size(); first += step) {
      spans.insert(spans.end(), copies, {first, std::min(first + step, size())});
    }
    return spans;
  }

  [[nodiscard]] bool in_service(Unit unit, Span span) const {
    if (unit == Unit::job) return true;
    const auto& out = nodes_[span.first].out_through;
    const std::size_t from = unit == Unit::node ? 0 : static_cast<std::size_t>(unit);
    return std::count(out.begin() + from, out.end(), true) == 0;
  }

  [[nodiscard]] bool touches_job(Unit unit, Span span) const {
    for (std::size_t node = span.first; node < span.end; ++node) {
      if (nodes_[node].in_job) return true;
    }
    return unit == Unit::job;
  }

  void set_out(Unit unit, Span span, bool out, double now) {
    for (std::size_t node = span.first; node < span.end; ++node) {
      nodes_out_ -= works(node) ? 0U : 1U;
      nodes_[node].out_through[static_cast<std::size_t>(unit)] = out;
      nodes_out_ += works(node) ? 0U : 1U;
      nodes_[node].idle_since = now;
    }
  }

  void release(Span span) {
    for (std::size_t node = span.first; node < span.end; ++node) {
      held_ -= nodes_[node].in_job ? 1U : 0U;
      nodes_[node].in_job = false;
    }
  }

  /// Returns the nodes that the job was given, to bring it up to `wanted` if possible.
  std::vector<std::size_t> fill_job(std::size_t wanted, bool lowest_first) {
    std::vector<std::size_t> spares;
    for (std::size_t node = 0; node < size() && held_ < wanted; ++node) {
      if (!nodes_[node].in_job && works(node)) spares.push_back(node);
    }
    std::stable_sort(spares.begin(), spares.end(), [&](std::size_t a, std::size_t b) {
      return !lowest_first && nodes_[a].idle_since < nodes_[b].idle_since;
    });
    spares.resize(std::min(spares.size(), wanted - held_));
    for (const std::size_t node : spares) nodes_[node].in_job = true;
    held_ += spares.size();
    return spares;
  }

  [[nodiscard]] std::size_t held() const { return held_; }
  [[nodiscard]] std::size_t nodes_out() const { return nodes_out_; }

 private:
  struct Node {
    std::array<bool, 5> out_through{};  // by Unit
    bool in_job = false;
    double idle_since = -1e300;
  };

  [[nodiscard]] bool works(std::size_t node) const {
    return in_service(Unit::gpu, {node, node + 1});
  }

  ClusterSpec spec_;
  std::vector<Node> nodes_;
  std::size_t held_ = 0;
  std::size_t nodes_out_ = 0;
};

}  // namespace faultline::reference
