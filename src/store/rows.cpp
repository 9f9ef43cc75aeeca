#include "faultline/store/rows.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "faultline/core/parse_number.hpp"
#include "faultline/store/result_file.hpp"

namespace faultline {

std::string row_file_ending(std::size_t columns) { return std::to_string(columns) + ".rows"; }

std::size_t RowPiece::columns() const {
  const std::string dot_and_count = file.stem().extension().string();
  if (dot_and_count.empty()) return usual_sample_columns;
  return parse_number<std::uint8_t>(dot_and_count.substr(1)).value_or(usual_sample_columns);
}

RowReader open_piece(const RowPiece& piece, const std::vector<std::string>& columns) {
  const auto file = std::make_shared<File>(File::open(piece.file));
  if (piece.in_result) {
    return [file, opened = file->stamp(), read = read_rows(piece.file, columns)](
               Range range, std::span<double> rows) {
      read(range, rows);
      if (file->stamp() != opened)
        throw std::runtime_error(file->path().string() + " was overwritten during the run");
    };
  }
  return [file, first = piece.range.first, stored = piece.columns(), width = columns.size()](
             Range range, std::span<double> rows) {
    const std::uint64_t offset = (range.first - first) * stored * sizeof(double);
    if (stored == width) return file->read_at(offset, std::as_writable_bytes(rows));
    std::ranges::fill(rows, undefined);
    std::vector<double> values(range.size() * stored);
    file->read_at(offset, std::as_writable_bytes(std::span(values)));
    for (std::size_t row = 0; row < range.size(); ++row) {
      std::copy_n(&values[row * stored], std::min(stored, width), &rows[row * width]);
    }
  };
}

RowReader join_pieces(std::vector<RowPiece> pieces, std::vector<std::string> columns) {
  return [pieces = std::move(pieces), columns = std::move(columns), open = std::size_t{0},
          reader = RowReader()](Range range, std::span<double> rows) mutable {
    while (!range.empty()) {
      const auto piece =
          std::partition_point(pieces.begin(), pieces.end(),
                               [&](const RowPiece& each) { return each.range.end <= range.first; });
      if (piece == pieces.end() || piece->range.first > range.first) {
        throw std::runtime_error("some sample rows are missing");
      }
      const auto index = static_cast<std::size_t>(piece - pieces.begin());
      if (!reader || index != open)
        reader = piece->reader ? piece->reader : open_piece(*piece, columns);
      open = index;
      const Range part{range.first, std::min(range.end, piece->range.end)};
      reader(part, rows.first(part.size() * columns.size()));
      rows = rows.subspan(part.size() * columns.size());
      range.first = part.end;
    }
  };
}

void RowWriter::write(Range range, std::span<const double> rows) {
  attempt([&] { file_.write_at((range.first - first_) * row_bytes_, std::as_bytes(rows)); });
}

void RowWriter::sync() {
  attempt([&] { file_.sync(); });
}

void RowWriter::attempt(const std::function<void()>& step) {
  if (std::exchange(failed_, true)) throw std::runtime_error("the samples are not on disk");
  step();
  failed_ = false;
}

}  // namespace faultline
