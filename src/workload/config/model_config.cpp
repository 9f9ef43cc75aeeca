#include "workload/config/model_config.hpp"

#include <fmt/format.h>

#include <charconv>

#include "faultline/core/input_error.hpp"
#include "faultline/core/text.hpp"
#include "workload/config/json_file.hpp"

namespace faultline::workload {
namespace {

void read_loosely(nlohmann::json& value) {
  if (value.is_structured()) {
    for (nlohmann::json& inner : value) read_loosely(inner);
  }
  if (!value.is_string()) return;
  const std::string text = lowercase(trimmed(value.get_ref<const std::string&>()));
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc{} && end == text.data() + text.size()) {
    value = number;
  } else if (text == "true" || text == "false") {
    value = text == "true";
  } else {
    value = text;
  }
}

const nlohmann::json& language_model_in(const nlohmann::json& table) {
  for (const char* name : {"text_config", "llm_config", "language_config", "decoder"}) {
    if (table.contains(name) && table[name].is_object()) return language_model_in(table[name]);
  }
  return table;
}

std::string model_type_in(const nlohmann::json& table) {
  const auto type = table.find("model_type");
  if (type == table.end() || type->is_null()) return "";
  return type->is_string() ? type->get<std::string>() : type->dump();
}

/// A wrapper's own section counts if it builds on the family of the model inside.
Family family_of(const std::string& inner, const std::string& outer) {
  if (inner.empty() && outer.empty()) return plain_family();
  std::optional<Family> family = family_named(outer);
  if (!inner.empty() && !(family && family->lineage.contains(inner))) family = family_named(inner);
  if (family) return *family;
  const std::string& type = inner.empty() ? outer : inner;
  const auto meant = nearest(type, family_names());
  throw BadValue(
      fmt::format("has model_type = {}, a family whose layers we do not know", in_quotes(type)),
      fmt::format("give the model as keys; or, if it is built just like a known family, such as "
                  "\"{}\", write that there",
                  meant.value_or("llama")));
}

}  // namespace

ModelConfig::ModelConfig(const std::filesystem::path& file) {
  nlohmann::json whole = read_json_object(file);
  read_loosely(whole);
  const nlohmann::json& inner = language_model_in(whole);
  family = family_of(model_type_in(inner), model_type_in(whole));
  model = inner;
  if (&inner != &whole) wrapper = whole;
}

}  // namespace faultline::workload
