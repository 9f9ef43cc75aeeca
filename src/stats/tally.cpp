#include "faultline/stats/tally.hpp"

#include <algorithm>
#include <cmath>

namespace faultline {

void Column::add(std::span<const double> values, std::uint64_t first_trajectory) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) continue;
    moments.add(values[i]);
    if (histogram) histogram->add(values[i], first_trajectory + i);
  }
}

void Tally::merge(const Tally& other) {
  const auto alike = [](const Column& a, const Column& b) {
    return a.histogram.has_value() == b.histogram.has_value();
  };
  if (counters.size() != other.counters.size() ||
      !std::equal(columns.begin(), columns.end(), other.columns.begin(), other.columns.end(),
                  alike)) {
    throw std::runtime_error("two tallies hold different measures");
  }
  trajectories += other.trajectories;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].moments.merge(other.columns[i].moments);
    if (columns[i].histogram) columns[i].histogram->merge(*other.columns[i].histogram);
  }
  for (std::size_t i = 0; i < counters.size(); ++i) counters[i] += other.counters[i];
}

Tally Tally::emptied() const {
  Tally empty{0, std::vector<Column>(columns.size()), std::vector<std::int64_t>(counters.size())};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].histogram) empty.columns[i].histogram.emplace();
  }
  return empty;
}

std::string Tally::to_bytes() const {
  ByteWriter out;
  out.put(trajectories);
  out.put_all<std::int64_t>(counters);
  out.put<std::uint64_t>(columns.size());
  for (const Column& column : columns) {
    column.moments.write(out);
    out.put<std::uint8_t>(column.histogram ? 1 : 0);
    if (column.histogram) column.histogram->write(out);
  }
  return out.take();
}

Tally Tally::from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  Tally tally;
  tally.trajectories = in.get<std::uint64_t>();
  tally.counters = in.get_all<std::int64_t>();
  for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
    Column& column = tally.columns.emplace_back();
    column.moments = Moments::read(in);
    if (in.get<std::uint8_t>() != 0) column.histogram = Histogram::read(in);
    const std::uint64_t values = column.moments.count();
    if (values > tally.trajectories || (column.histogram && column.histogram->count() != values)) {
      throw std::runtime_error("its tally does not add up");
    }
  }
  return tally;
}

}  // namespace faultline
