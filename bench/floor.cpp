// The floor: nothing but the draws that one interruption needs, with pcg64 and libm.
// Prints the seconds for each, and a checksum that keeps the compiler from dropping the work.

#include <pcg_random.hpp>

#include <cmath>
#include <cstdio>
#include <numbers>

#include "timing.hpp"

int main() {
  pcg64 random(1);
  const auto uniform = [&] { return (static_cast<double>(random() >> 11) + 0.5) * 0x1p-53; };
  double sum = 0;
  // As long as a run of the headline input, so that both meet as much noise.
  const double seconds = seconds_each(400'000'000, [&] {
    const double gap = -3.0 * std::log(uniform());
    const auto mode = static_cast<int>(18 * uniform());
    const auto unit = static_cast<int>(16384 * uniform());
    const double radius = std::sqrt(-2 * std::log(uniform()));
    const double diagnose = 0.05 * std::exp(radius * std::cos(2 * std::numbers::pi * uniform()));
    const double repair = -60.0 * std::log(uniform());
    sum += gap + mode + unit + diagnose + repair;
  });
  std::printf("%g %g\n", seconds, sum);
}
