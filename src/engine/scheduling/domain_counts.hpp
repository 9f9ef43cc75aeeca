#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "engine/cluster/node_set.hpp"
#include "faultline/core/arithmetic.hpp"

namespace faultline {

/// Calls `visit(group, count)` for each run of `size` nodes, such as a rack, that has some of
/// `nodes`.
template <class Visit>
void for_each_group(NodeBits nodes, std::uint32_t size, Visit visit) {
  while (nodes.mask != 0) {
    const auto bit = static_cast<std::uint32_t>(std::countr_zero(nodes.mask));
    const std::uint32_t group = (nodes.word * nodes_per_word + bit) / size;
    const std::uint64_t inside = nodes.mask & nodes_below((group + 1) * size, nodes.word);
    nodes.mask ^= inside;
    visit(group, count_nodes(inside));
  }
}

/// The available nodes of each rack or pod, for jobs that need a segment of so many in one.
class DomainCounts {
 public:
  DomainCounts() = default;
  DomainCounts(std::uint32_t nodes, std::uint32_t size, std::uint32_t segment)
      : nodes_(nodes),
        size_(size),
        segment_(segment),
        counts_(divide_up(nodes, size)),
        has_room_(counts_.size() / 64 + 1) {}

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::uint32_t segment() const { return segment_; }

  /// All nodes are available.
  void restart() {
    std::ranges::fill(counts_, 0U);
    std::ranges::fill(has_room_, std::uint64_t{0});
    rooms_ = stranded_ = 0;
    for (std::uint32_t domain = 0; domain < counts_.size(); ++domain) {
      set(domain, nodes_of(domain).end - nodes_of(domain).first);
    }
  }

  void add(NodeBits nodes) {
    for_each_group(nodes, size_,
                   [&](auto domain, auto count) { set(domain, counts_[domain] + count); });
  }
  void remove(NodeBits nodes) {
    for_each_group(nodes, size_,
                   [&](auto domain, auto count) { set(domain, counts_[domain] - count); });
  }

  [[nodiscard]] std::uint32_t count_in(std::uint32_t domain) const { return counts_[domain]; }
  [[nodiscard]] NodeSet nodes_of(std::uint32_t domain) const {
    return {domain * size_, std::min(nodes_, (domain + 1) * size_)};
  }

  /// The domains that have room for a segment.
  [[nodiscard]] std::uint32_t rooms() const { return rooms_; }

  /// The available nodes of the other domains.
  [[nodiscard]] std::uint32_t stranded() const { return stranded_; }

  /// The lowest domain with room, from `first` on.
  [[nodiscard]] std::optional<std::uint32_t> next_room(std::uint32_t first) const {
    for (std::uint32_t word = first / 64; word < has_room_.size(); ++word) {
      const std::uint64_t rooms = has_room_[word] & ~nodes_below(first, word);
      if (rooms != 0) return 64 * word + static_cast<std::uint32_t>(std::countr_zero(rooms));
    }
    return std::nullopt;
  }

 private:
  void set(std::uint32_t domain, std::uint32_t count) {
    const std::uint32_t before = std::exchange(counts_[domain], count);
    stranded_ += (count < segment_ ? count : 0) - (before < segment_ ? before : 0);
    if ((count < segment_) == (before < segment_)) return;
    has_room_[domain / 64] ^= std::uint64_t{1} << domain % 64;
    rooms_ = count < segment_ ? rooms_ - 1 : rooms_ + 1;
  }

  std::uint32_t nodes_ = 0;
  std::uint32_t size_ = 1;
  std::uint32_t segment_ = 1;
  std::vector<std::uint32_t> counts_;
  std::vector<std::uint64_t> has_room_;  // a bit for each domain
  std::uint32_t rooms_ = 0;
  std::uint32_t stranded_ = 0;
};

}  // namespace faultline
