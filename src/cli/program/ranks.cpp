#include "cli/program/ranks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <filesystem>
#include <future>

#include "cli/program/signals.hpp"
#include "cli/program/streams.hpp"
#include "faultline/mpi/mpi_world.hpp"
#include "faultline/parallel/cores.hpp"

namespace faultline::cli {
namespace {

constexpr const char* for_separate_runs =
    "if separate runs are meant, set FAULTLINE_IGNORE_LAUNCHER=1";

/// MPI waits for ever, and silently, for a task that does not run Faultline.
std::unique_ptr<World> start_mpi_or_say_why_not(int rank) {
  using namespace std::chrono_literals;
  std::promise<void> started;
  const auto reminder = std::async(std::launch::async, [rank, start = started.get_future()] {
    // A large job starts slowly, and its log should not get a line from every rank.
    if (start.wait_for(rank == 0 ? 30s : 300s) == std::future_status::ready) return;
    print_message("warning", fmt::format("rank {} is still waiting for the launcher's other tasks "
                                         "to start Faultline; {}",
                                         rank, for_separate_runs));
  });
  std::unique_ptr<World> world = start_mpi();
  started.set_value();
  return world;
}

/// The command line without --threads, which changes no result and may suit each node.
std::string without_threads(const std::vector<std::string>& words) {
  std::vector<std::string> kept;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--threads") {
      ++i;
    } else if (!words[i].starts_with("--threads=")) {
      kept.push_back(words[i].find(' ') == std::string::npos ? words[i] : "'" + words[i] + "'");
    }
  }
  return fmt::format("{}", fmt::join(kept, " "));
}

/// On a node that lacks the root's folder, srun starts a rank in /tmp and Open MPI at home.
bool is_in_folder(const std::filesystem::path& folder) {
  std::error_code error;
  const auto is_here = [&](const char* path) {
    return path != nullptr && std::filesystem::equivalent(path, ".", error);
  };
  if (std::filesystem::exists(folder, error)) return is_here(folder.c_str());
  return is_here("/tmp") || is_here(std::getenv("HOME"));
}

/// Returns, on the root, the `difference` of the first rank that has one. The other ranks learn
/// only whether there is any.
std::optional<std::string> first_difference(World& world, const std::string& difference) {
  const int first = -world.greatest(difference.empty() ? -world.size() : -world.rank());
  if (first == world.size()) return std::nullopt;
  if (world.is_root()) return first == 0 ? difference : world.receive(first);
  if (world.rank() == first) world.send(0, difference);
  return "";
}

}  // namespace

std::unique_ptr<World> join_ranks(const Launch& launch) {
  std::unique_ptr<World> world;
  catch_stop_signals([&] {
    world =
        launch.ranks == 1 ? std::make_unique<SingleRank>() : start_mpi_or_say_why_not(launch.rank);
  });
  return world;
}

void require_one_run(World& world, const Launch& launch, const std::vector<std::string>& words) {
  if (world.size() == 1) {
    if (launch.ranks.value_or(1) == 1 && launch.rank == 0) return;
    const std::string library = mpi_library_version();
    if (library.empty()) {
      throw InputError(
          {{},
           "",
           "a launcher started this Faultline, which was built without MPI",
           fmt::format("build it again with MPI, or use --shard; {}", for_separate_runs)});
    }
    const std::string plugin = pmi_plugin_for(library);
    throw InputError(
        {{},
         "",
         "the launcher started several ranks, but MPI sees each as a separate rank 0, "
         "so all would do the same work",
         fmt::format("use the mpiexec of the MPI that Faultline was built with, or srun "
                     "--mpi={} (see srun --mpi=list); {}",
                     plugin.empty() ? "TYPE" : plugin, for_separate_runs)});
  }
  std::error_code ignored;
  const std::string command = without_threads(words);
  const std::string folder = std::filesystem::current_path(ignored).string();
  const std::string root_command = world.broadcast(command);
  const std::string root_folder = world.broadcast(folder);
  std::string difference;
  if (command != root_command) {
    difference =
        fmt::format(R"(the ranks have different arguments: rank 0 has "{}", and rank {} has "{}")",
                    root_command, world.rank(), command);
  } else if (folder != root_folder && !is_in_folder(root_folder)) {
    difference = fmt::format("the ranks are in different folders: rank 0 in {}, and rank {} in {}",
                             root_folder, world.rank(), folder);
  }
  if (const auto found = first_difference(world, difference)) {
    throw InputError(
        {{}, "", *found, fmt::format("start all ranks of a run alike; {}", for_separate_runs)});
  }
}

void warn_of_binding(World& world, const Arguments& arguments) {
  // The command itself reports a bad value.
  int threads = 0;
  const bool given = read_number(arguments.value("threads").value_or(""), threads);
  if (const auto text = binding_warning(world, given ? std::optional(threads) : std::nullopt)) {
    print_message("warning", *text);
  }
}

}  // namespace faultline::cli
