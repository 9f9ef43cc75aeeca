#include "workload/config/json_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>

#include "faultline/core/input_error.hpp"
#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"

namespace faultline::workload {
namespace {

using Json = nlohmann::json;

constexpr std::size_t most_config_bytes = std::size_t{1} << 20;
constexpr std::size_t most_config_objects = 2000;  // each costs the parser a pass over its list

std::string bytes_of(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    throw BadValue("cannot be read: " + std::generic_category().message(errno),
                   "the path is relative to the file that names it");
  }
  std::string bytes(most_config_bytes + 1, '\0');
  stream.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  bytes.resize(static_cast<std::size_t>(stream.gcount()));
  if (bytes.size() > most_config_bytes) {
    throw BadValue(fmt::format("is larger than the limit of {} MiB", most_config_bytes >> 20),
                   "name the model's config.json, not its weights or its tokenizer");
  }
  return bytes;
}

/// Every name and value that matters is ASCII, so any encoding will do once the rest is blanked.
std::string as_ascii(std::string bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    const std::size_t low = bytes.front() == '\xff' ? 0 : 1;
    std::string narrow;
    for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
      narrow += bytes[at + 1 - low] == '\0' ? bytes[at + low] : ' ';
    }
    bytes = narrow;
  }
  std::replace_if(
      bytes.begin(), bytes.end(), [](char byte) { return static_cast<unsigned char>(byte) > 0x7f; },
      ' ');
  return bytes;
}

/// Python writes NaN and Infinity, which JSON lacks. In quotes they are refused only if needed.
std::string with_non_finite_quoted(std::string_view text) {
  std::string result;
  bool in_string = false;
  while (!text.empty()) {
    std::size_t length = text.front() == '\\' ? 2 : 1;
    const char* quote = "";
    if (text.front() == '"') in_string = !in_string;
    for (const std::string_view word : {"-Infinity", "Infinity", "NaN"}) {
      if (in_string || !text.starts_with(word)) continue;
      length = word.size();
      quote = "\"";
    }
    result.append(quote).append(text.substr(0, length)).append(quote);
    text.remove_prefix(std::min(length, text.size()));
  }
  return result;
}

Json parsed(const std::string& text) {
  std::vector<std::set<std::string>> names;  // in each open object
  std::size_t objects = 0;
  const auto guard = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (event == Json::parse_event_t::object_start && ++objects > most_config_objects) {
      throw BadValue(fmt::format("has more than {} objects", most_config_objects),
                     "name the model's config.json");
    }
    if (static_cast<std::size_t>(depth) > limits::nesting) {
      throw BadValue(fmt::format("is nested more than {} deep", limits::nesting),
                     "name the model's config.json");
    }
    if (event == Json::parse_event_t::object_start) names.emplace_back();
    if (event == Json::parse_event_t::object_end) names.pop_back();
    if (event == Json::parse_event_t::key &&
        !names.back().insert(value.get<std::string>()).second) {
      throw BadValue("has " + in_quotes(value.get<std::string>()) + " twice", "keep one of them");
    }
    return true;
  };
  try {
    return Json::parse(text, guard, true, true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw BadValue(fmt::format("is not JSON ({:.200})", message.substr(message.find(' ') + 1)),
                   "correct it, or download the raw file again");
  }
}

}  // namespace

nlohmann::json read_json_object(const std::filesystem::path& file) {
  const std::string text = as_ascii(bytes_of(file));
  if (trimmed(text).empty()) throw BadValue("is empty", "download it again");
  if (trimmed(text).starts_with('<')) {
    throw BadValue("is a web page", "download the raw file, not the page that shows it");
  }
  Json document = parsed(with_non_finite_quoted(text));
  if (!document.is_object()) throw BadValue("is not a JSON object", "name the model's config.json");
  return document;
}

}  // namespace faultline::workload
