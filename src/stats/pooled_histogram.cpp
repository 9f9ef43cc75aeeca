#include "faultline/stats/pooled_histogram.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace faultline {
namespace {

/// LEB128. Most gaps between bins and most weights fit in a byte, and there are many of them.
void put_varint(ByteWriter& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out.put(static_cast<std::uint8_t>(number | 0x80));
  out.put(static_cast<std::uint8_t>(number));
}

std::runtime_error bad_bins() { return std::runtime_error("pooled values are out of range"); }

std::uint64_t get_varint(ByteReader& in) {
  std::uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const std::uint64_t byte = in.get<std::uint8_t>();
    number |= (byte & 0x7f) << shift;
    if (byte < 0x80) return number;
  }
  throw bad_bins();
}

bool lies_in_bin(double value, LogBins::Index index) {
  return !std::signbit(value) && value <= LogBins::largest_value &&
         LogBins::index_of(value) == index;
}

}  // namespace

void PooledHistogram::add(std::uint64_t trajectory, const PooledValues::Totals& totals,
                          std::span<const WeightedBin> bins) {
  add_weight(totals.weight);
  LogBins& batch = batches_[trajectory % batch_count];
  for (const WeightedBin& bin : bins) batch[bin.index] += bin.weight;
  squares_.add(totals.squares);
  values_ += totals.count;
  least_ = std::min(least_, totals.least);
  greatest_ = std::max(greatest_, totals.greatest);
}

void PooledHistogram::merge(const PooledHistogram& other) {
  add_weight(other.weight_);
  for (std::size_t batch = 0; batch < batch_count; ++batch) {
    other.batches_[batch].for_each(
        [&](LogBins::Index index, std::uint64_t weight) { batches_[batch][index] += weight; });
  }
  squares_.merge(other.squares_);
  values_ += other.values_;
  least_ = std::min(least_, other.least_);
  greatest_ = std::max(greatest_, other.greatest_);
}

/// No bin and no count can overflow as long as the whole weight does not.
void PooledHistogram::add_weight(std::uint64_t more) {
  if (more > std::numeric_limits<std::uint64_t>::max() - weight_) {
    throw std::overflow_error("pooled values weigh too much to tally");
  }
  weight_ += more;
}

void PooledHistogram::write(ByteWriter& out) const {
  squares_.write(out);
  out.put(values_);
  out.put(least_);
  out.put(greatest_);
  // A batch is a list of each weight and the gap before its bin, which a weight of 0 ends.
  for (const LogBins& batch : batches_) {
    std::uint64_t next = 0;
    batch.for_each([&](std::uint64_t index, std::uint64_t weight) {
      put_varint(out, weight);
      put_varint(out, index - next);
      next = index + 1;
    });
    put_varint(out, 0);
  }
}

PooledHistogram PooledHistogram::read(ByteReader& in) {
  PooledHistogram histogram;
  histogram.squares_ = Moments::read(in);
  histogram.values_ = in.get<std::uint64_t>();
  histogram.least_ = in.get<double>();
  histogram.greatest_ = in.get<double>();
  LogBins::Index lowest = LogBins::last_index;
  LogBins::Index highest = 0;
  for (LogBins& batch : histogram.batches_) {
    std::uint64_t next = 0;
    while (const std::uint64_t weight = get_varint(in)) {
      const std::uint64_t gap = get_varint(in);
      if (gap > LogBins::last_index || next + gap > LogBins::last_index) throw bad_bins();
      const auto index = static_cast<LogBins::Index>(next + gap);
      histogram.add_weight(weight);
      batch[index] = weight;
      lowest = std::min(lowest, index);
      highest = std::max(highest, index);
      next = index + 1U;
    }
  }
  const double least = histogram.least_;
  const double greatest = histogram.greatest_;
  const std::uint64_t trajectories = histogram.squares_.count();
  const bool sound = histogram.weight_ == 0
                         ? trajectories == 0 && least == HUGE_VAL && greatest == 0
                         : trajectories > 0 && least <= greatest && lies_in_bin(least, lowest) &&
                               lies_in_bin(greatest, highest);
  if (!sound || histogram.values_ < trajectories || histogram.values_ > histogram.weight_) {
    throw bad_bins();
  }
  return histogram;
}

}  // namespace faultline
