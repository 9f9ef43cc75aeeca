#include "faultline/random/distribution.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "faultline/core/overloaded.hpp"
#include "faultline/random/batch.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

double mean_over_scale(double shape) { return portable::exp(portable::log_gamma(1 + 1 / shape)); }

double mean_over_median(double sigma) { return portable::exp(sigma * sigma / 2); }

/// Marsaglia and Tsang's rejection method. It needs a shape of 1 or more, and a smaller one
/// follows from Gamma(a) = Gamma(a + 1) U^(1/a).
void draw_gamma(const Gamma& gamma, Stream& stream, std::span<double> out) {
  const bool boosted = gamma.shape < 1;
  const double d = gamma.shape + (boosted ? 1 : 0) - 1.0 / 3;
  const double c = 1 / std::sqrt(9 * d);
  std::array<double, batch::smallest> normals{};
  std::size_t used = normals.size();
  for (std::size_t filled = 0; filled < out.size();) {
    if (used == normals.size()) {
      batch::normal(stream, normals);
      used = 0;
    }
    const double z = normals[used++];
    const double root = 1 + c * z;
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = open_uniform(stream.next());
    const bool squeezed = u < 1 - 0.0331 * (z * z) * (z * z);
    if (!squeezed && portable::log(u) >= z * z / 2 + d * (1 - v + portable::log(v))) continue;
    const double boost = boosted ? portable::pow(open_uniform(stream.next()), 1 / gamma.shape) : 1;
    out[filled++] = d * v * boost * (gamma.mean / gamma.shape);
  }
}

}  // namespace

Weibull Weibull::with_mean(double shape, double mean) {
  return {shape, mean / mean_over_scale(shape)};
}

Lognormal Lognormal::with_mean(double sigma, double mean) {
  return {sigma, mean / mean_over_median(sigma)};
}

double standard_deviation_of(const Distribution& distribution) {
  const double mean = mean_of(distribution);
  return std::visit(
      Overloaded{
          [&](const Exponential&) { return mean; },
          [&](const Gamma& time) { return mean / std::sqrt(time.shape); },
          [&](const Lognormal& time) {
            return mean * std::sqrt(portable::expm1(time.sigma * time.sigma));
          },
          [&](const Weibull& time) {
            return mean * std::sqrt(portable::expm1(portable::log_gamma(1 + 2 / time.shape) -
                                                    2 * portable::log_gamma(1 + 1 / time.shape)));
          },
          [&](const Uniform& time) { return (time.max - time.min) / std::sqrt(12.0); },
          [&](const Empirical& time) {
            double squares = 0;
            for (const double value : time.values) squares += (value - mean) * (value - mean);
            return std::sqrt(squares / static_cast<double>(time.values.size()));
          },
          [](const auto&) { return 0.0; },
      },
      distribution);
}

double mean_of(const Distribution& distribution) {
  return std::visit(Overloaded{
                        [](const Constant& d) { return d.value; },
                        [](const Exponential& d) { return d.mean; },
                        [](const Weibull& d) { return d.scale * mean_over_scale(d.shape); },
                        [](const Lognormal& d) { return d.median * mean_over_median(d.sigma); },
                        [](const Gamma& d) { return d.mean; },
                        [](const Supplied& d) { return d.mean; },
                        [](const Uniform& d) { return (d.min + d.max) / 2; },
                        [](const Empirical& d) {
                          return std::accumulate(d.values.begin(), d.values.end(), 0.0) /
                                 static_cast<double>(d.values.size());
                        },
                    },
                    distribution);
}

double least_of(const Distribution& distribution) {
  return std::visit(
      Overloaded{
          [](const Constant& d) { return d.value; },
          [](const Uniform& d) { return d.min; },
          [](const Empirical& d) { return *std::min_element(d.values.begin(), d.values.end()); },
          [](const auto& /*reaches_zero*/) { return 0.0; },
      },
      distribution);
}

void draw(const Distribution& distribution, Stream& stream, std::span<double> out) {
  const auto from_words = [&](auto value_of) {
    std::array<std::uint64_t, batch::largest> words;
    batch::words(stream, {words.data(), out.size()});
    std::transform(words.data(), words.data() + out.size(), out.begin(), value_of);
  };
  std::visit(
      Overloaded{
          [&](const Constant& d) { std::fill(out.begin(), out.end(), d.value); },
          [&](const Exponential& d) { batch::exponential(stream, d.mean, out); },
          [&](const Weibull& d) {
            batch::exponential(stream, 1, out);
            batch::scaled_power(d.scale, 1 / d.shape, out);
          },
          [&](const Lognormal& d) {
            batch::normal(stream, out);
            batch::scaled_exp(d.median, d.sigma, out);
          },
          [&](const Gamma& d) { draw_gamma(d, stream, out); },
          [&](const Supplied& d) { std::generate(out.begin(), out.end(), d.next); },
          [&](const Uniform& d) {
            from_words(
                [&](std::uint64_t bits) { return d.min + (d.max - d.min) * open_uniform(bits); });
          },
          [&](const Empirical& d) {
            const auto count = static_cast<std::uint32_t>(d.values.size());
            from_words([&](std::uint64_t bits) { return d.values[choose(bits, count).index]; });
          },
      },
      distribution);
}

}  // namespace faultline
