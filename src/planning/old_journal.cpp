#include "planning/old_journal.hpp"

#include <algorithm>
#include <cstdlib>

#include "planning/variants.hpp"

namespace faultline::planning {
namespace {

OldJournal::Part read_part(std::string_view bytes) {
  ByteReader in(bytes);
  return {.reading = Reading::read(in), .tally = Tally::from_bytes(in.get_text())};
}

/// Empty if the part holds other measures than the point has now.
std::string tally_from(OldJournal::Part part, const Design& design, std::uint64_t point) {
  if (!part.reading.valid()) return PointTally{.reason = part.reading.reason}.to_bytes();
  const PointMeasures measures = PointMeasures::at(design, point);
  part.tally.counters = measures.empty().counters;  // it had none, and no study reports them
  return measures.fits(part.tally) ? PointTally{.tally = part.tally}.to_bytes() : "";
}

}  // namespace

OldJournal OldJournal::read(ByteReader& in) {
  OldJournal journal{.tasks = in.get<std::uint64_t>()};
  for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
    journal.readings.push_back(Reading::read(in));
  }
  journal.point = read_part(in.get_text());
  journal.pool = read_part(in.get_text());
  return journal;
}

DesignState OldJournal::take(const Tasks& layout) {
  const Design& design = layout.design();
  Pass pass{.trajectories = layout.pass(), .tasks = {0, std::min(tasks, layout.all().end)}};
  tasks -= pass.tasks.end;
  const auto next_reading = [&] {
    if (readings.empty()) throw std::runtime_error("its journal lacks a point");
    Reading reading = std::move(readings.front());
    readings.pop_front();
    return reading;
  };

  std::map<std::uint64_t, Variants> variants;  // by base
  const std::uint64_t open = layout.point_of(pass.tasks.end);
  for (std::uint64_t i = 0; i < open; ++i) {
    Reading& reading = pass.finished[i].reading = next_reading();
    if (!reading.valid() || design.of_draws) continue;
    const Point& at = design.points[i];
    Variants& own = variants.try_emplace(at.base, design.bases[at.base]).first->second;
    reading.no_steady_state = why_no_steady_state(own.with(at.settings));
  }
  if (pass.tasks == layout.all()) {
    DesignState state{.trajectories = layout.pass().end};
    for (auto& [i, finished] : pass.finished) state.points.push_back(std::move(finished));
    if (design.of_draws) state.points.push_back({.reading = next_reading()});
    return state;
  }

  // What no longer fits is sampled again.
  if (pool.tally.trajectories > 0) {
    pass.pool = tally_from(pool, design, 0);
    if (pass.pool.empty()) return {};
  }
  if (pass.tasks.end > layout.of_point(open).first) {
    OpenPoint part;
    part.tally = tally_from(point, design, open);
    for (const Figure& figure : point.reading.figures) part.batches.push_back(figure.batches);
    if (part.tally.empty()) {
      pass.tasks.end = layout.of_point(open).first;
    } else {
      pass.open.emplace(open, std::move(part));
    }
  }
  return {.pass = std::move(pass)};
}

std::uint64_t take_trajectories(std::string& question, std::size_t bases) {
  std::uint64_t trajectories = 0;
  for (std::size_t i = 0; i < bases; ++i) {
    const std::size_t line = question.rfind('\n');
    if (line == std::string::npos) throw std::runtime_error("its question is incomplete");
    trajectories = std::strtoull(question.c_str() + line + 1, nullptr, 10);
    question.erase(line);
  }
  return trajectories;
}

}  // namespace faultline::planning
