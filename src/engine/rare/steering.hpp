#pragma once

#include <array>
#include <vector>

#include "engine/event_heap.hpp"
#include "engine/rare/tilt.hpp"

namespace faultline {

/// Follows the backlog of one trajectory, and gives the factors by which the outlook steers it
/// towards a miss. Every weight needs those, so it runs whichever proposal is sampled. It must see
/// only real events: how many candidates are rejected depends on the proposal.
class Steering {
 public:
  /// A factor holds from its time until the next.
  struct Change {
    double time;
    double factor;
  };

  struct OfClass {
    double greatest_factor = 1;
    double factor = 1;
    std::array<double, 2> extra_hours{};  // the integral of factor - 1, while idle and while busy
    std::vector<Change> changes;          // kept only if the class ages
  };

  /// `tilt` must have an outlook, and outlive this.
  explicit Steering(const Tilt& tilt);

  void restart(double now);

  /// Lets the time since the last event pass, in which the job was `busy` or not.
  void advance(double now, bool busy);

  /// Sets the factors after an event. `outages` are the job's hours of outage and lost work so far,
  /// and `shortage` is the share of it that waits for nodes.
  void aim(std::uint32_t nodes_out, double shortage, double outages);

  /// The factors must be set again by this time, even if nothing happens.
  [[nodiscard]] double expires() const { return expires_; }

  // A stepped repair adds its nodes, and then the load of each step that it outlasts. Any other
  // node that is out, such as one that waits for a crew, has the mean load.
  void begin_repair(std::uint32_t nodes) { stepped_nodes_ += nodes; }
  void add_load(double load) { load_ += load; }
  void end_repair(std::uint32_t nodes, double time) { ends_.push({time, nodes}); }

  /// Multiplies the hazard of a step, for a repair that has no load in the backlog at present.
  [[nodiscard]] double factor_of(const RepairStep& step) const;

  [[nodiscard]] const OfClass& of_class(std::size_t index) const { return classes_[index]; }
  [[nodiscard]] const std::vector<HoursAtLevel>& hours() const { return hours_; }

 private:
  struct RepairEnding {
    double time;
    std::uint32_t nodes;
  };

  [[nodiscard]] double backlog() const;

  const Channels& channels_;
  const RepairBacklog& backlog_;
  const Outlook& outlook_;
  std::vector<OfClass> classes_;

  double now_ = 0;
  double expires_ = 0;
  double load_ = 0;
  double nodes_out_ = 0;
  double stepped_nodes_ = 0;
  EventHeap<RepairEnding> ends_;
  double shortage_ = 0;
  double shortage_hours_ = 0;
  std::vector<HoursAtLevel> hours_;

  // The factors were set for these.
  Outlook::Curve curve_;
  double aimed_at_ = 0;
};

}  // namespace faultline
