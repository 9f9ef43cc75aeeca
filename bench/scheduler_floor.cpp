// The floor for a shared cluster: first come, first served on a count of nodes, with pcg64, libm
// and a heap. Its jobs are those of shared.toml. It prints the seconds for each, and the mean wait.

#include <pcg_random.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <queue>

#include "timing.hpp"

int main() {
  constexpr std::array sizes{1, 2, 4, 8, 32, 128};
  constexpr std::array shares_up_to{0.5, 0.7, 0.85, 0.95, 0.99, 1.0};
  constexpr double mean_gap = 0.00829;
  constexpr long jobs = 20'000'000;
  pcg64 random(1);
  const auto uniform = [&] { return (static_cast<double>(random() >> 11) + 0.5) * 0x1p-53; };
  using End = std::pair<double, int>;
  std::priority_queue<End, std::vector<End>, std::greater<>> running;
  int free = 2048;
  double arrival = 0;
  double start = 0;
  double waits = 0;
  const double seconds = seconds_each(jobs, [&] {
    arrival -= mean_gap * std::log(uniform());
    const int nodes = sizes[static_cast<std::size_t>(
        std::ranges::lower_bound(shares_up_to, uniform()) - shares_up_to.begin())];
    const double radius = std::sqrt(-2 * std::log(uniform()));
    const double work = 1.8 * std::exp(radius * std::cos(2 * std::numbers::pi * uniform()));
    start = std::max(start, arrival);
    while (!running.empty() && (free < nodes || running.top().first <= start)) {
      start = std::max(start, running.top().first);
      free += running.top().second;
      running.pop();
    }
    free -= nodes;
    running.emplace(start + work, nodes);
    waits += start - arrival;
  });
  std::printf("%g %g\n", seconds, waits / jobs);
}
