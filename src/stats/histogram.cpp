#include "faultline/stats/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "faultline/core/hash.hpp"
#include "faultline/core/limits.hpp"

namespace faultline {
namespace {

constexpr int highest_level = 2046;

/// The bits of the upper edge of the bin of `value`: its mantissa, rounded up.
std::uint64_t key_of(double value, int level) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const int dropped = level - static_cast<int>(bits >> 52) + 52;
  if (dropped <= 0 || bits == 0) return bits;
  if (dropped > 52) return static_cast<std::uint64_t>(level) << 52;
  const std::uint64_t mask = (std::uint64_t{1} << dropped) - 1;
  return (bits + mask) & ~mask;
}

std::size_t occupied_at(const std::vector<Histogram::Bin>& sorted, int level) {
  std::size_t occupied = 1;
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    occupied += key_of(sorted[i].low, level) != key_of(sorted[i - 1].low, level) ? 1U : 0U;
  }
  return occupied;
}

/// Whether the stored bins are distinct at this level, are in order, and hold finite values.
bool are_bins(const std::vector<Histogram::Bin>& bins, int level) {
  constexpr auto most_values = static_cast<std::uint64_t>(limits::trajectories);
  for (std::size_t i = 0; i < bins.size(); ++i) {
    const Histogram::Bin& bin = bins[i];
    if (std::signbit(bin.low) || !(bin.low <= bin.high) || std::isinf(bin.high) || bin.count == 0 ||
        bin.count > most_values || key_of(bin.low, level) != key_of(bin.high, level) ||
        (i > 0 && key_of(bins[i - 1].low, level) >= key_of(bin.low, level))) {
      return false;
    }
  }
  return true;
}

bool are_extremes(Histogram::Extreme least, Histogram::Extreme greatest,
                  const std::vector<Histogram::Bin>& bins) {
  if (bins.empty()) {
    return least.value == std::numeric_limits<double>::infinity() && least.count == 0 &&
           greatest.value == 0 && greatest.count == 0;
  }
  return least.value == bins.front().low && least.count <= bins.front().count &&
         greatest.value == bins.back().high && greatest.count <= bins.back().count;
}

}  // namespace

void Histogram::add(double value, std::uint64_t trajectory) {
  if (!(value >= 0)) throw std::domain_error("a histogram takes no negative value");
  value += 0.0;  // no negative zero
  note_extremes({value, 1}, {value, 1});
  insert({value, value, 1, trajectory});
  grow_or_coarsen();
}

void Histogram::prefetch(double value) const {
  // A slot may lie across two cache lines, and a search often goes on to the next slot.
  const std::size_t at = mix(key_of(value, level_));
  __builtin_prefetch(&slots_[at & (slots_.size() - 1)]);
  __builtin_prefetch(&slots_[(at + 1) & (slots_.size() - 1)].bin.count);
}

void Histogram::merge(const Histogram& other) {
  note_extremes(other.least_, other.greatest_);
  if (other.level_ > level_) {
    level_ = other.level_;
    rebuild(slots_.size());
  }
  // Slots come in order of hash, which would pile up in a smaller table.
  if (other.slots_.size() > slots_.size()) rebuild(other.slots_.size());
  for (const Slot& slot : other.slots_) {
    if (slot.bin.count == 0) continue;
    insert(slot.bin);
    grow_or_coarsen();
  }
}

std::vector<Histogram::Bin> Histogram::bins() const {
  std::vector<Bin> sorted;
  sorted.reserve(occupied_);
  for (const Slot& slot : slots_) {
    if (slot.bin.count > 0) sorted.push_back(slot.bin);
  }
  std::sort(sorted.begin(), sorted.end(), [](const Bin& a, const Bin& b) { return a.low < b.low; });
  return sorted;
}

double Histogram::width() const {
  return std::bit_cast<double>(static_cast<std::uint64_t>(level_) << 52);
}

void Histogram::note_extremes(Extreme low, Extreme high) {
  if (low.value < least_.value) least_ = {low.value, 0};
  if (low.value == least_.value) least_.count += low.count;
  if (high.value > greatest_.value) greatest_ = {high.value, 0};
  if (high.value == greatest_.value) greatest_.count += high.count;
}

void Histogram::insert(const Bin& bin) {
  const std::uint64_t key = key_of(bin.low, level_);
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = mix(key) & mask;
  while (slots_[at].key != key && slots_[at].bin.count > 0) at = (at + 1) & mask;
  Bin& held = slots_[at].bin;
  if (held.count == 0) {
    slots_[at] = {key, bin};
    ++occupied_;
  } else {
    const bool lower = bin.low == held.low ? bin.example < held.example : bin.low < held.low;
    held = {std::min(held.low, bin.low), std::max(held.high, bin.high), held.count + bin.count,
            lower ? bin.example : held.example};
  }
}

void Histogram::rebuild(std::size_t slots) {
  occupied_ = 0;
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots))) {
    if (slot.bin.count > 0) insert(slot.bin);
  }
}

void Histogram::grow_or_coarsen() {
  if (2 * occupied_ <= slots_.size()) return;
  if (occupied_ <= most_bins) {
    rebuild(2 * slots_.size());
    return;
  }
  // One level more is usually enough, and needs no sorting.
  ++level_;
  rebuild(slots_.size());
  if (occupied_ <= most_bins) return;
  const std::vector<Bin> sorted = bins();
  int too_fine = level_;
  level_ = highest_level;
  while (level_ - too_fine > 1) {
    const int middle = (too_fine + level_) / 2;
    (occupied_at(sorted, middle) > most_bins ? too_fine : level_) = middle;
  }
  rebuild(slots_.size());
}

void Histogram::write(ByteWriter& out) const {
  out.put<std::int32_t>(level_);
  out.put(least_);
  out.put(greatest_);
  out.put_all<Bin>(bins());
}

std::uint64_t Histogram::count() const {
  std::uint64_t values = 0;
  for (const Slot& slot : slots_) values += slot.bin.count;
  return values;
}

Histogram Histogram::read(ByteReader& in) {
  Histogram histogram;
  histogram.level_ = in.get<std::int32_t>();
  histogram.least_ = in.get<Extreme>();
  histogram.greatest_ = in.get<Extreme>();
  const std::vector<Bin> bins = in.get_all<Bin>();
  if (histogram.level_ < 1 || histogram.level_ > highest_level || bins.size() > most_bins ||
      !are_bins(bins, histogram.level_) ||
      !are_extremes(histogram.least_, histogram.greatest_, bins)) {
    throw std::runtime_error("a histogram is out of range");
  }
  histogram.rebuild(std::max(histogram.slots_.size(), std::bit_ceil(2 * bins.size())));
  for (const Bin& bin : bins) histogram.insert(bin);
  return histogram;
}

}  // namespace faultline
