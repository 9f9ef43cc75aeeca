#include "faultline/workload/hugging_face.hpp"

#include <fmt/format.h>

#include <charconv>
#include <set>

#include "faultline/core/input_error.hpp"
#include "faultline/core/text.hpp"
#include "workload/config/layer_table.hpp"
#include "workload/config/model_config.hpp"

namespace faultline {
namespace workload {
namespace {

/// Evaluates a family's formulas on a file, layer by layer.
class Translation {
 public:
  Translation(const ModelConfig& config, const std::map<std::string, std::string>& given)
      : config_(config), formulas_(config.family.formulas) {
    for (const auto& [key, toml] : given) {
      // The TOML of a number, a flag or a word is JSON too. No formula reads a table.
      if (!toml.starts_with('{')) given_["$" + key] = nlohmann::json::parse(toml);
    }
    const auto overrides = config.model.find("per_layer_config");
    if (overrides == config.model.end() || !overrides->is_object()) return;
    for (const auto& item : overrides->items()) {
      const std::string& digits = item.key();
      std::size_t layer = 0;
      if (std::from_chars(digits.data(), digits.data() + digits.size(), layer).ec == std::errc{}) {
        of_layer_[layer] = &item.value();
      }
    }
  }

  std::vector<ConfigEntry> entries() {
    value_of("@check");
    const ConfigValue stated = value_of("$layers");
    const double count = stated.is_null() ? 1 : stated.number();
    if (!(count >= 1 && count <= most_model_layers)) return {*entry_of("layers", stated)};
    const auto layers = static_cast<std::size_t>(count);
    scope_.least_entries = given_.contains("$layers") ? 1 : layers;
    const auto mtp = static_cast<std::size_t>(value_of("@mtp_length").number());

    std::vector<KeyColumn> columns;
    columns.reserve(config_.family.keys.size());
    for (const std::string& key : config_.family.keys) {
      columns.push_back({key.substr(1), given_.contains(key)});
    }
    for (scope_.layer = 0; scope_.layer < layers + mtp; ++scope_.layer) {
      known_.clear();
      value_of("@check");
      for (KeyColumn& column : columns) {
        const Formula& formula = formulas_.at("$" + column.key);
        column.cells.push_back(entry_of(column.key, formula.evaluate(scope_)));
      }
    }
    refuse_unread(config_.model, value_of("@marker_words"));
    return condensed(std::move(columns), layers, given_.contains("$dense_layers"));
  }

 private:
  static std::optional<ConfigEntry> entry_of(const std::string& key, const ConfigValue& value) {
    if (value.is_null()) return std::nullopt;
    const std::string source(value.source);
    if (const auto* flag = std::get_if<bool>(&value.held)) return ConfigEntry{key, *flag, source};
    if (const auto* word = std::get_if<std::string_view>(&value.held)) {
      return ConfigEntry{key, std::string(*word), source};
    }
    return ConfigEntry{key, value.number(), source};
  }

  /// `name` is part of a formula, and so outlives the values that blame it.
  ConfigValue value_of(std::string_view name) {
    if (const auto known = known_.find(name); known != known_.end()) return known->second;
    const std::string key(name);
    ConfigValue value{{}, name};
    if (name == "layer") {
      value = {static_cast<double>(scope_.layer), {}};
    } else if (name == "wrapper") {
      value = ConfigValue::of(config_.wrapper, name);
    } else if (given_.contains(key)) {
      value = ConfigValue::of(given_.at(key), name.substr(1));
    } else if (const std::optional<ConfigValue> written = in_file(name)) {
      value = *written;
    } else if (formulas_.contains(key)) {
      value = formulas_.at(key).evaluate(scope_);
      if (!is_ours(name)) value.source = name;
    }
    return known_[name] = value;
  }

  static bool is_ours(std::string_view name) { return name.front() == '$' || name.front() == '@'; }

  /// Looks a name up in the file. Among synonyms, the first that is not null counts. An explicit
  /// null does not fall back on the default.
  std::optional<ConfigValue> in_file(std::string_view name) {
    if (is_ours(name)) return std::nullopt;
    std::vector<std::string_view> names{name};
    const auto& synonyms = config_.family.synonyms;
    if (const auto others = synonyms.find(std::string(name)); others != synonyms.end()) {
      names.insert(names.end(), others->second.begin(), others->second.end());
    }
    read_.insert(names.begin(), names.end());
    const auto own = of_layer_.find(scope_.layer);
    std::optional<ConfigValue> found;
    for (const auto* table : {own == of_layer_.end() ? nullptr : own->second, &config_.model}) {
      for (const std::string_view each : names) {
        if (table == nullptr || !table->contains(each)) continue;
        found = ConfigValue::of(table->at(each), each);
        if (!found->is_null()) return found;
      }
    }
    return found;
  }

  /// A name that no formula has read, at any depth, may show that the model is not what it seems.
  void refuse_unread(const nlohmann::json& table, const ConfigValue& words) const {
    if (!table.is_object() || words.is_null()) return;
    for (const auto& item : table.items()) {
      const nlohmann::json& value = item.value();
      if (item.key() != "quantization_config") refuse_unread(value, words);
      if (&table == &config_.model && read_.contains(item.key())) continue;
      if (value.empty() || value == false || (value.is_number() && value <= 1)) continue;
      for (const nlohmann::json& word : *std::get<const nlohmann::json*>(words.held)) {
        if (item.key().find(word.get<std::string>()) == std::string::npos) continue;
        const bool experts = item.key().find("expert") != std::string::npos;
        throw BadValue(fmt::format("describes its {} in an unknown way, with {}",
                                   experts ? "experts" : "layers", in_quotes(item.key())),
                       "give it the model_type of its family, or give the model as keys");
      }
    }
  }

  const ModelConfig& config_;
  const std::map<std::string, Formula>& formulas_;
  std::map<std::string, nlohmann::json> given_;
  std::map<std::size_t, const nlohmann::json*> of_layer_;  // what the file says of one layer alone
  std::map<std::string_view, ConfigValue> known_;          // the values found so far in this layer
  std::set<std::string_view> read_;
  FormulaScope scope_{[this](const std::string& name) { return value_of(name); }};
};

}  // namespace
}  // namespace workload

std::vector<ConfigEntry> read_hugging_face(const std::filesystem::path& file,
                                           const std::map<std::string, std::string>& given) {
  const workload::ModelConfig config(file);
  return workload::Translation(config, given).entries();
}

}  // namespace faultline
