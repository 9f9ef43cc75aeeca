#pragma once

#include <algorithm>

#include "faultline/topology/graph.hpp"

namespace faultline::fabric {

/// One bit for each id below a limit. Even those of all links fit the processor's nearest cache.
class IdBits {
 public:
  explicit IdBits(std::size_t limit) : words_(limit / 64 + 1) {}

  [[nodiscard]] bool has(Id id) const { return (words_[id / 64] >> id % 64 & 1) != 0; }
  void add(Id id) { words_[id / 64] |= bit(id); }
  void remove(Id id) { words_[id / 64] &= ~bit(id); }
  void set(Id id, bool value) { value ? add(id) : remove(id); }
  void clear() { std::ranges::fill(words_, 0); }

 private:
  static std::uint64_t bit(Id id) { return std::uint64_t{1} << id % 64; }

  std::vector<std::uint64_t> words_;
};

/// A set of ids below a limit, in order of insertion. Clearing it takes time only for its members.
class IdSet {
 public:
  explicit IdSet(std::size_t limit) : marked_(limit) {}

  [[nodiscard]] bool has(Id id) const { return marked_.has(id); }
  [[nodiscard]] const std::vector<Id>& all() const { return all_; }

  /// Returns false if the id was already in the set.
  bool add(Id id) {
    if (has(id)) return false;
    marked_.add(id);
    all_.push_back(id);
    return true;
  }

  void remove(Id id) {
    marked_.remove(id);
    std::erase(all_, id);
  }

  void clear() {
    for (const Id id : all_) marked_.remove(id);
    all_.clear();
  }

 private:
  IdBits marked_;
  std::vector<Id> all_;
};

}  // namespace faultline::fabric
