#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "faultline/store/result_file.hpp"

// The result of a command that samples several scenarios. See docs/reference/result-file.md.

namespace faultline {

/// Its `format` attribute. It differs from a run's, so that no reader takes one for the other.
inline constexpr std::string_view study_format = "faultline-study";

struct Array {
  using Numbers = std::vector<double>;
  using Texts = std::vector<std::string>;

  std::string name;
  std::string long_name;
  std::string units;
  std::vector<std::string> axes;  // earlier arrays; none if it is an axis itself
  std::variant<Numbers, Texts> values;
};

struct StudyTexts {
  std::string json;
  std::string page;  // what is shown to people, as JSON
};

struct StudyState {
  std::string journal;  // what --resume and merge go on from
  bool complete = false;
  Execution execution;
  std::vector<PointSamplers> earlier_samplers{};  // only written, as the journal has them too
};

struct StudyContent {
  std::string kind;
  const Scenario& scenario;
  const std::vector<Array>& arrays;
  StudyTexts texts;
  StudyState state;
};

/// Throws std::runtime_error, and then leaves a broken file: write to a Draft.
void write_study(const std::filesystem::path& path, const StudyContent& content);

bool is_study(const std::filesystem::path& path);

// These throw InputError if the file is missing, damaged, foreign or of a newer format.

StudyTexts read_study(const std::filesystem::path& path);
StudyState read_study_state(const std::filesystem::path& path);

}  // namespace faultline
