#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "faultline/core/range.hpp"
#include "faultline/store/file.hpp"

namespace faultline {

/// Fills a buffer, row by row, with the sample columns of a range of trajectories.
using RowReader = std::function<void(Range, std::span<double>)>;

/// The samples of every job have so many columns. An earlier release may have stored none of those
/// that follow, which then read as NaN.
inline constexpr std::size_t usual_sample_columns = 13;

/// The ending of the name of a plain file of rows, which says how many columns it has.
std::string row_file_ending(std::size_t columns);

/// The rows of a range of trajectories, in a result file or in a plain file of doubles.
struct RowPiece {
  Range range;
  std::filesystem::path file;
  bool in_result = false;
  RowReader reader{};  // if the file is held open, and so may be moved or removed meanwhile

  /// Those of a plain file.
  [[nodiscard]] std::size_t columns() const;
};

/// Reading fails if a result was overwritten after it was opened.
RowReader open_piece(const RowPiece& piece, const std::vector<std::string>& columns);

/// Reads across `pieces`, which are in order and leave no gap. Of those that are not held
/// open, it opens one at a time.
RowReader join_pieces(std::vector<RowPiece> pieces, std::vector<std::string> columns);

/// Writes into a plain file of rows, which begins with that of trajectory `first`.
class RowWriter {
 public:
  RowWriter(File file, std::uint64_t first, std::size_t columns)
      : file_(std::move(file)), first_(first), row_bytes_(columns * sizeof(double)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return file_.path(); }
  [[nodiscard]] std::uint64_t first() const { return first_; }

  // Once one of these has failed, all later calls fail: rows may be lost although the file system
  // accepts the next write or sync.
  void write(Range range, std::span<const double> rows);
  void sync();

  /// Has the same effect, for when another writer of the file has failed.
  void give_up() { failed_ = true; }

 private:
  void attempt(const std::function<void()>& step);

  File file_;
  std::uint64_t first_;
  std::size_t row_bytes_;
  bool failed_ = false;
};

}  // namespace faultline
