#include "planning/plan_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "faultline/core/text.hpp"
#include "faultline/measures/checkpoints.hpp"
#include "faultline/measures/dates.hpp"
#include "faultline/scenario/print.hpp"
#include "faultline/scenario/racks.hpp"
#include "planning/arrays.hpp"
#include "planning/plan_advice.hpp"
#include "planning/present.hpp"
#include "planning/values.hpp"
#include "planning/warnings.hpp"
#include "scenario/toml_text.hpp"

namespace faultline::planning {
namespace {

/// The winner or the scenario as it was given, on the trajectories of the confirmation.
struct PlanSide {
  Scenario scenario;
  std::vector<CheckpointSummary> checkpoints;
  Reading reading;
};

/// The value of a key as a number or a text.
Json value_in(const Scenario& scenario, const std::string& key) {
  if (key == "cluster.nodes") return scenario.cluster.nodes;  // it may be given in racks
  const Values values(scenario);
  const Node* value = values.find(key);
  if (value == nullptr) return nullptr;
  const auto* count = std::get_if<std::int64_t>(&value->value);
  return count != nullptr ? Json(*count) : Json(unquoted(toml_of(*value)));
}

std::string value_text(const Scenario& scenario, const std::string& key) {
  return unquoted(json::text(value_in(scenario, key)));
}

Json size_json(const Scenario& scenario) {
  const std::optional<std::int64_t> racks = spare_racks(scenario);
  return {{"nodes", scenario.cluster.nodes},
          {"spares", scenario.cluster.nodes - scenario.job.nodes},
          {"spare_racks", racks ? Json(*racks) : Json()}};
}

class PlanReport {
 public:
  PlanReport(PlanSampler& sampler, const Plan& plan)
      : sampler_(sampler),
        base_(sampler.base()),
        space_(sampler.space()),
        job_(base_.scenario.job),
        plan_(plan),
        winner_{space_.scenario(plan.choice), {}, plan.confirmation},
        given_{base_.scenario, checkpoints_of(base_.simulation->model),
               sampler.full_readings({{}}, sampler.held_out()).front()} {
    winner_.checkpoints = checkpoints_of(resolve(winner_.scenario));
    for (const std::size_t place : space_.places_of(Decision::Kind::crews)) {
      crew_keys_.push_back(space_.decisions()[place].key);
    }
  }

  Findings findings() {
    Findings found{.page = {{recommendation()}, warnings()},
                   .json = goal_json(),
                   .arrays = {},
                   .winner = to_toml(winner_.scenario)};
    if (job_.work) add_dates(found);
    found.json["winner"] = side_json(winner_);
    found.json["given"] = side_json(given_);
    add_neighbours(found);
    add_advice(found, sampler_, plan_);
    found.json["scenario"] = found.winner;
    return found;
  }

 private:
  [[nodiscard]] bool has_goal() const { return job_.deadline || job_.min_goodput; }

  /// The time from the start that the confirmation supports, which is undefined if none does.
  [[nodiscard]] double promised_time() const { return plan_.confirmation[served_at].mean.high; }

  [[nodiscard]] std::string by_when(double hours) const {
    if (!job_.start) return "within " + hours_text(hours);
    const Date moment = job_.start->after(Duration{hours});
    const bool ends_a_day = moment.day().end().seconds == moment.seconds;
    return ends_a_day ? "by the end of " + readable_text(moment.day())
                      : "by " + readable_text(moment);
  }

  [[nodiscard]] std::string goal_text() const {
    std::vector<std::string> parts;
    if (job_.deadline) parts.push_back("finishes " + by_when(job_.deadline->count()));
    if (job_.min_goodput) parts.push_back("keeps a goodput of " + percent_text(*job_.min_goodput));
    return listed(parts, "and") + " with a chance of " + percent_text(sampler_.confidence());
  }

  [[nodiscard]] std::string choice_text() const {
    std::vector<std::string> parts{spares_text(winner_.scenario)};
    if (const double crews = winner_.scenario.repair.limited_crews();
        space_.crews_have_price() && !crew_keys_.empty() && crews > 0) {
      parts.push_back(counted(static_cast<std::uint64_t>(crews), "repair crew", "repair crews"));
    }
    if (!space_.places_of(Decision::Kind::interval).empty()) {
      parts.push_back("a checkpoint interval of " + intervals_text(winner_.checkpoints));
    }
    return listed(parts, "and");
  }

  [[nodiscard]] std::string verdict() const {
    const std::string chance = percent_text(sampler_.confidence());
    const double time = promised_time();
    const std::string promise =
        std::isnan(time) ? ""
                         : fmt::format("finishes {} with a chance of {}", by_when(time), chance);
    if (plan_.met && has_goal()) return "This is the cheapest plan found that " + goal_text();
    if (plan_.met) return "There is no deadline, so this is the cheapest plan found. It " + promise;
    const std::string missed = has_goal() ? "No plan was found that " + goal_text() + ". " : "";
    if (promise.empty())
      return missed + "No date holds with that chance. This plan comes near the best goodput";
    return missed + "This plan " + promise;
  }

  /// What a reader of the first paragraph alone would otherwise get wrong.
  [[nodiscard]] std::string caveats() const {
    std::string text;
    if (const double crews = winner_.scenario.repair.limited_crews();
        !crew_keys_.empty() && !space_.crews_have_price() && crews > 0) {
      text += fmt::format(
          " Crews have no price, so the plan's {} merely enough that repairs seldom wait; to trade "
          "them against spares, set cost.crew_hour.",
          counted(static_cast<std::uint64_t>(crews), "is", "are"));
    }
    if (const std::uint64_t usual = trajectories_to_plan(sampler_.confidence());
        base_.trajectories() < usual) {
      text += fmt::format(
          " So few trajectories need a wide margin, so -n {} may find a cheaper plan.", usual);
    }
    if (!plan_.met && job_.deadline) {
      text +=
          " The service reliability, and any penalty in the cost, are for the deadline that is not "
          "met.";
    }
    return text;
  }

  [[nodiscard]] Paragraph recommendation() const {
    const double cost = winner_.reading["cost"].mean.value;
    const std::string price =
        space_.has_prices()
            ? fmt::format("It costs {} on average.", money_text(cost, base_.scenario.currency()))
            : fmt::format(
                  "The scenario has no prices, so the cost is taken as the GPU-hours held, spares "
                  "included: {} on average.",
                  money_text(cost, ""));
    Paragraph table{
        fmt::format("{}: {}. {}{} These figures are of {}, with 95% intervals.", verdict(),
                    choice_text(), price, caveats(),
                    counted(base_.trajectories(), "fresh trajectory", "fresh trajectories")),
        {{"", "as given", "plan"}}};
    const auto add = [&](const std::string& label, const auto& cell) {
      std::vector<std::string> row{label, cell(given_), cell(winner_)};
      if (row[1] != "-" || row[2] != "-") table.rows.push_back(std::move(row));
    };
    const auto add_measure = [&](const std::string& label, std::string_view name) {
      add(label, [&](const PlanSide& side) {
        return shown(side.reading[name].mean, side.reading[name].quantity);
      });
    };
    add("cluster.nodes",
        [](const PlanSide& side) { return value_text(side.scenario, "cluster.nodes"); });
    add("spares", [](const PlanSide& side) { return spares_text(side.scenario); });
    for (const std::string& key : crew_keys_) {
      add(key, [&](const PlanSide& side) { return value_text(side.scenario, key); });
    }
    for (std::size_t tier = 0; tier < winner_.checkpoints.size(); ++tier) {
      add("checkpoints: " + winner_.checkpoints[tier].tier,
          [&](const PlanSide& side) { return intervals_text({side.checkpoints.at(tier)}); });
    }
    add_measure("service_reliability", "service_reliability");
    add_measure("time that holds at " + percent_text(sampler_.confidence()), served_at);
    add_measure("goodput", "goodput");
    add_measure("sla_breach", "sla_breach");
    add_measure(cost_label(space_), "cost");
    return table;
  }

  [[nodiscard]] std::vector<std::string> warnings() const {
    Page page;
    add_warnings(page, base_, {given_.reading, winner_.reading}, "plans");
    const Estimate& ample = plan_.ample["service_reliability"].mean;
    if (!plan_.met && ample.high >= sampler_.confidence()) {
      page.warnings.push_back(fmt::format(
          "with ample spares and crews the service reliability is {}, so a larger -n may yet "
          "confirm a plan",
          shown(ample, Quantity::flag)));
    }
    const std::optional<CostSpec>& prices = base_.scenario.cost;
    if (space_.has_prices() && prices->gpu_hour == 0 && !prices->gpu_purchase) {
      page.warnings.emplace_back(
          "the GPUs have no price, so spares cost little or nothing; set cost.gpu_hour");
    }
    return page.warnings;
  }

  [[nodiscard]] Json goal_json() const {
    Json promise;
    if (const double time = promised_time(); !std::isnan(time)) {
      promise = Json::parse(to_json({{sampler_.confidence(), {time}}}, job_.start)).front();
      promise.erase("ci95");
    }
    return {{"confidence", sampler_.confidence()},
            {"deadline", job_.deadline ? Json(job_.deadline->count()) : Json()},
            {"min_goodput", job_.min_goodput ? Json(*job_.min_goodput) : Json()},
            {"met", plan_.met},
            {"objective", space_.has_prices() ? "cost" : "gpu_hours"},
            {"advised_trajectories", trajectories_to_plan(sampler_.confidence())},
            {"promise", promise}};
  }

  [[nodiscard]] Json side_json(const PlanSide& side) const {
    Json fields{{"settings", Json::object()}, {"crews", Json::object()}};
    for (const std::string& setting : space_.settings(plan_.choice)) {
      const std::string key = setting.substr(0, setting.find('='));
      fields["settings"][key] = value_in(side.scenario, key);
    }
    for (const std::string& key : crew_keys_) fields["crews"][key] = fields["settings"][key];
    fields.update(size_json(side.scenario));
    fields["checkpoints"] = Json::parse(to_json(side.checkpoints));
    for (const char* name :
         {"service_reliability", "goodput", "completion_time", "cost", "completed", "sla_breach"}) {
      fields[name] = json::figure(side.reading[name]);
    }
    fields["time_at_confidence"] = json::estimate(side.reading[served_at].mean);
    const std::string group(cost_parts_group);
    fields[group] = Json::object();
    for (const Figure& figure : side.reading.figures) {
      if (!space_.has_prices() || !figure.name.starts_with(group)) continue;
      fields[group][figure.name.substr(group.size() + 1)] = json::estimate(figure.mean);
    }
    return fields;
  }

  void add_dates(Findings& found) const {
    const std::vector<DateSummary> dates = usual_dates(winner_.reading);
    Paragraph& table = found.page.paragraphs.emplace_back(date_table(dates, job_));
    if (!std::isnan(promised_time())) {
      table.text +=
          " These are estimates with no margin for sampling error, so promise only what the first "
          "line says.";
    }
    found.json["dates"] = Json::parse(to_json(dates, job_.start));
    Array::Numbers times = every_percent();
    found.arrays.push_back({"level", "probability level", "1", {}, times});
    std::vector<Estimate> quantiles = winner_.reading[served_at].quantiles;
    quantiles.resize(times.size());
    std::ranges::transform(quantiles, times.begin(), &Estimate::value);
    found.arrays.push_back({"time_at_level",
                            "time by which the plan is done with this chance",
                            "h",
                            {"level"},
                            times});
  }

  /// Adds the winner with fewer and with more spares, on the same trajectories, to show what they
  /// buy.
  void add_neighbours(Findings& found) {
    const std::int64_t chosen = plan_.choice[PlanSpace::spares];
    const std::int64_t step = std::max<std::int64_t>(1, chosen / 10);
    PlanSampler::Points points;
    for (std::int64_t spares = chosen - 2 * step; spares <= chosen + 3 * step; spares += step) {
      Choice choice = plan_.choice;
      choice[PlanSpace::spares] = spares;
      if (spares >= 0) points.push_back(space_.settings(choice));
    }
    const auto own = std::ranges::find(points, space_.settings(plan_.choice)) - points.begin();
    PlanSampler::Points others = points;
    others.erase(others.begin() + own);
    std::vector<Reading> readings = sampler_.full_readings(others, sampler_.held_out());
    readings.insert(readings.begin() + own, winner_.reading);
    const std::array<std::pair<std::string, std::string_view>, 4> measures{
        {{"service_reliability", "service_reliability"},
         {"cost", "cost"},
         {"time_at_confidence", served_at},
         {"sla_breach", "sla_breach"}}};
    Json& candidates = found.json["candidates"] = Json::array();
    Array::Numbers spares;
    Array::Numbers is_chosen;
    std::array<std::vector<Estimate>, measures.size()> columns;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const bool is_winner = std::cmp_equal(i, own);
      const Reading& reading = readings[i];
      if (!reading.valid()) continue;
      Json fields = size_json(base_.with(points[i]));
      fields["chosen"] = is_winner;
      spares.push_back(fields["spares"]);
      is_chosen.push_back(is_winner ? 1 : 0);
      for (std::size_t column = 0; column < measures.size(); ++column) {
        const auto& [field, name] = measures[column];
        fields[field] = json::estimate(columns[column].emplace_back(reading[name].mean));
      }
      candidates.push_back(std::move(fields));
    }
    found.arrays.push_back({"spares", "nodes beyond those of the job", "1", {}, spares});
    found.arrays.push_back({"chosen", "1 for the winner", "1", {"spares"}, is_chosen});
    for (std::size_t column = 0; column < measures.size(); ++column) {
      const Figure& figure = winner_.reading[measures[column].second];
      if (figure.name.empty()) continue;
      const bool is_gpu_hours = figure.name == "cost" && !space_.has_prices();
      add_estimates(found.arrays,
                    {measures[column].first,
                     figure.long_name,
                     is_gpu_hours ? "GPU h" : figure.units(),
                     {"spares"},
                     {}},
                    columns[column]);
    }
  }

  PlanSampler& sampler_;
  const Base& base_;
  const PlanSpace& space_;
  const JobSpec& job_;
  const Plan& plan_;
  PlanSide winner_;
  PlanSide given_;
  std::vector<std::string> crew_keys_;
};

}  // namespace

Findings report_plan(PlanSampler& sampler, const Plan& plan) {
  return PlanReport(sampler, plan).findings();
}

}  // namespace faultline::planning
