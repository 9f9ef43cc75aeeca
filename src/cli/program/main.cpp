#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "cli/command.hpp"
#include "cli/program/ranks.hpp"
#include "cli/program/signals.hpp"
#include "cli/program/streams.hpp"
#include "faultline/core/version.hpp"
#include "faultline/mpi/mpi_world.hpp"
#include "faultline/parallel/launcher.hpp"
#include "faultline/runner/request.hpp"

namespace faultline::cli {
namespace {

using Words = std::vector<std::string>;

std::string overview() {
  std::string text =
      "Faultline samples the failures of a GPU cluster, to tell whether a training run will\n"
      "finish in time and where its time goes.\n\n"
      "Usage: [mpiexec -n RANKS | srun] faultline COMMAND [options]\n\nCommands:\n";
  for (const Command& command : commands()) {
    text += fmt::format("  {:<10}{}\n", command.name, command.help);
  }
  return text +
         "\nOptions:\n  --help     show this help; after a command, show its options\n"
         "  --version  show the version\n"
         "  --pmi      show the value of srun --mpi that the linked MPI needs, if it is known\n\n"
         "Exit status: 0 done, 1 failed while running, 2 bad input or usage,\n75 stopped early and "
         "resumable.\n";
}

/// Runs `work`, and turns what it throws into a message and an exit status.
int reporting_errors(World& world, const std::function<int()>& work) {
  try {
    return work();
  } catch (const InputError& error) {
    if (world.is_root()) print_message("error", error.what());
    return bad_input;
  } catch (const RunError& error) {
    if (world.is_root()) print_message("error", error.what());
  } catch (const std::exception& error) {
    print_message("error", error.what());
    if (world.size() > 1) world.abort(failed);  // the other ranks would wait for this one
  }
  return failed;
}

int say(const std::string& text) {
  print_result(text);
  return done;
}

int sample(const Command& command, const Words& words) {
  const Launch launch = current_launch();
  const std::unique_ptr<World> world = join_ranks(launch);
  const int status = reporting_errors(*world, [&] {
    require_one_run(*world, launch, words);
    const Arguments arguments = parse_arguments(command, {words.begin() + 1, words.end()});
    warn_of_binding(*world, arguments);
    StandardStreams console(arguments);
    return command.parallel(arguments, *world, console);
  });
  // All ranks end with one status, because some launchers report success if they differ.
  return world->greatest(status);
}

/// `mpiexec -n 4 faultline merge` must merge once. A task's own script, on the other hand, may run
/// any command that it likes.
bool is_left_to_rank_0() {
  const int rank = current_launch().rank;
  if (rank == 0 || parent_process() == Parent::other) return false;
  print_message("note", fmt::format("rank {} leaves this command to rank 0; for one in each task, "
                                    "set FAULTLINE_IGNORE_LAUNCHER=1",
                                    rank));
  return true;
}

/// Only a command that samples starts MPI, so no other ever waits for another task.
int dispatch(const Words& words) {
  const std::string first = words.empty() ? "" : words.front();
  const bool wants_help = std::ranges::any_of(
      words, [](const std::string& word) { return word == "--help" || word == "-h"; });
  for (const Command& command : commands()) {
    if (command.name == first && command.parallel != nullptr && !wants_help) {
      return sample(command, words);
    }
  }
  if (is_left_to_rank_0()) return done;
  if (first == "--help" || first == "-h" || first == "help") return say(overview());
  if (first == "--version") return say(fmt::format("faultline {}\n", version()));
  if (first == "--pmi") return say(pmi_plugin_for(mpi_library_version()) + '\n');
  const Command command = find_command(words);
  const Arguments arguments = parse_arguments(command, {words.begin() + 1, words.end()});
  if (arguments.has("help") || command.serial == nullptr) return say(help_text(command));
  StandardStreams console(arguments);
  return command.serial(arguments, console);
}

}  // namespace
}  // namespace faultline::cli

int main(int argc, char** argv) {
  using namespace faultline;
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is then an ordinary failed write
  SingleRank alone;
  const int status = cli::reporting_errors(alone, [&] {
    return cli::dispatch({argv + 1, argv + argc});
  });
  cli::keep_exit_status_under_hydra();
  return status;
}
