#include "faultline/measures/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "faultline/core/json_text.hpp"

namespace faultline {
namespace {

// The library writes NaN as null.
using Json = nlohmann::ordered_json;

Json interval_json(const Estimate& estimate) {
  if (!estimate.has_interval()) return nullptr;
  return {estimate.low, estimate.high};
}

Json measure_json(const MeasureSummary& measure) {
  if (measure.count == 0) return nullptr;
  Json json{{"mean", measure.mean.value},
            {"stderr", measure.mean.standard_error},
            {"ci95", interval_json(measure.mean)},
            {"count", measure.count}};
  if (measure.pooled_values > 0) json["values"] = measure.pooled_values;
  if (!measure.spread) return json;
  json["sd"] = measure.spread->sd;
  json["min"] = measure.spread->min;
  json["max"] = measure.spread->max;
  Json errors;
  Json intervals;
  for (const SummaryQuantile& each : ascending_quantiles) {
    const std::string name(each.name);
    const Estimate quantile = measure.spread->quantile(name);
    if (std::isnan(quantile.value)) continue;
    json[name] = quantile.value;
    errors[name] = quantile.standard_error;
    intervals[name] = interval_json(quantile);
  }
  json["quantile_stderr"] = errors;
  json["quantile_ci95"] = intervals;
  return json;
}

double number_from(const Json& json) { return json.is_null() ? undefined : json.get<double>(); }

Estimate estimate_from(const Json& value, const Json& error, const Json& interval) {
  Estimate estimate{.value = number_from(value), .standard_error = number_from(error)};
  if (interval.is_null()) return estimate;
  estimate.low = number_from(interval.at(0));
  estimate.high = number_from(interval.at(1));
  return estimate;
}

MeasureSummary measure_from(const std::vector<std::string>& group, const std::string& name,
                            const Json& json) {
  MeasureSummary measure{
      .group = fmt::to_string(fmt::join(group, ".")), .name = name, .group_parts = group};
  if (json.is_null()) return measure;
  measure.count = json.at("count");
  measure.pooled_values = json.value("values", std::uint64_t{0});
  measure.mean = estimate_from(json.at("mean"), json.at("stderr"), json.at("ci95"));
  if (!json.contains("sd")) return measure;
  Spread spread{.sd = number_from(json.at("sd")),
                .min = number_from(json.at("min")),
                .max = number_from(json.at("max"))};
  for (std::size_t i = 0; i < summary_quantiles.size(); ++i) {
    const std::string level(summary_quantiles[i].name);
    if (!json.contains(level)) continue;
    spread.quantiles[i] = estimate_from(json.at(level), json.at("quantile_stderr").at(level),
                                        json.at("quantile_ci95").at(level));
  }
  measure.spread = spread;
  return measure;
}

Json checkpoints_json(const std::vector<CheckpointSummary>& checkpoints) {
  Json json = Json::array();
  for (const auto& [tier, rule, interval, optimal] : checkpoints) {
    json.push_back({{"tier", tier}, {"rule", rule}, {"interval", interval}, {"optimal", optimal}});
  }
  return json;
}

Json dates_json(const std::vector<DateSummary>& dates, const std::optional<Date>& start) {
  Json json = Json::array();
  for (const auto& [confidence, time] : dates) {
    json.push_back({{"confidence", confidence},
                    {"time", time.value},
                    {"ci95", interval_json(time)},
                    {"date", nullptr},
                    {"moment", nullptr}});
    if (!start || std::isnan(time.value)) continue;
    const Date moment = start->after(Duration{time.value});
    json.back()["date"] = iso_text(moment.day());
    json.back()["moment"] = iso_text(moment);
  }
  return json;
}

/// A group may have a member called "count", but that member is not a number.
bool is_measure(const Json& json) {
  return json.is_null() || (json.contains("count") && json.at("count").is_number());
}

/// Adds the measures in `json`, which is the object of `group`, at any depth.
void read_measures(const Json& json, const std::vector<std::string>& group,
                   std::vector<MeasureSummary>& measures) {
  for (const auto& [name, value] : json.items()) {
    if (is_measure(value)) {
      measures.push_back(measure_from(group, name, value));
    } else if (value.is_object()) {
      std::vector<std::string> inner = group;
      inner.push_back(name);
      read_measures(value, inner, measures);
    } else if (!group.empty()) {
      throw std::runtime_error("its summary has a group with something other than measures");
    }
  }
}

/// The object of the measure's group, which is made if it is not there yet.
Json& group_json(Json& root, const MeasureSummary& measure) {
  if (measure.group_parts.empty()) return root[measure.group];
  Json* json = &root;
  for (const std::string& part : measure.group_parts) json = &(*json)[part];
  return *json;
}

}  // namespace

Estimate Spread::quantile(std::string_view name) const {
  const auto* found = std::ranges::find(summary_quantiles, name, &SummaryQuantile::name);
  return quantiles.at(static_cast<std::size_t>(found - summary_quantiles.begin()));
}

const MeasureSummary& Summary::at(std::string_view path) const {
  if (const MeasureSummary* found = find(path)) return *found;
  throw std::out_of_range("the summary has no measure called " + std::string(path));
}

const MeasureSummary& Summary::at(std::string_view group, std::string_view name) const {
  for (const MeasureSummary& measure : measures) {
    if (measure.group == group && measure.name == name) return measure;
  }
  throw std::out_of_range("the summary has no measure called " + std::string(name));
}

const MeasureSummary* Summary::find(std::string_view path) const {
  for (const MeasureSummary& measure : measures) {
    if (path.ends_with(measure.name) && measure.path() == path) return &measure;
  }
  return nullptr;
}

std::vector<MeasureSummary> Summary::group(std::string_view name) const {
  std::vector<MeasureSummary> members;
  std::copy_if(measures.begin(), measures.end(), std::back_inserter(members),
               [&](const MeasureSummary& measure) { return measure.group == name; });
  return members;
}

std::string to_json(const Summary& summary) {
  Json json{{"title", summary.title},
            {"trajectories", summary.trajectories},
            {"complete", summary.complete},
            {"censored", summary.censored},
            {"seed", summary.seed}};
  if (!summary.currency.empty()) json["currency"] = summary.currency;
  if (summary.start) json["start"] = iso_text(summary.start->with_time());
  if (!summary.dates.empty()) json["dates"] = dates_json(summary.dates, summary.start);
  for (const MeasureSummary& measure : summary.group(""))
    json[measure.name] = measure_json(measure);
  // Scripts may look into these groups without asking whether they have members.
  for (const char* group :
       {"time", "failures", "interruptions_by_mode", "time_by_mode", "slowdown_by_mode"}) {
    json[group] = Json::object();
  }
  for (const MeasureSummary& measure : summary.measures) {
    if (!measure.group.empty()) group_json(json, measure)[measure.name] = measure_json(measure);
  }
  if (!summary.checkpoints.empty()) json["checkpoints"] = checkpoints_json(summary.checkpoints);
  json["warnings"] = summary.warnings;
  return json.dump(2);
}

std::string to_json(const std::vector<CheckpointSummary>& checkpoints) {
  return checkpoints_json(checkpoints).dump();
}

std::string to_json(const std::vector<DateSummary>& dates, const std::optional<Date>& start) {
  return dates_json(dates, start).dump();
}

Summary summary_from_json(std::string_view json) {
  check_json(json);
  try {
    const Json parsed = Json::parse(json);
    Summary summary{.title = parsed.at("title"),
                    .trajectories = parsed.at("trajectories"),
                    .complete = parsed.at("complete"),
                    .censored = parsed.at("censored"),
                    .seed = parsed.at("seed"),
                    .measures = {},
                    .warnings = parsed.at("warnings")};
    read_measures(parsed, {}, summary.measures);
    for (const Json& each : parsed.value("checkpoints", Json::array())) {
      summary.checkpoints.push_back({.tier = each.at("tier"),
                                     .rule = each.at("rule"),
                                     .interval = number_from(each.at("interval")),
                                     .optimal = each.at("optimal")});
    }
    summary.currency = parsed.value("currency", "");
    summary.start = read_iso_date(parsed.value("start", ""));
    for (const Json& each : parsed.value("dates", Json::array())) {
      summary.dates.push_back(
          {each.at("confidence"), estimate_from(each.at("time"), nullptr, each.at("ci95"))});
    }
    return summary;
  } catch (const Json::exception& error) {
    throw std::runtime_error(std::string("its summary cannot be read: ") + error.what());
  }
}

}  // namespace faultline
