#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "faultline/core/bytes.hpp"

namespace faultline {

/// Counts of values >= 0 in bins (k w, (k + 1) w], with 0 in a bin of its own. The width w is the
/// smallest power of two at which at most `most_bins` bins are occupied. That depends only on the
/// values, so neither the order of adding nor that of merging matters, and the resolution follows
/// the spread of the values however far from 0 they lie.
class Histogram {
 public:
  static constexpr std::size_t most_bins = 16384;

  /// `low` and `high` are the least and the greatest value in the bin, and not its edges.
  struct Bin {
    double low;
    double high;
    std::uint64_t count;
    std::uint64_t example;  // the first trajectory whose value is `low`
  };

  /// The least or greatest of all values, which is often an atom: no wait, no failure.
  struct Extreme {
    double value;
    std::uint64_t count;
  };

  void add(double value, std::uint64_t trajectory);

  /// Starts to load the bin of a value that will be added soon. The bins do not fit in cache.
  void prefetch(double value) const;

  void merge(const Histogram& other);

  /// The bins that are occupied, in ascending order.
  [[nodiscard]] std::vector<Bin> bins() const;

  /// The width of a bin, which is tiny as long as every distinct value has its own bin.
  [[nodiscard]] double width() const;

  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] Extreme least() const { return least_; }
  [[nodiscard]] Extreme greatest() const { return greatest_; }

  void write(ByteWriter& out) const;
  static Histogram read(ByteReader& in);

 private:
  struct Slot {
    std::uint64_t key = 0;
    Bin bin{};
  };

  void note_extremes(Extreme low, Extreme high);
  void insert(const Bin& bin);
  void rebuild(std::size_t slots);
  void grow_or_coarsen();

  std::vector<Slot> slots_ = std::vector<Slot>(16);  // open addressing
  std::size_t occupied_ = 0;
  int level_ = 1;  // the exponent field of the width
  Extreme least_{std::numeric_limits<double>::infinity(), 0};
  Extreme greatest_{0, 0};
};

}  // namespace faultline
