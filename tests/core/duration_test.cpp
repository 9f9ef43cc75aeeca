#include "faultline/core/duration.hpp"

#include "faultline/core/input_error.hpp"
#include "faultline/core/text.hpp"
#include "faultline/random/stream.hpp"
#include "support/catch.hpp"

namespace faultline::test {
namespace {

TEST_CASE("durations are read in their usual spellings", "[core]") {
  for (const char* text : {"90 min", "90min", " 1.5 Hours ", "1.5h", "5400 s", "5.4e6 ms",
                           "0.0625 d", "+90 mins", "90\u00a0min"}) {
    CAPTURE(text);
    CHECK(parse_duration(text).count() == 1.5);
  }
  CHECK(parse_duration("2 weeks").count() == 336);
  CHECK(parse_duration("1 y").count() == 8766);
}

TEST_CASE("what is not a duration is refused", "[core]") {
  for (const char* text : {"", "20", "h", "-1 h", "nan h", "inf h", "1e999 h", "1,5 h", "3 m",
                           "1 h 30 min", "2 months", "1e16 h", "1e-300 s", "0x10 h"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_duration(text), BadValue);
  }
}

TEST_CASE("a printed duration reads back to the same bits", "[core]") {
  for (const char* text : {"20 min", "54 d", "49.2 d", "30 y", "5 s", "0 s"}) {
    CHECK(exact_text(parse_duration(text)) == text);
  }
  Stream random({1, 0}, Purpose("durations"));
  for (int i = 0; i < 5000; ++i) {
    const Duration duration{std::exp(40 * open_uniform(random.next()) - 20)};
    REQUIRE(parse_duration(exact_text(duration)) == duration);
  }
}

TEST_CASE("users' text cannot drive a terminal", "[core]") {
  CHECK(printable("caf\u00e9 \u6545") == "caf\u00e9 \u6545");
  CHECK(printable("a\033[2J\n\xff\xc2\x9b") == "a\\u001b[2J\\u000a\\xff\\u009b");
}

TEST_CASE("a misspelling finds its word, and an unrelated one does not", "[core]") {
  const std::vector<std::string> words{"interval", "cost", "nodes"};
  CHECK(nearest("intreval", words) == "interval");
  CHECK(nearest("NODES", words) == "nodes");
  CHECK_FALSE(nearest("colour", words));
}

}  // namespace
}  // namespace faultline::test
