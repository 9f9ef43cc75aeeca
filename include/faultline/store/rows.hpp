#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include "faultline/core/range.hpp"

namespace faultline {

/// Fills a buffer, row by row, with the sample columns of a range of trajectories.
using RowReader = std::function<void(Range, std::span<double>)>;

/// The rows of a range of trajectories, in a result file or in a plain file of doubles.
struct RowPiece {
  Range range;
  std::filesystem::path file;
  bool in_result = false;
  RowReader reader{};  // if the file is held open, and so may be moved or removed meanwhile
};

/// Reading fails if a result was overwritten after it was opened.
RowReader open_piece(const RowPiece& piece, const std::vector<std::string>& columns);

/// Reads across `pieces`, which are in order and leave no gap. Of those that are not held
/// open, it opens one at a time.
RowReader join_pieces(std::vector<RowPiece> pieces, std::vector<std::string> columns);

}  // namespace faultline
