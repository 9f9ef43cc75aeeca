#include "faultline/parallel/launcher.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <fstream>

namespace faultline {
namespace {

struct LauncherVariables {
  const char* rank;
  const char* ranks = nullptr;
};

// The innermost launcher comes first, because mpiexec may itself run inside a Slurm step.
constexpr std::array<LauncherVariables, 9> launchers{{
    {.rank = "OMPI_COMM_WORLD_RANK", .ranks = "OMPI_COMM_WORLD_SIZE"},
    {.rank = "MV2_COMM_WORLD_RANK", .ranks = "MV2_COMM_WORLD_SIZE"},
    {.rank = "PMI_RANK", .ranks = "PMI_SIZE"},
    {.rank = "PMI_RANK"},
    {.rank = "PMI_ID"},       // MPICH's mpiexec -pmi-port
    {.rank = "PALS_RANKID"},  // HPE Cray's mpiexec
    {.rank = "ALPS_APP_PE"},  // Cray's aprun
    {.rank = "SLURM_PROCID", .ranks = "SLURM_STEP_NUM_TASKS"},
    {.rank = "PMIX_RANK"},
}};

}  // namespace

std::optional<int> number_in_environment(const char* name) {
  const char* text = std::getenv(name);
  int number = 0;
  if (text == nullptr ||
      std::from_chars(text, text + std::strlen(text), number).ec != std::errc{}) {
    return std::nullopt;
  }
  return number;
}

Launch current_launch() {
  const char* ignore = std::getenv("FAULTLINE_IGNORE_LAUNCHER");
  if (ignore != nullptr && *ignore != '\0' && std::string_view(ignore) != "0") return {};
  for (const LauncherVariables& names : launchers) {
    const std::optional<int> rank = number_in_environment(names.rank);
    if (names.ranks == nullptr) {
      if (rank) return {.rank = *rank, .ranks = std::nullopt};
    } else if (const std::optional<int> ranks = number_in_environment(names.ranks); ranks > 0) {
      return {.rank = rank.value_or(0), .ranks = ranks};
    }
  }
  return {};
}

Parent parent_process() {
  std::string name;
  std::ifstream(fmt::format("/proc/{}/comm", getppid())) >> name;
  if (name.starts_with("slurmstepd")) return Parent::srun;
  for (const char* prefix : {"hydra_", "prte", "orte", "palsd"}) {
    if (name.starts_with(prefix)) return Parent::mpiexec;
  }
  // Open MPI starts the ranks of its own node itself, and Debian adds a suffix to its name.
  const std::string stem = name.substr(0, name.find('.'));
  return stem == "mpirun" || stem == "mpiexec" ? Parent::mpiexec : Parent::other;
}

std::string pmi_plugin_for(std::string_view library_version) {
  if (library_version.starts_with("Open MPI")) return "pmix";
  if (!library_version.starts_with("MPICH Version")) return "";
  // MPICH lists the options that it was configured with.
  const auto has = [&](std::string_view option) {
    return library_version.find(option) != std::string_view::npos;
  };
  const bool pmix = has("--with-pmi=pmix") || (has("--with-pmix") && !has("--with-pmix=no"));
  return pmix ? "pmix" : "pmi2";
}

}  // namespace faultline
