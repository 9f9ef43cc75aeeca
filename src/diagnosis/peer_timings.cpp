#include "diagnosis/peer_timings.hpp"

#include <algorithm>
#include <tuple>

#include "diagnosis/grouped.hpp"

namespace faultline::diagnosis {
namespace {

std::size_t phase_of(std::span<const Step> steps) {
  constexpr double shortest = 0x1p-12;
  double sum = 0;
  for (const Step& step : steps) sum += step.computing;
  const double length = sum / static_cast<double>(steps.size()) / shortest;
  return length > 1 ? std::min<std::size_t>(static_cast<unsigned>(std::ilogb(length)),
                                            PeerTimings::phases - 1)
                    : 0;
}

/// A stage at the end of a pipeline has one call less in each step than its neighbour. Where they
/// differ by more, the pipeline turns, and the step counts as having no records.
std::uint32_t turn_records(std::span<const Step> pair) {
  const std::uint32_t one = pair.front().records;
  const std::uint32_t other = pair.back().records;
  return std::max(one, other) <= std::min(one, other) + 1 ? std::min(one, other) : 0;
}

}  // namespace

PeerTimings::PeerTimings(const Activity::Group& group, const Rules& rules)
    : group_(&group), rules_(rules), sums_(group.participants.size()), latecomers_(sums_.size()) {
  std::vector<float> inside_before(sums_.size());
  std::vector<Sample> samples;
  const auto take = [&](std::span<const Step> steps) {
    samples.clear();
    const std::size_t phase = phase_of(steps);
    for (const Step& step : steps) {
      float& before = inside_before[step.participant];
      const std::uint32_t records = rules.staggered ? turn_records(steps) : step.records;
      samples.push_back({rules.stages.empty() ? 0 : rules.stages[step.participant], records,
                         step.computing + rules.overlaps[phase] * before, before,
                         step.participant});
      before = step.background ? 0 : step.inside;
    }
    std::sort(samples.begin(), samples.end(), [](const Sample& a, const Sample& b) {
      return std::tie(a.stage, a.records, a.computing) < std::tie(b.stage, b.records, b.computing);
    });
    const auto earlier = static_cast<std::size_t>(steps.data() - group.steps.data());
    for_each_run(
        std::span(samples), [](const Sample& sample) { return sample.stage; },
        [&](std::span<Sample> stage) {
          compare(stage, earlier * Series::most / group.steps.size(), phase);
        });
    note_last(steps);
  };
  for_each_run(
      std::span(group.steps), [](const Step& step) { return step.sequence; }, take);
}

void PeerTimings::Moments::add(const Moments& more) {
  *this = {count + more.count, x + more.x, y + more.y, xx + more.xx, xy + more.xy, yy + more.yy};
}

PeerTimings::Moments PeerTimings::Moments::centred() const {
  if (count == 0) return {};
  return {count - 1, 0, 0, xx - x * x / count, xy - x * y / count, yy - y * y / count};
}

Series PeerTimings::series(std::size_t participant) const {
  Series series;
  for (const Sum& sum : sums_[participant]) {
    if (sum.own > 0 && sum.others > 0) series.add(std::log(sum.own / sum.others));
  }
  return series;
}

Latecomer PeerTimings::latecomer() const {
  const auto most = std::max_element(latecomers_.begin(), latecomers_.end(),
                                     [](auto& a, auto& b) { return a.seconds < b.seconds; });
  const RankId rank =
      group_->participants[static_cast<std::size_t>(most - latecomers_.begin())].rank;
  return {rank, most->times_last, collectives_, most->seconds};
}

PeerTimings::Overlaps PeerTimings::overlaps(const std::vector<bool>& slow) const {
  constexpr double standard_errors = 6;
  constexpr double least = 0.25;
  Overlaps found{};
  for (std::size_t phase = 0; phase < phases; ++phase) {
    std::array<Moments, stretches> within{};
    for (std::size_t participant = 0; participant < moments_[phase].size(); ++participant) {
      for (std::size_t i = 0; i < stretches; ++i) {
        if (slow.size() == 2 || !slow[participant])
          within[i].add(moments_[phase][participant][i].centred());
      }
    }
    // The onset of a slowdown looks like overlap, so the stretch that varies most is left out.
    *std::max_element(within.begin(), within.end(),
                      [](auto& a, auto& b) { return a.xx < b.xx; }) = {};
    Moments pooled;
    for (const Moments& each : within) pooled.add(each);
    if (pooled.count < 4 * Series::fewest || !(pooled.xx > 1e-12)) continue;
    const double slope = -pooled.xy / pooled.xx;
    const double variance = (pooled.yy / pooled.xx - slope * slope) / pooled.count;
    if (slope > least && slope * slope > standard_errors * standard_errors * variance) {
      found[phase] = static_cast<float>(std::min(slope, 1.0));
    }
  }
  return found;
}

/// Compares only members with equally many records since their last step: a lost record would look
/// like computing, and a rank with other collectives has other work.
void PeerTimings::compare(std::span<const Sample> stage, std::size_t part, std::size_t phase) {
  std::span<const Sample> alike;
  for_each_run(
      stage, [](const Sample& sample) { return sample.records; },
      [&](std::span<const Sample> run) { alike = run.size() >= alike.size() ? run : alike; });
  if (alike.size() < 2 || alike.front().records == 0) return;
  if (rules_.staggered && alike[alike.size() / 2].computing > 6 * alike.front().computing) return;
  // A few members can each have lost a record by chance. Then another has somewhat more.
  const Sample* above = alike.data() + alike.size();
  if (rules_.lossy && alike.size() < 8 && above != stage.data() + stage.size() &&
      2 * above->records < 3 * alike.front().records) {
    return;
  }
  for (std::size_t i = 0; i < alike.size(); ++i) {
    const auto other = [&](std::size_t k) { return alike[k < i ? k : k + 1].computing; };
    const double others = (other((alike.size() - 2) / 2) + other((alike.size() - 1) / 2)) / 2;
    const double own = alike[i].computing;
    Sum& sum = sums_[alike[i].participant][part];
    sum.own += std::abs(own - others) < rules_.timing_error ? others : own;
    sum.others += others;
  }
  regress(alike, part, phase);
}

/// Both variables are measured from the median member, which a straggler hardly moves.
void PeerTimings::regress(std::span<const Sample> alike, std::size_t part, std::size_t phase) {
  moments_[phase].resize(sums_.size());
  insides_.clear();
  for (const Sample& sample : alike) insides_.push_back(sample.inside_before);
  const double lower = median_of(insides_);
  const auto upper_half = insides_.begin() + std::ssize(insides_) / 2;
  const double usual_inside = (lower + *std::min_element(upper_half, insides_.end())) / 2;
  const double usual_computing =
      (alike[(alike.size() - 1) / 2].computing + alike[alike.size() / 2].computing) / 2;
  for (const Sample& sample : alike) {
    const double x = sample.inside_before - usual_inside;
    const double y = sample.computing - usual_computing;
    // One hiccup would outweigh all the rest.
    if (2 * std::max(std::abs(x), std::abs(y)) > usual_computing + usual_inside) continue;
    moments_[phase][sample.participant][part * stretches / Series::most].add(
        {1, x, y, x * x, x * y, y * y});
  }
}

/// All leave together, so the last to come is the one that spent least time inside.
void PeerTimings::note_last(std::span<const Step> steps) {
  const Step* last = steps.data();
  double inside = 0;
  for (const Step& step : steps) {
    inside += step.inside;
    if (step.inside < last->inside) last = &step;
  }
  if (steps.size() < 2) return;
  const auto others = static_cast<double>(steps.size() - 1);
  ++collectives_;
  ++latecomers_[last->participant].times_last;
  latecomers_[last->participant].seconds += (inside - last->inside) / others - last->inside;
}

}  // namespace faultline::diagnosis
