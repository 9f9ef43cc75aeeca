// The floor: nothing but the draws that one interruption needs, with pcg64 and libm.
// Its argument is their number. It prints the seconds for each, and a checksum that keeps the
// compiler from dropping the work.

#include <pcg_random.hpp>

#include <cmath>
#include <cstdio>
#include <numbers>
#include <string>

#include "timing.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  pcg64 random(1);
  const auto uniform = [&] { return (static_cast<double>(random() >> 11) + 0.5) * 0x1p-53; };
  double sum = 0;
  const double seconds = seconds_each(std::stoi(argv[1]), [&] {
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
