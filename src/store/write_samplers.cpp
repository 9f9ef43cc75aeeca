#include "store/write_samplers.hpp"

#include <numeric>

namespace faultline {
namespace {

void write_sampler_table(hdf5::Group& file, const std::vector<PointSamplers>& points,
                         bool of_study) {
  std::vector<double> rounds;
  std::vector<double> numbers;
  std::vector<double> firsts;
  std::vector<double> ends;
  std::vector<double> versions;
  for (const PointSamplers& point : points) {
    for (const SamplerSpan& span : point.spans) {
      rounds.push_back(static_cast<double>(point.round));
      numbers.push_back(static_cast<double>(point.point));
      firsts.push_back(static_cast<double>(span.trajectories.first));
      ends.push_back(static_cast<double>(span.trajectories.end));
      versions.push_back(static_cast<double>(span.version));
    }
  }
  if (versions.empty()) return;
  hdf5::Group group = file.add_group("earlier_samplers");
  std::vector<double> rows(versions.size());
  std::iota(rows.begin(), rows.end(), 0.0);
  const hdf5::Dataset axis = group.add_axis({"span", "trajectories of one sampler"}, rows);
  const auto add = [&](const hdf5::Label& label, const std::vector<double>& values) {
    group.add(label, hdf5::Type::integer, {&axis}, values);
  };
  if (of_study) {
    add({"round", "the study's round, from 0"}, rounds);
    add({"point", "the point or draw in that round, from 0"}, numbers);
  }
  add({"first", "the first trajectory"}, firsts);
  add({"end", "one past the last trajectory"}, ends);
  add({"sampler_version", "the version that sampled them"}, versions);
}

}  // namespace

void write_earlier_samplers(hdf5::Group& file, const SamplerSpans& spans) {
  write_sampler_table(file, {{.spans = spans}}, /*of_study=*/false);
}

void write_earlier_samplers(hdf5::Group& file, const std::vector<PointSamplers>& points) {
  write_sampler_table(file, points, /*of_study=*/true);
}

}  // namespace faultline
