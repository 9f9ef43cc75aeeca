#pragma once

#include <filesystem>
#include <vector>

#include "faultline/core/bytes.hpp"
#include "faultline/store/file.hpp"
#include "faultline/store/rows.hpp"

namespace faultline {

/// Where the datasets of /samples lie in a result file. HDF5 only makes room for them, so that many
/// ranks can fill them at once with plain writes, and need no parallel HDF5.
struct SampleLayout {
  enum class Number : std::uint64_t { int8, int64, float64 };

  struct Dataset {
    std::uint64_t offset;  // of its first value, in the file
    Number number;
  };

  Range trajectories;               // empty if the result has no samples
  std::vector<Dataset> datasets{};  // the trajectories' numbers, and then each column of a row

  /// Writes the rows of `part` into the file, which HDF5 must have closed, and finishes it.
  void fill(const std::filesystem::path& result, File::Writers writers, Range part,
            const RowReader& read_rows) const;

  void write(ByteWriter& out) const;
  static SampleLayout read(ByteReader& in);
};

}  // namespace faultline
