#include "topology/topologies/edge_colouring.hpp"

#include <utility>

#include "faultline/core/arithmetic.hpp"
#include "faultline/random/permutation.hpp"

namespace faultline::fabric {
namespace {

/// Splits the vertices into groups of at most `colours` edges, numbered across both sides.
/// König's theorem then promises a colouring in which no group has a colour twice.
Id split_into_groups(std::vector<Connection>& edges, Id vertices, Id colours) {
  Id groups = 0;
  for (Id Connection::*const end : {&Connection::from, &Connection::to}) {
    std::vector<Id> group(vertices);
    std::vector<Id> room(vertices);
    for (Connection& edge : edges) {
      const Id vertex = edge.*end;
      if (room[vertex] == 0) {
        group[vertex] = groups++;
        room[vertex] = colours;
      }
      --room[vertex];
      edge.*end = group[vertex];
    }
  }
  return groups;
}

class ProperColouring {
 public:
  ProperColouring(Id groups, Id colours)
      : colours_(colours), slots_(std::size_t{groups} * colours) {}

  void add(Id edge, Connection ends) {
    Id colour = 0;
    while (colour < colours_ && !(is_free(ends.from, colour) && is_free(ends.to, colour))) ++colour;
    if (colour == colours_) {
      colour = free_colour(ends.from);
      swap_along_chain(ends.to, colour, free_colour(ends.to));
    }
    slot(ends.from, colour) = {edge, ends.to};
    slot(ends.to, colour) = {edge, ends.from};
  }

  [[nodiscard]] std::vector<Id> colours_of(std::size_t edges) const {
    std::vector<Id> colours(edges);
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (slots_[i].edge != none) colours[slots_[i].edge] = static_cast<Id>(i % colours_);
    }
    return colours;
  }

 private:
  struct Slot {
    Id edge = none;
    Id neighbour = none;
  };

  Slot& slot(Id group, Id colour) { return slots_[std::size_t{group} * colours_ + colour]; }
  bool is_free(Id group, Id colour) { return slot(group, colour).edge == none; }

  Id free_colour(Id group) {
    Id colour = 0;
    while (!is_free(group, colour)) ++colour;
    return colour;
  }

  /// Frees `taken` at the group, by swapping the two colours on the path that alternates them.
  void swap_along_chain(Id group, Id taken, Id other) {
    while (group != none) {
      const Id next = slot(group, taken).neighbour;
      std::swap(slot(group, taken), slot(group, other));
      std::swap(taken, other);
      group = next;
    }
  }

  Id colours_;
  std::vector<Slot> slots_;
};

}  // namespace

std::vector<Id> colour_evenly(std::span<const Connection> edges, Id vertices, Id colours) {
  if (edges.empty()) return {};
  std::vector<Connection> grouped(edges.begin(), edges.end());
  ProperColouring colouring(split_into_groups(grouped, vertices, colours), colours);
  const auto count = static_cast<Id>(edges.size());
  // Adding edges in a scattered order keeps the chains short, and adding them in runs uses the
  // cache.
  constexpr Id run = 256;
  const Id runs = divide_up(count, run);
  const Permutation order(runs);
  for (Id turn = 0; turn < runs; ++turn) {
    const Id first = run * order.at(turn);
    for (Id edge = first; edge < std::min(first + run, count); ++edge) {
      colouring.add(edge, grouped[edge]);
    }
  }
  return colouring.colours_of(count);
}

}  // namespace faultline::fabric
