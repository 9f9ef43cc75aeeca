#pragma once

#include <optional>
#include <string>

#include "faultline/core/date.hpp"

// The table [cost]. docs/model/money.md says how a bill follows from it.
namespace faultline {

/// A provider pays the credits of a contract, and a customer receives them.
enum class CreditSide { paid, received };

struct CostSpec {
  double gpu_hour = 0;
  double kwh = 0;
  std::optional<double> tokens;
  std::optional<std::string> currency{};
  std::optional<Duration> reservation{};
  std::optional<Date> reservation_ends{};  // if `reservation` was given as a date
  std::optional<double> overrun_gpu_hour{};
  std::optional<Duration> extension{};
  std::optional<double> gpu_purchase{};
  std::optional<Duration> life{};
  std::optional<double> repair{};
  std::optional<double> crew_hour{};
  std::optional<double> day_late{};
  std::optional<CreditSide> credits{};
  std::optional<double> bill_hour{};
};

/// The table [today.cost]: the prices before today, where they were not those of [cost].
struct PastPrices {
  std::optional<double> gpu_hour{};
  std::optional<double> kwh{};
  std::optional<Duration> reservation{};
  std::optional<double> overrun_gpu_hour{};
  std::optional<Duration> extension{};
  std::optional<double> gpu_purchase{};
  std::optional<Duration> life{};
  std::optional<double> crew_hour{};
  std::optional<double> day_late{};

  /// Returns these prices, and those of `others` where one is missing.
  [[nodiscard]] PastPrices completed_by(const PastPrices& others) const;

  bool operator==(const PastPrices&) const = default;
};

}  // namespace faultline
