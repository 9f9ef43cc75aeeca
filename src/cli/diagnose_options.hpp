#pragma once

#include <filesystem>
#include <vector>

#include "cli/command.hpp"
#include "faultline/diagnosis/calibration.hpp"

namespace faultline::cli {

struct DiagnoseOptions {
  enum class Task { diagnose, generate, calibrate };

  /// Throws InputError, also for an option that its task does not use.
  explicit DiagnoseOptions(const Arguments& arguments);

  Task task = Task::diagnose;
  diagnosis::CalibrationPlan plan;  // its job, thresholds and seed serve the other tasks too
  std::optional<std::uint32_t> ranks_per_node;  // set only if the user gave it
  std::uint32_t threads = 1;
  std::vector<diagnosis::Injection> faults;
  std::uint32_t iterations = 20;
  diagnosis::Format format = diagnosis::Format::csv;
};

std::vector<Option> diagnose_option_list();

/// The command that gives the same calibration again.
std::string calibration_command(const Arguments& arguments);

}  // namespace faultline::cli
