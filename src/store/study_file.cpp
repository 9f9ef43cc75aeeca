#include "faultline/store/study_file.hpp"

#include <fmt/format.h>

#include <map>

#include "faultline/core/json_text.hpp"
#include "faultline/core/version.hpp"
#include "faultline/engine/sampler_version.hpp"
#include "faultline/scenario/print.hpp"
#include "store/hdf5.hpp"
#include "store/write_samplers.hpp"

namespace faultline {
namespace {

void write_arrays(hdf5::Group& file, const std::vector<Array>& arrays) {
  std::map<std::string, hdf5::Dataset> axes;
  for (const Array& array : arrays) {
    const hdf5::Label label{array.name, array.long_name, array.units};
    hdf5::Axes own;
    for (const std::string& name : array.axes) own.push_back(&axes.at(name));
    if (own.empty()) {
      std::visit(
          [&](const auto& values) { axes.emplace(array.name, file.add_axis(label, values)); },
          array.values);
    } else if (const auto* numbers = std::get_if<Array::Numbers>(&array.values)) {
      file.add(label, hdf5::Type::real, own, *numbers);
    } else {
      file.add_texts(label, own, std::get<Array::Texts>(array.values));
    }
  }
}

/// Calls `read` with the open file, and puts whatever goes wrong in the user's terms.
template <class Read>
auto reading_study(const std::filesystem::path& path, Read read) {
  if (!is_study(path)) {
    throw InputError({{path.string()},
                      "",
                      "is not the result of a study, or is damaged",
                      "choose another output with -o, or replace it with --force"});
  }
  try {
    const hdf5::Group file = hdf5::Group::open_file(path);
    check_format_version(path, file.integer("format_version"));
    return read(file);
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw InputError({{path.string()},
                      "",
                      fmt::format("is truncated or damaged ({})", error.what()),
                      "copy it again, or repeat the study"});
  }
}

}  // namespace

void write_study(const std::filesystem::path& path, const StudyContent& content) {
  hdf5::Group file = hdf5::Group::create_file(path);
  file.set("format", std::string(study_format));
  file.set("format_version", format_version);
  file.set("kind", content.kind);
  file.set("program_version", std::string(version()));
  file.set("sampler_version", latest_sampler_version);
  file.set("title", content.scenario.title);
  file.set("seed", content.scenario.run.seed);
  file.set("complete", content.state.complete ? 1 : 0, hdf5::Type::flag);
  file.set("ranks", content.state.execution.ranks);
  file.set("threads", content.state.execution.threads);
  file.set_real("wall_time", content.state.execution.wall_seconds);
  write_arrays(file, content.arrays);
  write_earlier_samplers(file, content.state.earlier_samplers);
  {
    hdf5::Group summary = file.add_group("summary");
    summary.add_text({"scenario", "the resolved scenario that was varied, as TOML"},
                     to_toml(content.scenario));
    summary.add_text({"json", "what faultline summary --json prints"}, content.texts.json);
    summary.add_text({"page", "what faultline summary shows, as JSON"}, content.texts.page);
  }
  file.add_group("state").add_bytes({"journal", "what --resume goes on from"},
                                    content.state.journal);
  file.close();
}

bool is_study(const std::filesystem::path& path) {
  try {
    return is_hdf5(path) && hdf5::Group::open_file(path).text("format") == study_format;
  } catch (const std::runtime_error&) {
    return false;
  }
}

StudyTexts read_study(const std::filesystem::path& path) {
  return reading_study(path, [](const hdf5::Group& file) {
    StudyTexts texts{.json = file.dataset("summary/json").read_text(),
                     .page = file.dataset("summary/page").read_text()};
    check_json(texts.page);
    return texts;
  });
}

StudyState read_study_state(const std::filesystem::path& path) {
  return reading_study(path, [](const hdf5::Group& file) {
    return StudyState{.journal = file.dataset("state/journal").read_bytes(),
                      .complete = file.integer("complete") != 0,
                      .execution = {.ranks = static_cast<int>(file.integer("ranks")),
                                    .threads = static_cast<int>(file.integer("threads")),
                                    .wall_seconds = file.real("wall_time")}};
  });
}

}  // namespace faultline
