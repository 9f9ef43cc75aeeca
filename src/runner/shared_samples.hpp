#pragma once

#include <optional>
#include <string>
#include <vector>

#include "faultline/parallel/world.hpp"
#include "faultline/store/rows.hpp"
#include "faultline/store/sample_layout.hpp"

// Every rank writes sample rows itself, so that the root is no bottleneck. While sampling, all
// write into one file of rows, each at the place of its trajectories. At the end each copies a
// share of that into the result. The root stands in for a rank that does not see the files.

namespace faultline {

/// Opens the root's file of rows on the other ranks; `of_root` is null if it has none. Returns
/// nothing on the root, and where the file cannot be opened. All ranks call it together.
std::optional<RowWriter> join_row_file(World& world, const RowWriter* of_root, std::size_t columns);

/// The root's part in copying the rows into the result. The others call help_copy_samples().
class SampleCopy {
 public:
  SampleCopy(World& world, std::vector<std::string> columns)
      : world_(world), columns_(std::move(columns)) {}

  /// Lets the other ranks go on, if fill() has not.
  ~SampleCopy();
  SampleCopy(const SampleCopy&) = delete;
  SampleCopy& operator=(const SampleCopy&) = delete;

  /// Call it at most once. `earlier_result` is the stamp of the result that a piece may lie in.
  void fill(const std::filesystem::path& draft, const SampleLayout& layout,
            const std::vector<RowPiece>& pieces, FileStamp earlier_result);

 private:
  World& world_;
  std::vector<std::string> columns_;
  bool others_wait_ = true;
};

void help_copy_samples(World& world, const std::vector<std::string>& columns);

}  // namespace faultline
