#include "engine/jobs/arrivals.hpp"

#include <algorithm>
#include <cmath>

namespace faultline {
namespace {

const Distribution exponential_of_mean_1 = Exponential{1};

double exposure_at(const RateProfile& profile, double time) {
  const double periods = std::floor(time / profile.period);
  const auto parts = static_cast<double>(profile.exposure.size() - 1);
  const double place = (time / profile.period - periods) * parts;
  const auto part = static_cast<std::size_t>(std::min(place, parts - 1));
  return periods * profile.period + std::lerp(profile.exposure[part], profile.exposure[part + 1],
                                              place - static_cast<double>(part));
}

double time_at(const RateProfile& profile, double exposure) {
  const std::vector<double>& edges = profile.exposure;
  const double periods = std::floor(exposure / profile.period);
  const double rest =
      std::clamp(exposure - periods * profile.period, 0.0, profile.period * (1 - 1e-15));
  const auto end = std::ranges::upper_bound(edges, rest);
  const double place =
      static_cast<double>(end - edges.begin() - 1) + (rest - end[-1]) / (end[0] - end[-1]);
  return (periods + place / static_cast<double>(edges.size() - 1)) * profile.period;
}

}  // namespace

Arrivals::Source::Source(const JobGroup& of)
    : group(&of),
      sizes_purpose("sizes of jobs." + of.name),
      gaps(exponential_of_mean_1, Purpose("arrivals of jobs." + of.name)),
      works(of.work) {}

Arrivals::Arrivals(const SharedModel& model) {
  if (model.has_main_job()) sources_.emplace_back(model.groups.back());
  for (const JobGroup& group : model.job_groups()) sources_.emplace_back(group);
}

void Arrivals::restart(TrajectoryKey key, double start, double monday) {
  key_ = key;
  monday_ = monday;
  order_.clear();
  for (Source& source : sources_) {
    order_.push_back({begin(source, start), static_cast<std::uint32_t>(order_.size())});
  }
  if (sources_.empty()) order_.push_back({never, 0});
  std::ranges::make_heap(order_, is_later);
}

double Arrivals::begin(Source& source, double start) {
  static constexpr Purpose warm_up("jobs before time 0");
  const JobGroup& group = *source.group;
  if (group.arrival == JobGroup::Arrival::stream) {
    return begin_stream(
        source, start < 0 ? TrajectoryKey{mix(key_.seed ^ warm_up.hash()), key_.index} : key_,
        start);
  }
  source.works.restart(key_);
  source.sizes = Stream(key_, source.sizes_purpose);
  source.number = 0;
  source.row = 0;
  source.origin = 0;
  if (group.arrival == JobGroup::Arrival::at_once) return group.submit;
  if (group.arrival == JobGroup::Arrival::folded_trace) {
    source.origin = -open_uniform(source.sizes.next()) * group.period;
    source.origin += std::floor((start - source.origin) / group.period) * group.period;
    const auto first =
        std::ranges::partition_point(group.trace->rows, [&](const JobTrace::Row& row) {
          return source.origin + row.submit * group.time_scale < start;
        });
    source.row = static_cast<std::size_t>(first - group.trace->rows.begin());
  }
  const double time = time_of_row(source);
  source.number = time < 0 ? -1 : 0;
  return time;
}

double Arrivals::begin_stream(Source& source, TrajectoryKey key, double start) {
  const std::optional<RateProfile>& profile = source.group->profile;
  source.gaps.restart(key);
  source.works.restart(key);
  source.sizes = Stream(key, source.sizes_purpose);
  source.exposure = profile ? exposure_at(*profile, start - monday_) : start;
  source.number = start < 0 ? -1 : 0;
  return std::max(start, advance_stream(source));
}

double Arrivals::advance_stream(Source& source) {
  const JobGroup& group = *source.group;
  source.exposure += group.mean_gap * source.gaps.next();
  const double time =
      group.profile ? monday_ + time_at(*group.profile, source.exposure) : source.exposure;
  return source.number < 0 && time >= 0 ? begin_stream(source, key_, 0) : time;
}

double Arrivals::time_of_row(Source& source) {
  const JobGroup& group = *source.group;
  if (source.row == group.trace->rows.size()) {
    if (group.arrival == JobGroup::Arrival::trace) return never;
    source.row = 0;
    source.origin += group.period;
  }
  return source.origin + group.trace->rows[source.row].submit * group.time_scale;
}

double Arrivals::advance(Source& source) {
  const JobGroup& group = *source.group;
  source.number += source.number < 0 ? -1 : 1;
  if (group.arrival == JobGroup::Arrival::stream) return advance_stream(source);
  if (group.arrival == JobGroup::Arrival::at_once) {
    return static_cast<std::uint64_t>(source.number) < group.count ? group.submit : never;
  }
  ++source.row;
  const double time = time_of_row(source);
  if (source.number < 0 && time >= 0) source.number = 0;
  return time;
}

Arrival Arrivals::pop() {
  Source& source = sources_[order_.front().source];
  const JobGroup& group = *source.group;
  Arrival arrival{.number = source.number};
  if (group.trace) {
    arrival.kind = (*group.kind_of_row)[source.row];
    arrival.work = group.trace->rows[source.row].work;
    arrival.stated_limit = group.trace->rows[source.row].limit;
  } else {
    arrival.kind = group.kinds[group.kind_by_weight.pick(source.sizes.next())];
    arrival.work = source.works.next();
  }
  std::ranges::pop_heap(order_, is_later);
  order_.back().time = advance(source);
  std::ranges::push_heap(order_, is_later);
  return arrival;
}

}  // namespace faultline
