// How does service reliability grow with the number of spares?

#include <faultline/faultline.hpp>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: spares SCENARIO.toml\n";
    return 2;
  }
  try {
    faultline::Scenario scenario = faultline::load_scenario(argv[1], {{"run.trajectories=2000"}});
    for (const int spares : {0, 2, 4}) {
      scenario.cluster.nodes = scenario.job.nodes + spares;
      const faultline::Summary summary = faultline::simulate(scenario);
      std::cout << spares << ' ' << summary.at("service_reliability").mean.value << '\n';
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
