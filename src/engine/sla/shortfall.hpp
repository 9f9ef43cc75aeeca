#pragma once

#include <cstdint>
#include <vector>

#include "engine/sla/windows.hpp"

namespace faultline {

/// Finds the time in which more units are down than there are spares.
class Shortfall {
 public:
  explicit Shortfall(std::uint32_t spares) : spares_(spares) {}

  /// One unit is down between two times. These may come in any order.
  void add(double from, double to) { spans_.push_back({from, to}); }

  /// Adds the hours of the units that no spare stood in for, and forgets all that was added. That
  /// must lie between `from` and `to`.
  void add_up(double from, double to, DownHours& hours);

 private:
  struct Span {
    double from;
    double to;
  };

  void list_crowded_spans(double from, double to);

  std::uint32_t spares_;
  std::vector<Span> spans_;
  std::vector<std::int32_t> cells_;
  std::vector<double> starts_;
  std::vector<double> ends_;
};

}  // namespace faultline
