// Cost: the prices of GPUs, energy, repairs and lateness.

#include <fmt/format.h>

#include <charconv>

#include "faultline/core/text.hpp"
#include "scenario/dates.hpp"
#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

/// A number, which may also be written as results show money: "250k" or "5.2 M".
struct PriceType : types::Number {
  [[nodiscard]] double read(const Node& node) const {
    const auto* text = std::get_if<std::string>(&node.value);
    if (text == nullptr) return Number::read(node);
    const std::string_view typed = trimmed(*text);
    double amount = 0;
    const auto [after, error] = std::from_chars(typed.data(), typed.data() + typed.size(), amount);
    const std::string_view unit =
        trimmed(typed.substr(static_cast<std::size_t>(after - typed.data())));
    const double factor = unit == "k" || unit == "K" ? 1e3
                          : unit == "M"              ? 1e6
                          : unit == "B"              ? 1e9
                                                     : 0;
    Node plain = node;
    if (error == std::errc{} && factor > 0) plain.value = amount * factor;
    return Number::read(plain);
  }
};

constexpr PriceType price{{0, 1e12}};

struct Currency : types::Text {
  static std::string read(const Node& node) {
    constexpr std::size_t longest = 12;
    std::string name(trimmed(Text::read(node)));
    if (!name.empty() && display_width(name) <= longest && printable(name) == name) return name;
    throw BadValue(node.shown() + " is not allowed",
                   fmt::format("use up to {} characters, such as \"USD\"", longest));
  }
};

Keys cost_keys(CostSpec& cost) {
  return {
      key("currency", cost.currency, Currency{}, "The unit of all prices, such as \"USD\"."),
      key("gpu_hour", cost.gpu_hour, price, "Price of holding one GPU, spare or not, for an hour."),
      key("kwh", cost.kwh, price, "Price of a kilowatt-hour, if that is paid on top."),
      key("tokens", cost.tokens, types::Number{1, 1e20},
          "Tokens of the whole job, for the cost per token. A workload supplies this."),
      time_or_date_key("reservation", cost.reservation, cost.reservation_ends,
                       "The term for which `gpu_hour` is paid, even if the job ends early."),
      key("overrun_gpu_hour", cost.overrun_gpu_hour, price,
          "Price of a GPU-hour after the reservation has ended. By default `gpu_hour`."),
      key("extension", cost.extension, positive_time,
          "Time after the reservation is bought in blocks of this length. By default only what is "
          "used."),
      key("gpu_purchase", cost.gpu_purchase, price,
          "Purchase price of one GPU with its share of the rest, spread evenly over `life`."),
      key("life", cost.life, positive_time, "Time over which a purchase is written off."),
      key("repair", cost.repair, price,
          "Price of one repair, charged for each failure of a mode that has a repair and is not "
          "planned."),
      key("crew_hour", cost.crew_hour, price,
          "Price of having one repair crew for an hour, busy or not, round the clock."),
      key("day_late", cost.day_late, price,
          "Penalty for each day, or part of one, past the "
          "job's deadline."),
      key("credits", cost.credits, types::Word<CreditSide>{{"paid", "received"}},
          "Whether the credits of [sla] add to the cost or lower it. By default they are only "
          "reported."),
      key("bill_hour", cost.bill_hour, price,
          "The bill for an hour, of which the credits of [sla] are a share. By default the price "
          "of the GPUs at `gpu_hour`."),
  };
}

Keys spent_keys(SpentSpec& spent) {
  constexpr PriceType total{{0, 1e30}};
  Keys keys;
  for (const SpentAmount& amount : spent_amounts) {
    keys.push_back(key(amount.name, spent.*amount.member, total, amount.meaning));
  }
  keys.push_back(key("paid_until", spent.paid_until, any_time,
                     "The time from the job's start up to which `gpus` and `overrun` have paid."));
  return keys;
}

Keys cost_mode_keys(FailureSpec& mode) {
  return {key("repair_cost", mode.repair_cost, price,
              "Price of each failure of this mode. Overrides cost.repair.")};
}

void declare_cost(Scenario& scenario, Tables& tables) {
  tables.add_optional({"cost"}, scenario.cost, cost_keys);
  if (scenario.today) tables.add_optional({"today", "spent"}, scenario.today->spent, spent_keys);
}

void check_price_of_gpus(const Scenario& scenario, Checker& checker) {
  checker.refuse_unless(checker.given("cost.gpu_hour"), "cost.reservation", "has no price",
                        "add cost.gpu_hour");
  checker.refuse_unless(expects_job(scenario), "cost.reservation",
                        "is that of [job], and there is none",
                        "remove it: cluster.cost pays for all nodes, used or not, to run.horizon");
  for (const char* key : {"cost.overrun_gpu_hour", "cost.extension"}) {
    checker.refuse_unless(checker.given("cost.reservation"), key, "there is no term to overrun",
                          "add cost.reservation");
  }
  checker.refuse_unless(checker.given("cost.life"), "cost.gpu_purchase",
                        "nothing says how long a GPU lasts", "add cost.life, as in \"5 y\"");
  checker.refuse_unless(checker.given("cost.gpu_purchase"), "cost.life", "nothing is bought",
                        "add cost.gpu_purchase");
}

void check_cost(const Scenario& scenario, Checker& checker) {
  checker.refuse_unless(scenario.cost || scenario.needs_power(), "today.spent",
                        "neither money nor energy is counted", "add a table [cost] or [power]");
  if (!scenario.cost) return;
  checker.refuse_unless(checker.given("job.work"), "cost.tokens",
                        "a job without work has no tokens", "add job.work");
  check_price_of_gpus(scenario, checker);
  checker.refuse_unless(scenario.repair.limited_crews() > 0 || checker.invalid("repair"),
                        "cost.crew_hour", "the crews are unlimited, so they cannot be priced",
                        "set repair.crews; faultline plan finds the best number from any");
  checker.refuse_unless(checker.given("job.deadline"), "cost.day_late", "[job] has no deadline",
                        "add job.deadline");
  for (const char* key : {"cost.credits", "cost.bill_hour"}) {
    checker.refuse_unless(checker.given("sla"), key, "there is no contract", "add [sla]");
  }
  checker.refuse_unless(checker.given("cost.bill_hour") || checker.given("cost.gpu_hour"),
                        "cost.credits", "there is no bill for them to be a share of",
                        "add cost.bill_hour");
}

void check_cost_of_mode(const Scenario& scenario, const FailureSpec& /*mode*/,
                        const std::string& key, Checker& checker) {
  checker.refuse_unless(scenario.cost.has_value(), key + "repair_cost", "there are no prices",
                        "add a table [cost]");
}

}  // namespace

Mechanism cost_mechanism() {
  return {.tables = declare_cost,
          .check = check_cost,
          .mode_keys = cost_mode_keys,
          .check_mode = check_cost_of_mode};
}

}  // namespace faultline
