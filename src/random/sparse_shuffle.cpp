#include "faultline/random/sparse_shuffle.hpp"

#include <algorithm>

#include "faultline/core/hash.hpp"

namespace faultline {
namespace {

std::uint64_t mark_of(std::uint32_t position) {
  return std::uint64_t{1} << (position * golden_step >> 58);
}

}  // namespace

void SparseShuffle::restart(std::uint32_t count) {
  for (const Move& move : moves_) buckets_[bucket_of(move.position)] = {};
  moves_.clear();
  remaining_ = count;
}

std::uint32_t SparseShuffle::take(std::uint32_t position) {
  const auto count = static_cast<std::uint32_t>(moves_.size());
  if (count == buckets_.size()) [[unlikely]] {
    buckets_.assign(std::max<std::size_t>(16, 2 * buckets_.size()), {});
    for (std::uint32_t move = 0; move < count; ++move) file(move);
  }
  const std::uint32_t taken = value_at(position);
  const std::uint32_t moved = value_at(--remaining_);
  Move& move = moves_.emplace_back();
  move.position = position;
  move.value = moved;
  file(count);
  return taken;
}

std::size_t SparseShuffle::bucket_of(std::uint32_t position) const {
  return position & (buckets_.size() - 1);
}

std::uint32_t SparseShuffle::value_at(std::uint32_t position) const {
  const Bucket& bucket = buckets_[bucket_of(position)];
  if ((bucket.marks & mark_of(position)) == 0) [[likely]] {
    return position;
  }
  for (std::uint32_t move = bucket.latest; move != none; move = moves_[move].earlier) {
    if (moves_[move].position == position) return moves_[move].value;
  }
  return position;
}

void SparseShuffle::file(std::uint32_t move) {
  const std::uint32_t position = moves_[move].position;
  Bucket& bucket = buckets_[bucket_of(position)];
  bucket.marks |= mark_of(position);
  moves_[move].earlier = bucket.latest;
  bucket.latest = move;
}

}  // namespace faultline
