// Prints the nanoseconds for a variate from our SIMD batches and from Boost.Random's ziggurats.

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>

#include <array>
#include <cstdio>

#include "faultline/random/batch.hpp"
#include "timing.hpp"

int main() {
  using namespace faultline;
  std::array<double, batch::largest> values{};
  double sum = 0;
  const auto report = [&](const char* name, auto fill) {
    const double seconds = seconds_each(500'000, [&] {
      fill();
      sum += values.back();
    });
    std::printf("%-24s%5.1f ns\n", name, 1e9 * seconds / values.size());
  };
  Stream stream({1, 0}, Purpose("bench"));
  pcg64 engine(1);
  const auto each_from = [&](auto distribution) {
    return [&, distribution]() mutable {
      for (double& value : values) value = distribution(engine);
    };
  };
  report("exponential, batch", [&] { batch::exponential(stream, 1, values); });
  report("exponential, ziggurat", each_from(boost::random::exponential_distribution<>()));
  report("normal, batch", [&] { batch::normal(stream, values); });
  report("normal, ziggurat", each_from(boost::random::normal_distribution<>()));
  std::printf("with %s; checksum %g\n", batch::instruction_set().c_str(), sum);
}
