#include "cli/command.hpp"
#include "faultline/scenario/print.hpp"

namespace faultline::cli {

Command keys_command() {
  return {"keys",
          "",
          "List every scenario key, with its default and meaning.",
          {},
          [](const Arguments& /*none*/, Console& console) -> int {
            console.reply({.text = key_reference});
            return done;
          }};
}

}  // namespace faultline::cli
