#pragma once

#include <array>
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

/// The table [today.spent]: what `[job]` has used or owes, where the scenario's own values would
/// give something else.
struct SpentSpec {
  // The parts of the cost.
  std::optional<double> gpus{};
  std::optional<double> overrun{};
  std::optional<double> purchase{};
  std::optional<double> energy{};
  std::optional<double> crews{};
  std::optional<double> penalty{};

  std::optional<double> kwh{};
  std::optional<double> wasted_kwh{};
  std::optional<double> reserved_gpus{};
  std::optional<double> refund{};
  std::optional<Duration> paid_until{};
};

struct SpentAmount {
  const char* name;
  std::optional<double> SpentSpec::*member;
  const char* meaning;
};

/// The keys of [today.spent] that are plain numbers.
inline constexpr std::array<SpentAmount, 10> spent_amounts{{
    {"gpus", &SpentSpec::gpus,
     "Money that is owed already at cost.gpu_hour, with the whole reservation. Each key of this "
     "table follows by default from the scenario's own values."},
    {"overrun", &SpentSpec::overrun, "The same for GPUs after the reservation."},
    {"purchase", &SpentSpec::purchase, "The same for depreciation."},
    {"energy", &SpentSpec::energy, "The same for electricity."},
    {"crews", &SpentSpec::crews, "The same for repair crews."},
    {"penalty", &SpentSpec::penalty, "The same for days late."},
    {"kwh", &SpentSpec::kwh, "Energy used until today, in kWh."},
    {"wasted_kwh", &SpentSpec::wasted_kwh, "The part of that which gave no kept work."},
    {"reserved_gpus", &SpentSpec::reserved_gpus, "GPUs that are paid for until `paid_until`."},
    {"refund", &SpentSpec::refund,
     "Money back for each GPU-hour of those that the job gives up today. By default none."},
}};

}  // namespace faultline
