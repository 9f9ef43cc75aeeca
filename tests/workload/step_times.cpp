// The step model with other constants, for calibrate.py. The arguments are scenario files.
// It prints the built-in constants as JSON. Then it answers each line of such JSON with the step
// time of each scenario.

#include <nlohmann/json.hpp>

#include <iostream>

#include "faultline/scenario/load.hpp"
#include "workload/calibration.hpp"

namespace faultline::workload {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Calibration, ampere_matmul, ampere_memory, hopper_matmul,
                                   hopper_attention, hopper_memory, blackwell_matmul,
                                   blackwell_attention, blackwell_memory, power_sensitivity,
                                   tile_overhead, fp4_yield, cast_bytes, portable_attention,
                                   fsdp_attention, scan_bytes, expert_efficiency, expert_traffic,
                                   launch_seconds, routing_seconds, expert_seconds, tensor_overlap,
                                   other_overlap, replica_spread)

}  // namespace faultline::workload

int main(int count, char** arguments) try {
  using namespace faultline;
  std::vector<Scenario> scenarios;
  for (int index = 1; index < count; ++index) scenarios.push_back(load_scenario(arguments[index]));
  std::cout << nlohmann::json(workload::calibration()) << '\n' << std::flush;
  for (std::string line; std::getline(std::cin, line);) {
    const auto constants = nlohmann::json::parse(line).get<workload::Calibration>();
    nlohmann::json seconds;
    for (const Scenario& scenario : scenarios) {
      seconds.push_back(workload::estimate_with(constants, scenario.workload.value(),
                                                {scenario.cluster.gpus_per_node})
                            .step_seconds);
    }
    std::cout << seconds << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
