#include "planning/json.hpp"

#include <cmath>

#include "faultline/planning/question.hpp"

namespace faultline::planning {
namespace json {

Json number(double value) {
  if (std::abs(value) < 1e16 && value == std::trunc(value)) return static_cast<std::int64_t>(value);
  return value;
}

Json estimate(const Estimate& value, const Json& more) {
  if (std::isnan(value.value)) return nullptr;
  Json fields{
      {"mean", number(value.value)}, {"stderr", number(value.standard_error)}, {"ci95", nullptr}};
  if (value.has_interval()) fields["ci95"] = {number(value.low), number(value.high)};
  fields.update(more);
  return fields;
}

Json figure(const Figure& value) {
  Json quantiles = Json::object();
  for (const SummaryQuantile& quantile : value.levels()) {
    const double at_level = value.statistic(quantile.name).value;
    if (!std::isnan(at_level)) quantiles[std::string(quantile.name)] = number(at_level);
  }
  return estimate(value.mean, quantiles);
}

Json reading(const Reading& value, const std::vector<std::string>& measures) {
  Json fields{{"reason", value.valid() ? Json() : Json(value.reason)}};
  if (!value.no_steady_state.empty()) fields["no_steady_state"] = value.no_steady_state;
  if (!value.overload.empty()) fields["overload"] = value.overload;
  for (const std::string& name : measures) fields[name] = figure(value[name]);
  return fields;
}

std::string text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace json

std::string Page::to_json() const {
  Json items = Json::array();
  for (const Paragraph& paragraph : paragraphs) {
    items.push_back({{"text", paragraph.text}, {"rows", paragraph.rows}});
  }
  return json::text({{"paragraphs", items}, {"warnings", warnings}});
}

Page Page::from_json(const std::string& json) {
  try {
    const auto parsed = Json::parse(json);
    Page page{{}, parsed.at("warnings")};
    for (const auto& each : parsed.at("paragraphs")) {
      page.paragraphs.push_back({each.at("text"), each.at("rows")});
    }
    return page;
  } catch (const Json::exception& error) {
    throw std::runtime_error(std::string("its summary cannot be read: ") + error.what());
  }
}

}  // namespace faultline::planning
