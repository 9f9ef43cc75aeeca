// The ways in which people write hours of the week, and the names of modes.

#include "faultline/scenario/load.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace faultline::test {
namespace {

const std::string plan_with_tray = R"(
  cluster.nodes = 10
  job = { nodes = 8, work = "10 d" }
  failure."Compute Tray" = { unit = "node", mtbf = "1 y", detect = "5 min" }
)";

auto says(const std::string& part) {
  return Catch::Matchers::Predicate<std::string>(
      [part](const std::string& message) { return contains(message, part); }, "says " + part);
}

std::vector<double> edges_of_hours(const std::string& hours) {
  const Scenario scenario = parse_scenario(plan_with_tray, {{"repair.hours=" + hours}});
  std::vector<double> edges;
  for (const auto& [opens, closes] : scenario.repair.hours->windows) {
    edges.insert(edges.end(), {opens, closes});
  }
  return edges;
}

TEST_CASE("office hours are read in their usual spellings", "[scenario]") {
  const std::string hours = GENERATE(
      "Mon-Fri 09:00-17:00", "mon - fri 9:00 - 17:00", "MONDAY to FRIDAY 9am to 5 PM",
      "weekdays 9-17", "Mo–Fr 0900–1700", "Mon,Tues,Wed, Thurs & Fri: 9.00-17.00", "9-5pm Mon..Fri",
      "Mon-Fri 9-13, 12-17", "Mon-Wed 9-17; Thu/Fri 9-17", R"(["Tue-Fri 9-17", "Mondays 9-17"])");
  CAPTURE(hours);
  CHECK(edges_of_hours(hours) == std::vector<double>{9, 17, 33, 41, 57, 65, 81, 89, 105, 113});
}

TEST_CASE("hours may be an instant, whole days, or run past midnight", "[scenario]") {
  CHECK(edges_of_hours("Tue 10:30") == std::vector{34.5, 34.5});
  CHECK(edges_of_hours("Sat-Mon") == std::vector<double>{0, 24, 120, 168});
  CHECK(edges_of_hours("Sun 22:00-06:00") == std::vector<double>{0, 6, 166, 168});
  CHECK(edges_of_hours("Mon 12am-12pm") == std::vector<double>{0, 12});
  CHECK(edges_of_hours("24/7") == std::vector<double>{0, 168});
  CHECK(edges_of_hours("00:00-24:00") == std::vector<double>{0, 168});
}

TEST_CASE("hours that are wrong or in doubt are refused", "[scenario]") {
  const auto [setting, reason] = GENERATE(table<std::string, std::string>({
      {"repair.hours=Mon-Fri 9-5", "morning from afternoon"},
      {"repair.hours=Mon 1-5pm", "morning from afternoon"},
      {"repair.hours=Mon 9-12, 1-5", "morning from afternoon"},
      {"repair.hours=Mon 9 17", "a number that is not a time"},
      {"repair.hours=Mon-Fry 9-17", R"("fry" in place of a day)"},
      {"repair.hours=Mon 9-25", "25:00"},
      {"repair.hours=Mon 9-", "no time of day"},
      {"repair.hours=Mon 9-17 !", "cannot be read"},
      {"repair.hours=[]", "no node would come back"},
      {"repair.time_zero=Fri", "not one time of the week"},
      {"repair.time_zero=Fri 17:00", "add repair.hours"},
  }));
  CHECK_THROWS_WITH(parse_scenario(plan_with_tray, {{setting}}), says(reason));
}

TEST_CASE("two spellings of a mode are one mode across layers", "[scenario]") {
  const Scratch folder;
  folder.write("plan.toml", plan_with_tray);
  folder.write("fit.toml", R"(
    failure.compute_tray = { unit = "node", lifetime = { dist = "weibull", shape = 2, scale = "3 y" } }
    failure.Bus = { unit = "node", mtbf = "9 y" }
  )");
  const auto both = folder.write("a.toml", "include = ['plan.toml', 'fit.toml']");
  const Scenario fitted = load_scenario(both, {{"failure.COMPUTE-TRAY.age=1d"}});
  REQUIRE(fitted.failures.size() == 2);
  const FailureSpec& tray = fitted.failures[1];
  CHECK(tray.name == "Compute Tray");
  CHECK((tray.lifetime && !tray.mtbf && tray.detect && tray.age == Duration{24}));

  const Scenario planned =
      load_scenario(folder.write("b.toml", "include = 'fit.toml'\n" + plan_with_tray));
  REQUIRE(planned.failures.size() == 2);
  CHECK((planned.failures[1].mtbf && !planned.failures[1].lifetime));
}

TEST_CASE("two spellings of a mode are refused in a file, but not in a stored result",
          "[scenario]") {
  const Scratch folder;
  const std::string twice = plan_with_tray + R"(failure.compute_tray = { unit = "node", fit = 9 })";
  CHECK_THROWS_WITH(load_scenario(folder.write("a.toml", twice)),
                    says(R"(a.toml:5: failure.compute_tray: is failure."Compute Tray" again)"));
  const Scenario stored = parse_scenario(twice, {{"failure.compute_tray.fit=7"}});
  REQUIRE(stored.failures.size() == 2);
  CHECK(stored.failures[1].fit == 7);
}

}  // namespace
}  // namespace faultline::test
