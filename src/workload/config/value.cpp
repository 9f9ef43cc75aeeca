#include "workload/config/value.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "faultline/core/input_error.hpp"
#include "faultline/core/text.hpp"
#include "faultline/workload/hugging_face.hpp"

namespace faultline::workload {

ConfigValue ConfigValue::of(const nlohmann::json& json, std::string_view source) {
  ConfigValue value{{}, source};
  if (json.is_boolean()) value.held = json.get<bool>();
  if (json.is_number()) value.held = json.get<double>();
  if (json.is_string()) value.held = std::string_view(json.get_ref<const std::string&>());
  if (json.is_structured()) value.held = &json;
  if (value.size() > longest_layer_pattern) {
    throw BadValue(
        fmt::format("has {} with a length past the limit of {}", source, longest_layer_pattern),
        "give it one entry for each layer");
  }
  return value;
}

bool ConfigValue::is_true() const {
  if (const auto* flag = std::get_if<bool>(&held)) return *flag;
  if (const auto* figure = std::get_if<double>(&held)) return *figure != 0;
  return size() > 0;
}

double ConfigValue::number() const {
  if (const auto* figure = std::get_if<double>(&held)) return *figure;
  if (is_null()) throw BadValue(fmt::format("has no {}", source), "add it");
  refuse("make it one number");
}

std::size_t ConfigValue::size() const {
  if (const auto* text = std::get_if<std::string_view>(&held)) return text->size();
  const auto* json = std::get_if<const nlohmann::json*>(&held);
  return json != nullptr ? (*json)->size() : 0;
}

ConfigValue ConfigValue::at(const ConfigValue& index) const {
  if (is_null()) return *this;
  const auto* json = std::get_if<const nlohmann::json*>(&held);
  const auto* name = std::get_if<std::string_view>(&index.held);
  if (json != nullptr && (*json)->is_object() && name != nullptr) {
    const auto member = (*json)->find(std::string(*name));
    return member == (*json)->end() ? ConfigValue{{}, *name} : of(*member, *name);
  }
  if (name != nullptr) refuse("make it an object");
  const auto* text = std::get_if<std::string_view>(&held);
  if (text == nullptr && (json == nullptr || !(*json)->is_array())) refuse("make it a list");
  if (!(index.number() >= 0 && index.number() < static_cast<double>(size()))) return {{}, source};
  const auto place = static_cast<std::size_t>(index.number());
  return text != nullptr ? ConfigValue{text->substr(place, 1), source}
                         : of((**json)[place], source);
}

double ConfigValue::count(const ConfigValue& part, double entries) const {
  if (is_null()) return 0;
  const auto* text = std::get_if<std::string_view>(&held);
  const auto* word = std::get_if<std::string_view>(&part.held);
  if (text != nullptr && word != nullptr)
    return text->find(*word) != std::string_view::npos ? 1 : 0;
  const auto* json = std::get_if<const nlohmann::json*>(&held);
  if (json == nullptr || !(*json)->is_array())
    refuse(word != nullptr ? "make it text" : "make it a list");
  const auto first = (*json)->begin();
  return static_cast<double>(std::count_if(
      first, first + static_cast<std::ptrdiff_t>(std::min(static_cast<double>(size()), entries)),
      [&](const nlohmann::json& entry) { return of(entry, source).held == part.held; }));
}

void ConfigValue::refuse(const std::string& remedy) const {
  std::string shown = "null";
  if (const auto* flag = std::get_if<bool>(&held)) shown = fmt::format("{}", *flag);
  if (const auto* figure = std::get_if<double>(&held)) shown = fmt::format("{}", *figure);
  if (const auto* text = std::get_if<std::string_view>(&held)) shown = in_quotes(*text);
  if (const auto* json = std::get_if<const nlohmann::json*>(&held)) shown = (*json)->dump();
  throw BadValue(fmt::format("has {} = {:.60}", source, shown), remedy);
}

}  // namespace faultline::workload
