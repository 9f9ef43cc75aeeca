#include "faultline/store/rows.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "faultline/store/result_file.hpp"

namespace faultline {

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
  return [file, first = piece.range.first, row_bytes = columns.size() * sizeof(double)](
             Range range, std::span<double> rows) {
    file->read_at((range.first - first) * row_bytes, std::as_writable_bytes(rows));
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
