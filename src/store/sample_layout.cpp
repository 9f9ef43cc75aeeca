#include "faultline/store/sample_layout.hpp"

#include <algorithm>

namespace faultline {
namespace {

/// Writes `value_of(row)` for each row, from the dataset's row `first` on.
template <class Stored, class ValueOf>
void write_values(File& file, std::uint64_t offset, std::uint64_t first, std::size_t rows,
                  ValueOf value_of) {
  std::vector<Stored> values(rows);
  for (std::size_t row = 0; row < rows; ++row) values[row] = static_cast<Stored>(value_of(row));
  file.write_at(offset + first * sizeof(Stored), std::as_bytes(std::span(values)));
}

}  // namespace

void SampleLayout::fill(const std::filesystem::path& result, File::Writers writers, Range part,
                        const RowReader& read_rows) const {
  if (part.empty()) return;
  // With many writers each write waits for the disk, so it has to be large.
  const std::uint64_t rows_at_once = writers == File::Writers::many ? 1 << 17 : 1 << 14;
  const std::size_t columns = datasets.size() - 1;
  File file = File::open_to_write(result, writers);
  std::vector<double> rows;
  for (std::uint64_t first = part.first; first < part.end; first += rows_at_once) {
    const std::size_t count = std::min(rows_at_once, part.end - first);
    rows.resize(count * columns);
    read_rows({first, first + count}, rows);
    const auto write = [&](const Dataset& dataset, auto value_of) {
      const std::uint64_t at = first - trajectories.first;
      switch (dataset.number) {
        case Number::int8:
          return write_values<std::int8_t>(file, dataset.offset, at, count, value_of);
        case Number::int64:
          return write_values<std::int64_t>(file, dataset.offset, at, count, value_of);
        case Number::float64:
          return write_values<double>(file, dataset.offset, at, count, value_of);
      }
    };
    write(datasets.front(), [&](std::size_t row) { return first + row; });
    for (std::size_t column = 0; column < columns; ++column) {
      write(datasets[column + 1], [&](std::size_t row) { return rows[row * columns + column]; });
    }
  }
  file.finish();
}

void SampleLayout::write(ByteWriter& out) const {
  out.put(trajectories);
  out.put_all<Dataset>(datasets);
}

SampleLayout SampleLayout::read(ByteReader& in) {
  return {.trajectories = in.get<Range>(), .datasets = in.get_all<Dataset>()};
}

}  // namespace faultline
