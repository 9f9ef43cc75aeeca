#include "planning/stage.hpp"

#include <algorithm>

#include "faultline/scenario/load.hpp"

namespace faultline::planning {

std::uint64_t Stage::task_size() const {
  // Enough tasks for many cores, each long enough to pay for its message.
  const std::uint64_t size =
      std::clamp<std::uint64_t>(trajectories * points.size() / 1024, 32, 4096);
  return batches == 0 ? size : std::clamp<std::uint64_t>(trajectories / batches, 1, size);
}

std::string Stage::to_bytes() const {
  ByteWriter out;
  put_texts(out, bases);
  out.put<std::uint64_t>(points.size());
  for (const Point& point : points) {
    put_texts(out, point.settings);
    out.put(point.base);
    out.put(point.first);
    out.put(point.draw.has_value());
    out.put(point.draw.value_or(0));
  }
  out.put(trajectories);
  put_texts(out, measures);
  out.put(batches);
  out.put(by_mode);
  out.put(pooled);
  return out.take();
}

Stage Stage::from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  std::vector<std::string> texts = get_texts(in);
  std::vector<Point> all(in.get<std::uint64_t>());
  for (Point& point : all) {
    point = {get_texts(in), in.get<std::uint64_t>(), in.get<std::uint64_t>()};
    const bool has_draw = in.get<bool>();
    if (const auto draw = in.get<std::uint64_t>(); has_draw) point.draw = draw;
  }
  return {std::move(texts),        std::move(all), in.get<std::uint64_t>(), get_texts(in),
          in.get<std::uint64_t>(), in.get<bool>(), in.get<bool>()};
}

Scenario scenario_of(const std::string& toml, const std::vector<std::string>& settings) {
  std::vector<Override> overrides(settings.size());
  std::transform(settings.begin(), settings.end(), overrides.begin(),
                 [](const std::string& setting) { return Override{setting}; });
  return parse_scenario(toml, overrides);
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
