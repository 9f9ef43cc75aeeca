#include "faultline/random/portable_math.hpp"

#include <hwy/targets.h>

#include <set>

#include "faultline/engine/simulator.hpp"
#include "faultline/random/batch.hpp"
#include "faultline/scenario/load.hpp"
#include "support/catch.hpp"
#include "support/random_scenario.hpp"

namespace faultline::test {
namespace {

TEST_CASE("portable functions agree with libm to a few last bits", "[random]") {
  Stream random({1, 0}, Purpose("math"));
  for (int i = 0; i < 20'000; ++i) {
    const double u = open_uniform(random.next());
    const double x = 1400 * (u - 0.5);
    const double small = std::exp(-40 * u) * (i % 2 == 0 ? 1 : -1);
    REQUIRE(portable::exp(x) == near(std::exp(x), 1e-15));
    REQUIRE(portable::log(std::exp(x)) == near(std::log(std::exp(x)), 1e-15));
    REQUIRE(portable::log(u) == near(std::log(u), 1e-15));
    REQUIRE(portable::log1p(small) == near(std::log1p(small), 2e-15));
    REQUIRE(portable::expm1(small) == near(std::expm1(small), 2e-15));
    REQUIRE(portable::log_gamma(50 * u) ==
            Approx(std::lgamma(50 * u)).epsilon(1e-14).margin(1e-13));
  }
  CHECK(portable::pow(0, 2) == 0);
  CHECK(std::isinf(portable::exp(800)));
}

std::vector<double> fingerprint() {
  std::vector<double> values;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Model model = resolve(parse_scenario(random_scenario(seed)));
    Simulator simulator(model);
    for (std::uint64_t index = 0; index < 20; ++index) {
      const Ledger ledger = simulator.run({seed, index}).ledger;
      values.insert(values.end(), ledger.hours.begin(), ledger.hours.end());
    }
  }
  return values;
}

TEST_CASE("words in batches are those of pcg64, on every instruction set", "[random]") {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    CAPTURE(batch::instruction_set());
    for (std::uint64_t index = 0; index < 200; ++index) {
      Stream stream({7, index}, Purpose("words"));
      pcg64 library = stream.engine();
      for (std::size_t size = batch::smallest; size <= 2 * batch::largest; size *= 2) {
        std::vector<std::uint64_t> words(size);
        batch::words(stream, words);
        REQUIRE(std::ranges::all_of(words, [&](std::uint64_t word) { return word == library(); }));
        REQUIRE(stream.next() == library());
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("every instruction set of this CPU gives the same bits", "[random]") {
  const std::vector<double> best = fingerprint();
  std::set<std::string> tried;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    tried.insert(batch::instruction_set());
    CAPTURE(batch::instruction_set());
    CHECK((fingerprint() == best));
  }
  hwy::SetSupportedTargetsForTest(0);
  CHECK(tried.size() == hwy::SupportedAndGeneratedTargets().size());
}

}  // namespace
}  // namespace faultline::test
