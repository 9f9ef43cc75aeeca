// Prints the seconds that the reference simulator takes for one trajectory of a scenario, and its
// mean interruptions.

#include <cstdio>

#include "faultline/scenario/load.hpp"
#include "reference/simulator.hpp"
#include "timing.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: faultline-bench-reference SCENARIO.toml\n", stderr);
    return 2;
  }
  constexpr long trajectories = 100;
  const faultline::Scenario scenario = faultline::load_scenario(argv[1]);
  faultline::reference::Random random(1);
  double interruptions = 0;
  const double seconds = seconds_each(trajectories, [&] {
    interruptions += faultline::reference::simulate(scenario, random).measures.at("interruptions");
  });
  std::printf("%g %g\n", seconds, interruptions / trajectories);
}
