#pragma once

#include <algorithm>

#include "engine/sla/contract_plan.hpp"
#include "faultline/engine/outcome.hpp"
#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// Judges and credits one window of one account at a time.
class Bill {
 public:
  explicit Bill(const SlaSpec& terms) : terms_(terms), breach_(terms.promise * (1 - slack)) {}

  /// The window's share of the bill is in proportion to `price`. This has no branch on the level,
  /// as thousands of racks may breach at random.
  void add(double level, double price) {
    level = std::max(level, 0.0);
    worst_ = std::min(worst_, level);
    ++windows_;
    billed_ += price;
    breached_ += level < breach_ ? 1 : 0;
    credited_ += price * credit_at(level);
  }

  [[nodiscard]] ContractOutcome outcome() const {
    return {.worst_window = worst_,
            .windows = static_cast<double>(windows_),
            .breached_windows = static_cast<double>(breached_),
            .credit = billed_ > 0 ? credited_ / billed_ : 0};
  }

 private:
  [[nodiscard]] double credit_at(double level) const {
    double credit = 0;
    for (const CreditTier& tier : terms_.credits) {
      const auto earned = static_cast<double>(level < tier.below * (1 - slack));
      credit = std::max(credit, earned * tier.credit);
    }
    return credit;
  }

  const SlaSpec& terms_;
  double breach_;
  double worst_ = 1;
  std::int64_t windows_ = 0;
  std::int64_t breached_ = 0;
  double billed_ = 0;
  double credited_ = 0;
};

}  // namespace faultline
