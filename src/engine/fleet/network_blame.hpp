#pragma once

#include <unordered_map>
#include <vector>

#include "engine/fault.hpp"
#include "engine/slowdown_cause.hpp"

namespace faultline {

/// Attributes the network's slowdown to modes. An open fault's weight is the rise in the pace when
/// it struck.
class NetworkBlame {
 public:
  explicit NetworkBlame(const Model& model)
      : shares_(model.cluster.fabric ? model.cluster.modes.size() : 0) {}

  void restart() {
    shares_.restart();
    weights_.clear();
    unweighed_.clear();
  }

  /// A fault has a small weight from the start, as another may hide its effect for a while.
  [[gnu::noinline]] void open(const Fault& fault) {
    weights_[key_of(fault)] += 1;
    shares_.add(fault.mode, 1);
    unweighed_.push_back(fault);
  }

  [[gnu::noinline]] void close(const Fault& fault) {
    shares_.add(fault.mode, -weights_.extract(key_of(fault)).mapped());
  }

  /// The pace has risen by this much since the last call.
  void weigh(double rise) {
    constexpr double resolution = 1e9;
    for (const Fault& fault : unweighed_) {
      const auto open = weights_.find(key_of(fault));
      if (open == weights_.end()) continue;
      const double share = std::clamp(rise, 0.0, 1e3) / static_cast<double>(unweighed_.size());
      const auto weight = static_cast<std::int64_t>(resolution * share);
      open->second += weight;
      shares_.add(fault.mode, weight);
    }
    unweighed_.clear();
  }

  [[nodiscard]] const ModeShares& shares() const { return shares_; }

 private:
  static std::uint64_t key_of(const Fault& fault) {
    return std::uint64_t{fault.mode} << 32 | fault.first_node;
  }

  ModeShares shares_;
  std::unordered_map<std::uint64_t, std::int64_t> weights_;
  std::vector<Fault> unweighed_;
};

}  // namespace faultline
