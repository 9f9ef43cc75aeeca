#include "faultline/core/json_text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "faultline/core/input_error.hpp"
#include "faultline/core/text.hpp"

namespace faultline {
namespace {

/// Handles the events of nlohmann's SAX parser, which builds nothing and does not recurse.
class JsonChecker final : public nlohmann::json::json_sax_t {
 public:
  explicit JsonChecker(std::size_t most_names) : most_names_(most_names) {}

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_array(std::size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }

  bool start_object(std::size_t /*size*/) override {
    if (names_.size() > limits::nesting) {
      throw BadValue(fmt::format("is nested more than {} deep", limits::nesting), wrong_file);
    }
    names_.emplace_back();
    return true;
  }

  bool end_object() override {
    names_.pop_back();
    return true;
  }

  bool key(string_t& name) override {
    if (!names_.back().insert(name).second) {
      throw BadValue("has " + in_quotes(name) + " twice", "keep one of them");
    }
    if (names_.back().size() > most_names_) {
      throw BadValue("has an object with over " + with_commas(most_names_) + " names", wrong_file);
    }
    return true;
  }

  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();
    throw BadValue(fmt::format("is not JSON ({:.200})", message.substr(message.find(' ') + 1)),
                   "correct it, or download the raw file again");
  }

 private:
  static constexpr const char* wrong_file = "check that it is the right file";

  std::size_t most_names_;
  std::vector<std::set<std::string>> names_;  // the names in each open object or array
};

}  // namespace

void check_json(std::string_view text, std::size_t most_names) {
  JsonChecker checker(most_names);
  nlohmann::json::sax_parse(text, &checker, nlohmann::json::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true);
}

std::string replace_non_finite(std::string_view json, NonFinite replacement) {
  constexpr std::array<std::string_view, 3> words{"NaN", "Infinity", "-Infinity"};
  std::string result;
  bool in_string = false;
  while (!json.empty()) {
    const auto* const word =
        std::ranges::find_if(words, [&](auto each) { return json.starts_with(each); });
    if (!in_string && word != words.end()) {
      result += replacement == NonFinite::as_null ? "null" : in_quotes(*word);
      json.remove_prefix(word->size());
      continue;
    }
    if (json.front() == '"') in_string = !in_string;
    const std::string_view copied = json.substr(0, json.front() == '\\' ? 2 : 1);
    result += copied;
    json.remove_prefix(copied.size());
  }
  return result;
}

}  // namespace faultline
