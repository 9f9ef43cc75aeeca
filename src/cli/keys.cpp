#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "faultline/scenario/print.hpp"

namespace faultline::cli {

Command keys_command() {
  return {"keys",
          "",
          "List every scenario key, with its default and meaning.",
          {},
          [](const Arguments& /*none*/) -> int {
            print_result(key_reference());
            return done;
          }};
}

}  // namespace faultline::cli
