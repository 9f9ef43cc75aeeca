#include "planning/design.hpp"

#include <algorithm>

#include "faultline/core/arithmetic.hpp"
#include "faultline/scenario/load.hpp"
#include "faultline/stats/histogram.hpp"
#include "planning/paid_past.hpp"

namespace faultline::planning {

namespace {

std::uint64_t task_size(const Design& design, std::uint64_t trajectories) {
  // There are enough tasks for many cores, and each is long enough to pay for its tally.
  const std::uint64_t size = std::clamp<std::uint64_t>(trajectories * design.points.size() / 1024,
                                                       design.shortest_task, 4096);
  return design.batches == 0 ? size
                             : std::clamp<std::uint64_t>(trajectories / design.batches, 1, size);
}

}  // namespace

bool Design::keeps_tallies(std::uint64_t each) const {
  // A point usually has two histograms of 32 bytes a bin, so this allows about 260 MB.
  constexpr std::uint64_t most_bins = 4'000'000;
  constexpr std::uint64_t for_the_rest = 100;  // the other sums take as much room as so many bins
  constexpr std::uint64_t for_pooled_values = 6000;
  const std::uint64_t bins = std::min<std::uint64_t>(each, Histogram::most_bins);
  return extends &&
         points.size() * (bins + for_the_rest + pooled_measures * for_pooled_values) <= most_bins;
}

void Design::write(ByteWriter& out) const {
  put_texts(out, bases);
  out.put<std::uint64_t>(points.size());
  for (const Point& point : points) {
    put_texts(out, point.settings);
    out.put(point.base);
  }
  out.put(trajectories);
  out.put(first);
  put_texts(out, measures);
  for (const std::uint64_t number : {batches, pooled_measures, shortest_task}) out.put(number);
  out.put(confidence);
  for (const bool flag : {by_mode, percentiles, of_draws, extends, precision.has_value()})
    out.put(flag);
  if (!precision) return;
  out.put_text(precision->measure);
  out.put(half_width_of(*precision));
  out.put(std::holds_alternative<Duration>(precision->half_width));
}

Design Design::read(ByteReader& in) {
  Design design{.bases = get_texts(in)};
  design.points.resize(in.get<std::uint64_t>());
  for (Point& point : design.points) {
    point = {.settings = get_texts(in), .base = in.get<std::uint64_t>()};
  }
  design.trajectories = in.get<std::uint64_t>();
  design.first = in.get<std::uint64_t>();
  design.measures = get_texts(in);
  for (std::uint64_t* number : {&design.batches, &design.pooled_measures, &design.shortest_task}) {
    *number = in.get<std::uint64_t>();
  }
  design.confidence = in.get<double>();
  for (bool* flag : {&design.by_mode, &design.percentiles, &design.of_draws, &design.extends})
    *flag = in.get<bool>();
  if (!in.get<bool>()) return design;
  design.precision = {.measure = std::string(in.get_text()), .half_width = in.get<double>()};
  if (in.get<bool>()) design.precision->half_width = Duration(half_width_of(*design.precision));
  return design;
}

Tasks::Tasks(const Design& design, Range pass)
    : design_(design),
      pass_(pass),
      size_(task_size(design, pass.size())),
      per_point_(divide_up(pass.size(), size_)) {}

Range Tasks::trajectories_of(std::uint64_t task) const {
  // Draws share no trajectories, so each pass gives each of them a block of new ones.
  const std::uint64_t first =
      design_.of_draws ? design_.points.size() * pass_.first + point_of(task) * pass_.size()
                       : design_.first + pass_.first;
  const std::uint64_t offset = task % per_point_ * size_;
  return {first + offset, first + std::min(offset + size_, pass_.size())};
}

double half_width_of(const PrecisionSpec& precision) {
  const auto* time = std::get_if<Duration>(&precision.half_width);
  return time != nullptr ? time->count() : std::get<double>(precision.half_width);
}

Scenario scenario_of(const std::string& toml, const std::vector<std::string>& settings) {
  std::vector<Override> overrides(settings.size());
  std::transform(settings.begin(), settings.end(), overrides.begin(),
                 [](const std::string& setting) { return Override{setting}; });
  Scenario scenario = parse_scenario(toml, overrides);
  drop_repeated_bill(scenario);
  return scenario;
}

Scenario sampled_plainly(Scenario scenario) {
  scenario.run.rare.reset();
  return scenario;
}

void put_texts(ByteWriter& out, const std::vector<std::string>& texts) {
  out.put<std::uint64_t>(texts.size());
  for (const std::string& text : texts) out.put_text(text);
}

std::vector<std::string> get_texts(ByteReader& in) {
  std::vector<std::string> texts;
  for (auto left = in.get<std::uint64_t>(); left > 0; --left) texts.emplace_back(in.get_text());
  return texts;
}

}  // namespace faultline::planning
