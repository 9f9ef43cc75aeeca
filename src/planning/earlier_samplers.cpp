#include "planning/earlier_samplers.hpp"

#include <algorithm>

#include "faultline/core/limits.hpp"

namespace faultline::planning {
namespace {

/// The point's trajectories that the pass has sampled so far, counted from the point's first.
Range sampled_in_pass(const Tasks& layout, Range done, std::uint64_t point) {
  const Range own = layout.of_point(point);
  const auto count_at = [&](std::uint64_t task) {
    return layout.pass().first + layout.trajectories_before(std::clamp(task, own.first, own.end)) -
           layout.trajectories_before(own.first);
  };
  return {count_at(done.first), count_at(done.end)};
}

}  // namespace

void EarlierSamplers::add(std::uint64_t round, const Design& design, const DesignState& state,
                          int sampler) {
  const Pass& pass = state.pass;
  std::vector<SamplerSpans>& points = rounds_[round];
  points.resize(design.points.size());
  // A pass that begins again replaces the finished ones.
  const std::uint64_t kept = pass.tasks.empty() ? state.trajectories : pass.trajectories.first;
  for (std::uint64_t point = 0; point < points.size(); ++point) {
    add_span(points[point], {{0, kept}, sampler});
    if (pass.tasks.empty()) continue;
    add_span(points[point],
             {sampled_in_pass(Tasks(design, pass.trajectories), pass.tasks, point), sampler});
  }
}

void EarlierSamplers::add(const EarlierSamplers& other) {
  for (const auto& [round, more] : other.rounds_) {
    std::vector<SamplerSpans>& points = rounds_[round];
    points.resize(std::max(points.size(), more.size()));
    for (std::size_t point = 0; point < more.size(); ++point) {
      for (const SamplerSpan& span : more[point]) add_span(points[point], span);
    }
  }
}

bool EarlierSamplers::breaks_pairs(std::uint64_t round) const {
  const auto found = rounds_.find(round);
  return found != rounds_.end() &&
         std::ranges::adjacent_find(found->second, std::not_equal_to{}) != found->second.end();
}

std::vector<PointSamplers> EarlierSamplers::table() const {
  std::vector<PointSamplers> rows;
  for (const auto& [round, points] : rounds_) {
    for (std::uint64_t point = 0; point < points.size(); ++point) {
      rows.push_back({.round = round, .point = point, .spans = points[point]});
    }
  }
  return rows;
}

void EarlierSamplers::write(ByteWriter& out) const {
  out.put<std::uint64_t>(rounds_.size());
  for (const auto& [round, points] : rounds_) {
    out.put(round);
    out.put<std::uint64_t>(points.size());
    for (const SamplerSpans& spans : points) out.put_all<SamplerSpan>(spans);
  }
}

EarlierSamplers EarlierSamplers::read(ByteReader& in, int sampler) {
  EarlierSamplers samplers;
  for (auto rounds = in.get<std::uint64_t>(); rounds > 0; --rounds) {
    std::vector<SamplerSpans>& points = samplers.rounds_[in.get<std::uint64_t>()];
    for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
      if (!are_earlier_spans(points.emplace_back(in.get_all<SamplerSpan>()),
                             {0, static_cast<std::uint64_t>(limits::trajectories)}, sampler)) {
        throw std::runtime_error("its sampler versions do not add up");
      }
    }
  }
  return samplers;
}

}  // namespace faultline::planning
