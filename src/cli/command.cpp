#include "cli/command.hpp"

#include <fmt/format.h>
#include <boost/program_options.hpp>

#include <algorithm>
#include <sstream>

#include "faultline/core/text.hpp"

namespace faultline::cli {
namespace {

namespace po = boost::program_options;

po::options_description description_of(const Command& command) {
  po::options_description description("Options", 100);
  for (const Option& option : command.options) {
    const std::string names = option.letter == 0 ? option.name : option.name + ',' + option.letter;
    if (option.value_name.empty()) {
      description.add_options()(names.c_str(), option.help.c_str());
    } else {
      description.add_options()(names.c_str(),
                                po::value<std::string>()->value_name(option.value_name),
                                option.help.c_str());
    }
  }
  description.add_options()("help,h", "show this help");
  return description;
}

std::string usage_of(const Command& command) {
  return fmt::format("faultline {}{}{}{}", command.name, command.files.empty() ? "" : " ",
                     command.files, command.options.empty() ? "" : " [options]");
}

std::string see_help(const Command& command) {
  return fmt::format("see faultline {} --help", command.name);
}

Problem unknown_option(const Command& command, const std::string& typed) {
  std::vector<std::string> known{"--help"};
  for (const Option& option : command.options) known.push_back("--" + option.name);
  const auto meant = nearest(typed.substr(0, typed.find('=')), known);
  return {
      {typed}, "", "unknown option", meant ? "did you mean " + *meant + "?" : see_help(command)};
}

std::vector<po::option> split(const Command& command, const std::vector<std::string>& words) {
  // No abbreviations: a new option would break the scripts that use one.
  constexpr int style =
      po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  const po::options_description description = description_of(command);
  try {
    return po::command_line_parser(words).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    throw InputError(unknown_option(command, error.get_option_name()));
  } catch (const po::error& error) {
    throw InputError({{}, "", error.what(), see_help(command)});
  }
}

void check_files(const Command& command, const std::vector<std::string>& files) {
  const std::size_t least = command.files.empty() || command.files.starts_with('[') ? 0 : 1;
  const std::string remedy = "the usage is " + usage_of(command);
  if (files.size() < least) throw InputError({{}, "", command.files + " is missing", remedy});
  if (files.size() > least && !command.files.ends_with("...")) {
    throw InputError({{},
                      "",
                      "unexpected argument " + in_quotes(files[least]),
                      remedy + ", and a value with a space needs quotes"});
  }
}

}  // namespace

ScenarioSource Arguments::scenario(std::size_t index) const {
  return {files.at(index), texts.contains(index) ? std::optional(texts.at(index)) : std::nullopt};
}

std::optional<std::string> Arguments::value(const std::string& name) const {
  return has(name) ? std::optional(options.at(name).back()) : std::nullopt;
}

std::vector<std::string> Arguments::values(const std::string& name) const {
  return has(name) ? options.at(name) : std::vector<std::string>{};
}

std::optional<std::int64_t> Arguments::whole(const std::string& name, std::int64_t least,
                                             std::int64_t most, Problems& problems) const {
  const std::optional<std::string> text = value(name);
  if (!text) return std::nullopt;
  std::int64_t number = 0;
  if (read_number(*text, number) && number >= least && number <= most) return number;
  problems.push_back({{"--" + name},
                      "",
                      in_quotes(*text) + " is not allowed",
                      fmt::format("use a whole number from {} to {}", least, most)});
  return std::nullopt;
}

std::vector<Override> Arguments::overrides() const {
  std::vector<Override> all;
  for (const std::string& assignment : values("set")) all.push_back({assignment});
  if (const auto count = value("trajectories")) all.push_back({"run.trajectories=" + *count, "-n"});
  if (const auto seed = value("seed")) all.push_back({"run.seed=" + *seed, "--seed"});
  if (has("point")) all.push_back({"run.point=true", "--point"});
  return all;
}

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  Arguments arguments;
  for (const po::option& option : split(command, words)) {
    const std::string value = option.value.empty() ? "" : option.value.front();
    (option.string_key.empty() ? arguments.files : arguments.options[option.string_key])
        .push_back(value);
  }
  if (!arguments.has("help")) check_files(command, arguments.files);
  return arguments;
}

std::string help_text(const Command& command) {
  std::ostringstream options;
  options << description_of(command);
  return fmt::format("Usage: {}\n\n{}\n\n{}", usage_of(command), command.help, options.str());
}

Option set_option() {
  return {"set", "KEY=VALUE",
          "override a scenario key, as in checkpoint.interval=20min; repeatable"};
}

Option seed_option() { return {"seed", "S", "override run.seed"}; }

Option point_option() {
  return {"point", "", "take the inputs as exact: ignore [prior], and learn nothing from [today]"};
}

Option force_option() { return {"force", "", "replace the output if it exists"}; }

Option json_option() { return {"json", "", "print JSON"}; }

}  // namespace faultline::cli
