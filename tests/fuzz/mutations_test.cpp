#include "faultline/core/text.hpp"
#include "fuzz/target.hpp"
#include "support/catch.hpp"

namespace faultline::fuzz {

TEST_CASE("mutated inputs are accepted, or refused with a reason", "[fuzz]") {
  for (const Target& target : all_targets()) {
    DYNAMIC_SECTION(target.name) {
      const Inputs seeds = target.seeds();
      int accepted = 0;
      for (int number = 0; number < target.quick_mutations; ++number) {
        const auto seed = static_cast<std::size_t>(number);
        const std::string input =
            mutated(seeds[seed % seeds.size()], seeds[seed / 2 % seeds.size()], seed);
        INFO("mutation " << number << ": " << printable(input.substr(0, 4000)));
        REQUIRE_NOTHROW(accepted += target.accepts(input) ? 1 : 0);
      }
      // A reader that refuses everything, or accepts everything, would pass the loop above.
      CHECK(accepted > target.quick_mutations / 20);
      CHECK(accepted < target.quick_mutations);
    }
  }
}

}  // namespace faultline::fuzz
