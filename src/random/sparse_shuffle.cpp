#include "faultline/random/sparse_shuffle.hpp"

#include <algorithm>
#include <utility>

#include "faultline/core/hash.hpp"

namespace faultline {

void SparseShuffle::restart(std::uint32_t count) {
  if (++generation_ == 0) {
    std::fill(slots_.begin(), slots_.end(), Slot{});
    generation_ = 1;
  }
  used_ = 0;
  remaining_ = count;
}

std::uint32_t SparseShuffle::take(std::uint32_t position) {
  if (std::size_t{4} * used_ >= slots_.size()) grow();
  --remaining_;
  const Slot& last = find(remaining_);
  const std::uint32_t moved = last.generation == generation_ ? last.value : remaining_;
  Slot& slot = find(position);
  const bool disturbed = slot.generation == generation_;
  const std::uint32_t taken = disturbed ? slot.value : position;
  used_ += disturbed ? 0 : 1;
  slot = {generation_, position, moved};
  return taken;
}

SparseShuffle::Slot& SparseShuffle::find(std::uint32_t position) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = (position * golden_step >> 32) & mask;
  while (slots_[at].generation == generation_ && slots_[at].position != position) {
    at = (at + 1) & mask;
  }
  return slots_[at];
}

void SparseShuffle::grow() {
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.generation == generation_) find(slot.position) = slot;
  }
}

}  // namespace faultline
