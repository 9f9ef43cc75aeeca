#include "learning/lessons.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "faultline/scenario/load.hpp"
#include "faultline/scenario/print.hpp"

namespace faultline::learning {
namespace {

/// Rounds to six digits, which keeps the resolved scenario readable.
Amount rounded(const Input& input, double coordinate) {
  const std::string digits = fmt::format("{:.5e}", input.value_at(coordinate));
  double value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);  // whatever the locale
  return {std::clamp(value, input.least, input.most), input.stated.is_time};
}

std::string text_of(Amount amount) {
  return amount.is_time ? hours_text(amount.value) : fmt::format("{:.3g}", amount.value);
}

/// Returns how far an input's mean or standard deviation changed, in standard deviations.
double movement(const Belief& before, const Belief& after, std::size_t index) {
  const double from = std::sqrt(before.variance(index));
  const double to = std::sqrt(after.variance(index));
  return std::max(std::abs(after.mean[index] - before.mean[index]), std::abs(to - from)) /
         std::max({from, to, 1e-6});
}

/// Returns the inputs that changed and all that are correlated with them, largest change first.
std::vector<std::size_t> to_rewrite(const Belief& before, const Belief& after) {
  std::vector<std::size_t> found;
  std::vector<bool> is_found(after.size());
  for (std::size_t index = 0; index < after.size(); ++index) {
    is_found[index] = movement(before, after, index) > 1e-3;
    if (is_found[index]) found.push_back(index);
  }
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (std::size_t index = 0; index < after.size(); ++index) {
      if (is_found[index] || before.covariance(found[next], index) == 0) continue;
      is_found[index] = true;
      found.push_back(index);
    }
  }
  std::ranges::stable_sort(found, std::greater(),
                           [&](std::size_t index) { return movement(before, after, index); });
  return found;
}

bool stays_gamma(const Input& input, const Lessons& lessons, std::size_t index) {
  if (!input.prior || !input.prior->events || lessons.assumed[index]) return false;
  for (std::size_t other = 0; other < lessons.belief.size(); ++other) {
    if (other != index && std::abs(lessons.belief.correlation(index, other)) > 0.1) return false;
  }
  return true;
}

struct Update {
  Amount value;
  PriorSpec prior;
};

Update update_of(const Input& input, const Belief& before, const Lessons& lessons,
                 std::size_t index) {
  const double mean = lessons.belief.mean[index];
  const double variance = lessons.belief.variance(index);
  // A stated value may differ from its range's median. That offset shrinks as the variance does.
  const double offset = input.coordinate_of(input.stated.value) - before.mean[index];
  const double kept = before.variance(index) > 0 && !lessons.assumed[index]
                          ? std::min(1.0, variance / before.variance(index))
                          : 0;
  Update update{rounded(input, mean + kept * offset), {}};
  update.prior.key = input.key;
  if (stays_gamma(input, lessons, index)) {
    const double events = input.power_of_rate * input.power_of_rate / variance;
    update.value = rounded(input, mean + input.power_of_rate / (2 * events));
    update.prior.events = std::clamp(std::round(100 * events) / 100, 1.0, 1e12);
  } else {
    update.prior.low = rounded(input, mean - range_end * std::sqrt(variance));
    update.prior.high = rounded(input, mean + range_end * std::sqrt(variance));
  }
  return update;
}

void add_shared_errors(Belief belief, std::map<std::size_t, Update>& updates) {
  for (std::size_t index = 0; index < belief.size(); ++index) {
    const auto update = updates.find(index);
    if (update == updates.end() || update->second.prior.events) belief.isolate(index, 0);
  }
  int causes = 0;
  for (Sparse& error : belief.errors()) {
    for (auto& [index, value] : error) {
      value = std::trunc(1e4 * value / std::sqrt(belief.variance(index))) / 1e4;
    }
    std::erase_if(error, [](const Entry& entry) { return !(std::abs(entry.value) >= 0.005); });
    if (error.size() < 2) continue;
    const std::string cause = fmt::format("past_{}", ++causes);
    for (const auto& [index, value] : error) updates.at(index).prior.shared[cause] = value;
  }
}

std::string sentence_on(const Input& input, const Lessons& lessons, std::size_t index,
                        Amount value) {
  const double mean = lessons.belief.mean[index];
  const double reach = range_end * std::sqrt(lessons.belief.variance(index));
  return fmt::format("{} was {}, and is now {} ({} to {}){}", input.key, text_of(input.stated),
                     text_of(value), text_of(rounded(input, mean - reach)),
                     text_of(rounded(input, mean + reach)),
                     lessons.assumed[index] ? ", from an assumed prior" : "");
}

}  // namespace

double distance_from_stated(const Inputs& inputs, const Belief& belief, std::size_t index) {
  const Input& input = inputs[index];
  const double variance = belief.variance(index);
  if (variance == 0) return 0;
  return std::abs(belief.mean[index] - input.coordinate_of(input.stated.value)) /
         std::sqrt(variance);
}

Scenario with_lessons(const Scenario& scenario, const Inputs& inputs, Lessons lessons) {
  const Belief before = stated_belief(inputs);
  std::map<std::size_t, Update> updates;
  std::vector<Override> settings;
  for (const std::size_t index : to_rewrite(before, lessons.belief)) {
    const Input& input = inputs[index];
    const Amount value =
        updates.emplace(index, update_of(input, before, lessons, index)).first->second.value;
    settings.push_back(
        {fmt::format("{}={}{}", input.key, value.value, value.is_time ? " h" : ""), "[today]"});
    if (movement(before, lessons.belief, index) > 0.2) {
      lessons.remarks.changes.push_back(sentence_on(input, lessons, index, value));
    }
  }
  add_shared_errors(lessons.belief, updates);

  Scenario learned = scenario;
  if (!settings.empty()) {
    learned.planning.priors.clear();
    learned = parse_scenario(to_stored_text(learned), settings);
    for (auto& [key, origin] : learned.origins) origin = scenario.problem(key, "", "").origin;
    learned.planning = scenario.planning;
  }
  std::vector<PriorSpec>& priors = learned.planning.priors;
  for (auto& [index, update] : updates) {
    const auto stated = std::ranges::find(priors, update.prior.key, &PriorSpec::key);
    (stated != priors.end() ? *stated : priors.emplace_back()) = std::move(update.prior);
  }
  lessons.remarks.past = learned.today.value().checksum_of_past();
  learned.today->learned = std::move(lessons.remarks);
  return learned;
}

}  // namespace faultline::learning
