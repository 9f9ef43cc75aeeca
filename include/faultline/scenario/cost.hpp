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

}  // namespace faultline
