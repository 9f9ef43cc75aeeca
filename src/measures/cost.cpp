#include "measures/cost.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "measures/until_today.hpp"

namespace faultline {
namespace {

/// How many periods of that length `time` reaches into.
double periods_begun(double time, double length) {
  constexpr double rounding = 1e-7;
  return std::max(0.0, std::ceil(time / length - rounding));
}

bool is_reserved(const CostSpec& prices, const Usage& usage) {
  return prices.reservation && usage.reserved_gpus > 0;
}

double rent(const Model& model, const Usage& usage) {
  const CostSpec& prices = *model.cost;
  double own = usage.gpu_hours;
  if (is_reserved(prices, usage)) {
    const double term = usage.term.value_or(prices.reservation->count());
    own = usage.reserved_gpus * term + usage.given_up_gpus * std::min(model.past.elapsed, term);
  }
  return prices.gpu_hour * (own + usage.loan_gpu_hours);
}

/// The hours after the reservation that are paid for a GPU which was held for so long.
double hours_over(const CostSpec& prices, double held) {
  const double hours = std::max(0.0, held - prices.reservation.value().count());
  const std::optional<Duration> block = prices.extension;
  return block ? block->count() * periods_begun(hours, block->count()) : hours;
}

double overrun(const Model& model, const Usage& usage) {
  const CostSpec& prices = *model.cost;
  if (!is_reserved(prices, usage)) return 0;
  const double price = prices.overrun_gpu_hour.value_or(prices.gpu_hour);
  const double elapsed = model.past.elapsed;
  const double held = (usage.gpu_hours - usage.given_up_gpus * elapsed) / usage.reserved_gpus;
  return price * usage.reserved_gpus * hours_over(prices, held) +
         price * usage.given_up_gpus * hours_over(prices, elapsed);
}

double depreciation(const Model& model, const Usage& usage) {
  const CostSpec& prices = *model.cost;
  if (!prices.gpu_purchase) return 0;
  return *prices.gpu_purchase * (usage.gpu_hours + usage.loan_gpu_hours) /
         prices.life.value().count();
}

enum class Payer { any, job, owner_of_cluster };

struct CostPart {
  const char* name;
  const char* long_name;
  Payer payer;
  std::optional<double> SpentSpec::*spent;  // null if the past is not billed
  bool (*has_price)(const Model&);
  double (*amount)(const Model&, const Usage&);
};

constexpr std::array<CostPart, 7> cost_parts{{
    {"gpus", "GPUs at cost.gpu_hour", Payer::any, &SpentSpec::gpus,
     [](const Model& model) { return model.cost->gpu_hour > 0; }, rent},
    {"overrun", "GPUs after the reservation", Payer::job, &SpentSpec::overrun,
     [](const Model& model) { return model.cost->reservation.has_value(); }, overrun},
    {"purchase", "depreciation of the GPUs", Payer::any, &SpentSpec::purchase,
     [](const Model& model) { return model.cost->gpu_purchase.has_value(); }, depreciation},
    {"energy", "electricity", Payer::any, &SpentSpec::energy,
     [](const Model& model) { return model.cost->kwh > 0; },
     [](const Model& model, const Usage& usage) { return model.cost->kwh * usage.kwh; }},
    {"repairs", "repairs", Payer::owner_of_cluster, nullptr,
     [](const Model& model) { return !model.repair_prices.empty(); },
     [](const Model& /*model*/, const Usage& usage) { return usage.repairs; }},
    {"crews", "repair crews", Payer::owner_of_cluster, &SpentSpec::crews,
     [](const Model& model) { return model.cost->crew_hour.has_value(); },
     [](const Model& model, const Usage& usage) {
       return model.cost->crew_hour.value_or(0) * usage.crew_hours;
     }},
    {"penalty", "penalty for days late", Payer::job, &SpentSpec::penalty,
     [](const Model& model) { return model.cost->day_late.has_value(); },
     [](const Model& model, const Usage& usage) {
       return model.cost->day_late.value_or(0) * periods_begun(usage.hours_late, 24);
     }},
}};

/// What the model's own prices would bill for all that is paid already.
Usage usage_until_today(const Model& model) {
  Usage usage = usage_of_job(model, outcome_until_today(model));
  if (const std::optional<SpentSpec>& spent = model.past.spent; spent && spent->paid_until) {
    const double held = usage.reserved_gpus + usage.given_up_gpus;
    usage.reserved_gpus = std::min(spent->reserved_gpus.value_or(held), usage.reserved_gpus);
    usage.given_up_gpus = held - usage.reserved_gpus;
    usage.term = spent->paid_until->count();
  }
  return usage;
}

/// The part as `[today.spent]` states it, less the refund for reserved GPUs that are given up.
std::optional<double> stated_part(const CostPart& part, const Model& model) {
  const std::optional<double> stated = stated_past(model, part.spent);
  if (!stated || part.spent != &SpentSpec::gpus) return stated;
  const SpentSpec& spent = model.past.spent.value();
  const double kept = usage_until_today(model).reserved_gpus;
  const double hours_left = spent.paid_until ? spent.paid_until->count() - model.past.elapsed : 0;
  return *stated -
         spent.refund.value_or(0) * (spent.reserved_gpus.value_or(kept) - kept) * hours_left;
}

double owed_for(const CostPart& part, const Model& model) {
  return stated_part(part, model).value_or(part.amount(model, usage_until_today(model)));
}

/// Only the cost of `[job]` includes the time before today.
Extractor cost_of_part(MeasureList& list, const CostPart& part, bool is_job,
                       const UsageOf& usage_of) {
  return since_start(
      list, {[&part, usage_of](const Model& drawn, const Outcome& o) {
               return part.amount(drawn, usage_of(drawn, o));
             },
             [&part](const Model& drawn) { return part.amount(drawn, usage_until_today(drawn)); },
             is_job ? stated_part(part, list.model) : std::nullopt});
}

Extractor whole_cost(MeasureList& list, bool is_job, const UsageOf& usage_of) {
  if (!is_job || !list.model.past.spent) {
    return list.with_model([usage_of](const Model& drawn, const Outcome& o) {
      return cost_of(drawn, usage_of(drawn, o));
    });
  }
  std::vector<Extractor> parts;
  parts.reserve(cost_parts.size());
  for (const CostPart& part : cost_parts) parts.push_back(cost_of_part(list, part, true, usage_of));
  return [parts](const Outcome& o) {
    double sum = 0;
    for (const Extractor& part : parts) sum += part(o);
    return sum;
  };
}

}  // namespace

SpentSpec money_owed(const Model& model) {
  SpentSpec owed;
  for (const CostPart& part : cost_parts) {
    if (part.spent != nullptr) owed.*part.spent = owed_for(part, model);
  }
  const CostSpec& prices = *model.cost;
  const Usage usage = usage_until_today(model);
  const double elapsed = model.past.elapsed;
  owed.paid_until = Duration{usage.term.value_or(
      prices.reservation ? prices.reservation->count() + hours_over(prices, elapsed) : elapsed)};
  if (owed.paid_until->count() <= elapsed) return owed;
  owed.reserved_gpus = usage.reserved_gpus;
  // The rest of a term is refunded, but not that of a block after it.
  const bool is_in_term = !usage.term && prices.reservation > Duration{elapsed};
  owed.refund = stated_past(model, &SpentSpec::refund).value_or(is_in_term ? prices.gpu_hour : 0);
  return owed;
}

double total_owed(const Model& model) {
  double sum = 0;
  for (const CostPart& part : cost_parts) sum += owed_for(part, model);
  return sum;
}

double cost_of(const Model& model, const Usage& usage) {
  double sum = 0;
  for (const CostPart& part : cost_parts) sum += part.amount(model, usage);
  return sum;
}

Measure cost_measure(MeasureList& list, std::vector<std::string> group, std::string long_name,
                     const UsageOf& usage_of) {
  const bool is_job = group.empty();
  return {.group = std::move(group),
          .name = "cost",
          .long_name = std::move(long_name),
          .quantity = Quantity::money,
          .better = Better::less,
          .report = Report::distribution,
          .value = whole_cost(list, is_job, usage_of),
          .prominence = Prominence::headline};
}

void add_cost_parts(MeasureList& list, std::vector<std::string> group, const UsageOf& usage_of) {
  const Model& model = list.model;
  if (!is_itemised(model)) return;
  const bool is_job = group.empty();
  const bool owns_cluster = !is_job || !model.shared;
  group.emplace_back(cost_parts_group);
  for (const CostPart& part : cost_parts) {
    const bool pays =
        part.payer == Payer::any || (part.payer == Payer::job ? is_job : owns_cluster);
    const bool is_owed = is_job && stated_past(model, part.spent) > 0;
    if (!pays || (!part.has_price(model) && !is_owed)) continue;
    list.add({group, part.name, std::string("cost of ") + part.long_name, Quantity::money,
              Better::less, Report::mean, cost_of_part(list, part, is_job, usage_of)});
  }
}

bool is_itemised(const Model& model) {
  const std::optional<CostSpec>& cost = model.cost;
  return cost &&
         (cost->currency || cost->reservation || cost->gpu_purchase || cost->crew_hour ||
          cost->day_late || cost->credits || cost->bill_hour || !model.repair_prices.empty());
}

Extractor per_million_tokens(MeasureList& list, Extractor cost) {
  return list.with_model([whole = std::move(cost)](const Model& drawn, const Outcome& o) {
    const double tokens = drawn.cost->tokens.value_or(0) * o.ledger[Account::productive] /
                          (drawn.past.work + drawn.job.plan.work);
    return tokens >= 1 ? 1e6 * whole(o) / tokens : undefined;
  });
}

}  // namespace faultline
