#pragma once

#include <algorithm>
#include <bitset>
#include <utility>
#include <vector>

#include "faultline/scenario/scenario.hpp"

namespace faultline::reference {

/// The nodes of a unit; none for the job.
struct Span {
  std::size_t first = 0;
  std::size_t end = 0;

  [[nodiscard]] bool has(std::size_t node) const { return first <= node && node < end; }
};

/// The order in which spares are taken.
enum class Order { number, idle_time, record };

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
    return blocks(static_cast<std::size_t>(width),
                  static_cast<std::size_t>(unit == Unit::gpu ? spec_.gpus_per_node : 1));
  }

  [[nodiscard]] std::vector<Span> blocks(std::size_t step, std::size_t copies = 1) const {
    std::vector<Span> spans;
    for (std::size_t first = 0; first < size(); first += step) {
      spans.insert(spans.end(), copies, {first, std::min(first + step, size())});
    }
    return spans;
  }

  [[nodiscard]] bool in_service(Unit unit, Span span) const {
    if (unit == Unit::job) return true;
    const std::size_t from = unit == Unit::node ? 0 : static_cast<std::size_t>(unit);
    return (nodes_[span.first].out_through >> from).none() &&
           (from > 0 || !nodes_[span.first].cut_off);
  }

  [[nodiscard]] bool broken(std::size_t node) const { return nodes_[node].out_through.any(); }

  /// Returns true if the node's state has changed.
  bool set_cut_off(std::size_t node, bool cut_off, double now) {
    if (nodes_[node].cut_off == cut_off) return false;
    nodes_out_ -= works(node) ? 0U : 1U;
    nodes_[node].cut_off = cut_off;
    nodes_out_ += works(node) ? 0U : 1U;
    nodes_[node].idle_since = now;
    return true;
  }

  [[nodiscard]] bool touches_job(Unit unit, Span span, bool left_over_too = false) const {
    for (std::size_t node = span.first; node < span.end; ++node) {
      if (nodes_[node].in_job && (left_over_too || !nodes_[node].left_over)) return true;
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

  /// Returns the nodes that the job held.
  std::vector<std::size_t> release(Span span) {
    std::vector<std::size_t> released;
    for (std::size_t node = span.first; node < span.end; ++node) {
      if (std::exchange(nodes_[node].in_job, false)) released.push_back(node);
    }
    held_ -= released.size();
    return released;
  }

  void set_left_over(Span span, bool left_over) {
    for (std::size_t node = span.first; node < span.end; ++node) nodes_[node].left_over = left_over;
  }

  [[nodiscard]] bool is_spare(std::size_t node) const {
    return !nodes_[node].in_job && works(node);
  }

  void set_idle(const std::vector<std::size_t>& nodes, double now) {
    for (const std::size_t node : nodes) nodes_[node].idle_since = now;
  }

  void set_record(std::size_t node, std::size_t faults) {
    nodes_[node].record = std::min<std::size_t>(faults, 7);
  }

  /// Returns the nodes that the job was given, to bring it up to `wanted` in `span` if possible.
  std::vector<std::size_t> fill_job(Span span, std::size_t wanted, Order order,
                                    std::size_t last_resort = SIZE_MAX) {
    std::vector<std::size_t> spares;
    for (std::size_t node = span.first; node < span.end; ++node) {
      wanted -= nodes_[node].in_job ? 1U : 0U;
      if (!nodes_[node].in_job && works(node)) spares.push_back(node);
    }
    const auto rank = [&](std::size_t node) {
      const double idle_since = order == Order::number ? 0 : nodes_[node].idle_since;
      if (node >= last_resort && order != Order::number) {
        return std::pair<std::size_t, double>(idle_since < -1e299 ? 9 : 8, idle_since);
      }
      return std::pair(order == Order::record ? nodes_[node].record : 0, idle_since);
    };
    std::stable_sort(spares.begin(), spares.end(),
                     [&](std::size_t a, std::size_t b) { return rank(a) < rank(b); });
    spares.resize(std::min(spares.size(), wanted));
    for (const std::size_t node : spares) nodes_[node].in_job = true;
    held_ += spares.size();
    return spares;
  }

  [[nodiscard]] std::size_t working(Span span) const {
    std::size_t count = 0;
    for (std::size_t node = span.first; node < span.end; ++node) count += works(node) ? 1U : 0U;
    return count;
  }

  [[nodiscard]] std::size_t spares() const {
    std::size_t count = 0;
    for (std::size_t node = 0; node < size(); ++node) count += is_spare(node) ? 1U : 0U;
    return count;
  }

  [[nodiscard]] bool works(std::size_t node) const {
    return !broken(node) && !nodes_[node].cut_off;
  }
  [[nodiscard]] std::size_t held() const { return held_; }
  [[nodiscard]] std::size_t nodes_out() const { return nodes_out_; }

 private:
  struct Node {
    std::bitset<5> out_through;  // a bit for each kind of Unit whose outage includes the node
    bool cut_off = false;
    bool in_job = false;
    bool left_over = false;  // a shrunken job holds it but does not use it
    double idle_since = -1e300;
    std::size_t record = 0;
  };

  ClusterSpec spec_;
  std::vector<Node> nodes_;
  std::size_t held_ = 0;
  std::size_t nodes_out_ = 0;
};

}  // namespace faultline::reference
