#include "faultline/stats/tally.hpp"

#include <algorithm>
#include <cmath>

namespace faultline {
namespace {

// A stored byte has these flags for the parts of a column. Release 0.3 has only the first.
constexpr unsigned has_histogram = 1;
constexpr unsigned has_denominators = 2;
constexpr unsigned has_pooled = 4;

unsigned parts_of(const Column& column) {
  return (column.histogram ? has_histogram : 0) | (column.denominators ? has_denominators : 0) |
         (column.pooled ? has_pooled : 0);
}

Column read_column(ByteReader& in) {
  Column column{.moments = Moments::read(in)};
  const unsigned parts = in.get<std::uint8_t>();
  if (parts == has_histogram) {
    column.histogram = Histogram::read(in);
  } else if (parts == has_denominators || parts == (has_denominators | has_pooled)) {
    column.denominators = Denominators::read(in);
    if ((parts & has_pooled) != 0) column.pooled = PooledHistogram::read(in);
  } else if (parts != 0) {
    throw std::runtime_error("its tally has an unknown kind of column");
  }
  return column;
}

bool counts_agree(const Column& column, std::uint64_t trajectories) {
  const std::uint64_t count = column.moments.count();
  return count <= trajectories && (!column.histogram || column.histogram->count() == count) &&
         (!column.denominators || column.denominators->moments().count() == count) &&
         (!column.pooled || column.pooled->squares().count() == count);
}

}  // namespace

void Column::add(std::span<const double> values, std::uint64_t first_trajectory) {
  if (denominators) throw std::logic_error("a ratio needs its denominators");
  constexpr std::size_t ahead = 8;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (histogram && i + ahead < values.size()) histogram->prefetch(values[i + ahead]);
    if (std::isnan(values[i])) continue;
    moments.add(values[i]);
    if (histogram) histogram->add(values[i], first_trajectory + i);
  }
}

void Tally::add_row(std::uint64_t trajectory, std::span<const double> row,
                    const RowDetails& details) {
  for (std::size_t column = 0; column < columns.size(); ++column) {
    add_to_column(column, row.subspan(column, 1), {&details, 1}, trajectory);
  }
  ++trajectories;
}

void Tally::add_to_column(std::size_t column, std::span<const double> values,
                          std::span<const RowDetails> details, std::uint64_t first_trajectory) {
  Column& own = columns[column];
  if (!own.denominators || details.size() != values.size()) {
    own.add(values, first_trajectory);
    return;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double numerator = values[i];
    const double denominator = details[i].denominator(column);
    if (std::isnan(numerator) || std::isnan(denominator)) continue;
    if (numerator == 0 && denominator == 0) continue;
    own.moments.add(numerator);
    own.denominators->add(numerator, denominator);
    if (own.pooled) {
      own.pooled->add(first_trajectory + i, details[i].totals(column), details[i].bins(column));
    }
  }
}

bool Tally::needs_details() const {
  return std::ranges::any_of(columns, [](const Column& each) { return bool(each.denominators); });
}

bool Tally::has_shape_of(const Tally& other) const {
  return counters.size() == other.counters.size() &&
         std::ranges::equal(columns, other.columns, {}, parts_of, parts_of);
}

void Tally::merge(const Tally& other) {
  if (!has_shape_of(other)) throw std::runtime_error("two tallies hold different measures");
  trajectories += other.trajectories;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    Column& own = columns[i];
    const Column& more = other.columns[i];
    own.moments.merge(more.moments);
    if (own.histogram) own.histogram->merge(more.histogram.value());
    if (own.denominators) own.denominators->merge(more.denominators.value());
    if (own.pooled) own.pooled->merge(more.pooled.value());
  }
  for (std::size_t i = 0; i < counters.size(); ++i) counters[i] += other.counters[i];
}

std::string Tally::to_bytes() const {
  ByteWriter out;
  out.put(trajectories);
  out.put_all<std::int64_t>(counters);
  out.put<std::uint64_t>(columns.size());
  for (const Column& column : columns) {
    column.moments.write(out);
    out.put(static_cast<std::uint8_t>(parts_of(column)));
    if (column.histogram) column.histogram->write(out);
    if (column.denominators) column.denominators->write(out);
    if (column.pooled) column.pooled->write(out);
  }
  return out.take();
}

Tally Tally::from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  Tally tally;
  tally.trajectories = in.get<std::uint64_t>();
  tally.counters = in.get_all<std::int64_t>();
  for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
    if (!counts_agree(tally.columns.emplace_back(read_column(in)), tally.trajectories)) {
      throw std::runtime_error("its tally does not add up");
    }
  }
  return tally;
}

}  // namespace faultline
