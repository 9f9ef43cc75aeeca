#include "faultline/measures/summary.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "faultline/core/json_text.hpp"

namespace faultline {
namespace {

// It writes NaN as null.
using Json = nlohmann::ordered_json;

Json interval_json(const Estimate& estimate) {
  if (std::isnan(estimate.low) && std::isnan(estimate.high)) return nullptr;
  return {estimate.low, estimate.high};
}

Json measure_json(const MeasureSummary& measure) {
  if (measure.count == 0) return nullptr;
  Json json{{"mean", measure.mean.value},
            {"stderr", measure.mean.standard_error},
            {"ci95", interval_json(measure.mean)},
            {"count", measure.count}};
  if (!measure.spread) return json;
  json["sd"] = measure.spread->sd;
  json["min"] = measure.spread->min;
  json["max"] = measure.spread->max;
  Json errors;
  Json intervals;
  for (std::size_t i = 0; i < summary_quantiles.size(); ++i) {
    const std::string name(summary_quantiles[i].name);
    const Estimate& quantile = measure.spread->quantiles[i];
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
  if (interval.is_null()) return {number_from(value), number_from(error)};
  return {number_from(value), number_from(error), number_from(interval.at(0)),
          number_from(interval.at(1))};
}

MeasureSummary measure_from(const std::string& group, const std::string& name, const Json& json) {
  MeasureSummary measure{group, name, 0, {}, {}};
  if (json.is_null()) return measure;
  measure.count = json.at("count");
  measure.mean = estimate_from(json.at("mean"), json.at("stderr"), json.at("ci95"));
  if (!json.contains("sd")) return measure;
  Spread& spread = measure.spread.emplace();
  spread = {
      number_from(json.at("sd")), number_from(json.at("min")), number_from(json.at("max")), {}};
  for (std::size_t i = 0; i < summary_quantiles.size(); ++i) {
    const std::string level(summary_quantiles[i].name);
    spread.quantiles[i] = estimate_from(json.at(level), json.at("quantile_stderr").at(level),
                                        json.at("quantile_ci95").at(level));
  }
  return measure;
}

Json checkpoints_json(const std::vector<CheckpointSummary>& checkpoints) {
  Json json = Json::array();
  for (const auto& [tier, rule, interval, optimal] : checkpoints) {
    json.push_back({{"tier", tier}, {"rule", rule}, {"interval", interval}, {"optimal", optimal}});
  }
  return json;
}

/// A group may have a member called "count", but that member is not a number.
bool is_measure(const Json& json) {
  return json.is_null() || (json.contains("count") && json.at("count").is_number());
}

}  // namespace

const MeasureSummary& Summary::at(std::string_view group, std::string_view name) const {
  for (const MeasureSummary& measure : measures) {
    if (measure.group == group && measure.name == name) return measure;
  }
  throw std::out_of_range("the summary has no measure called " + std::string(name));
}

const MeasureSummary* Summary::find(std::string_view name) const {
  for (const MeasureSummary& measure : measures) {
    if (measure.group.empty() && measure.name == name) return &measure;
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
  for (const MeasureSummary& measure : summary.group(""))
    json[measure.name] = measure_json(measure);
  // These are there even if no failure mode is.
  for (const char* group :
       {"time", "failures", "interruptions_by_mode", "time_by_mode", "slowdown_by_mode"}) {
    json[group] = Json::object();
  }
  for (const MeasureSummary& measure : summary.measures) {
    if (!measure.group.empty()) json[measure.group][measure.name] = measure_json(measure);
  }
  if (!summary.checkpoints.empty()) json["checkpoints"] = checkpoints_json(summary.checkpoints);
  json["warnings"] = summary.warnings;
  return json.dump(2);
}

std::string to_json(const std::vector<CheckpointSummary>& checkpoints) {
  return checkpoints_json(checkpoints).dump();
}

Summary summary_from_json(std::string_view json) {
  check_json(json);
  try {
    const Json parsed = Json::parse(json);
    Summary summary{parsed.at("title"),    parsed.at("trajectories"), parsed.at("complete"),
                    parsed.at("censored"), parsed.at("seed"),         {},
                    parsed.at("warnings")};
    for (const auto& [name, value] : parsed.items()) {
      if (is_measure(value)) {
        summary.measures.push_back(measure_from("", name, value));
      } else if (value.is_object()) {
        for (const auto& [member, inner] : value.items()) {
          summary.measures.push_back(measure_from(name, member, inner));
        }
      }
    }
    for (const Json& each : parsed.value("checkpoints", Json::array())) {
      summary.checkpoints.push_back(
          {each.at("tier"), each.at("rule"), number_from(each.at("interval")), each.at("optimal")});
    }
    return summary;
  } catch (const Json::exception& error) {
    throw std::runtime_error(std::string("its summary cannot be read: ") + error.what());
  }
}

}  // namespace faultline
