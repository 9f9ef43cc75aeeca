#include "workload/config/model_config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/json_text.hpp"
#include "faultline/core/parse_number.hpp"
#include "faultline/core/text.hpp"
#include "faultline/core/text_file.hpp"

namespace faultline::workload {
namespace {

constexpr std::size_t most_config_bytes = std::size_t{1} << 20;

std::string config_text(const std::filesystem::path& path) try {
  TextFile file(path);
  std::string text(
      file.rest(most_config_bytes, "name the model's config.json, not its weights or tokenizer"));
  file.require_text();
  return text;
} catch (const InputError& error) {
  const Problem& problem = error.problems().front();
  std::error_code ignored;
  throw BadValue(problem.what, std::filesystem::exists(path, ignored)
                                   ? problem.remedy
                                   : "the path is relative to the file that names it");
}

nlohmann::json read_json_object(const std::filesystem::path& path) {
  // As strings, NaN and Infinity are refused only in a value that is needed.
  std::string text = replace_non_finite(config_text(path), NonFinite::as_string);
  // Every name and value that matters is ASCII, and pasted text is often indented with U+00A0.
  std::ranges::replace_if(
      text, [](char byte) { return static_cast<unsigned char>(byte) > 0x7f; }, ' ');
  if (trimmed(text).empty()) throw BadValue("is empty", "download it again");
  if (trimmed(text).starts_with('<')) {
    throw BadValue("is a web page", "download the raw file, not the page that shows it");
  }
  check_json(text, most_config_bytes);
  auto document =
      nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  if (!document.is_object()) throw BadValue("is not a JSON object", "name the model's config.json");
  return document;
}

/// Puts strings in lower case, and converts those that spell a number or a boolean.
void normalise(nlohmann::json& value) {
  if (value.is_structured()) {
    for (nlohmann::json& inner : value) normalise(inner);
  }
  if (!value.is_string()) return;
  const std::string text = lowercase(trimmed(value.get_ref<const std::string&>()));
  if (const auto number = parse_number<double>(text)) {
    value = *number;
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
  normalise(whole);
  const nlohmann::json& inner = language_model_in(whole);
  family = family_of(model_type_in(inner), model_type_in(whole));
  model = inner;
  if (&inner != &whole) wrapper = whole;
}

}  // namespace faultline::workload
