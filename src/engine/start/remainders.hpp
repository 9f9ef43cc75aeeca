#pragma once

#include <cstdint>
#include <map>

#include "faultline/engine/model.hpp"

namespace faultline {

/// Of a task that is found under way.
struct Remainder {
  double mean = 0;
  double reach = 0;  // few last longer, or else twenty mean times of the task
};

/// Each takes a sample, which costs more than most trajectories. So a delay under a draw of a prior
/// has that of the planned model's delay, stretched to its own mean.
class Remainders {
 public:
  Remainders() = default;

  /// `planned` must outlive it.
  explicit Remainders(const Model& planned);

  Remainder of(const Delay& delay);

 private:
  struct Known {
    const Delay* delay;
    std::optional<Remainder> remainder{};
  };

  std::map<std::uint64_t, Known> known_;  // by purpose
};

}  // namespace faultline
