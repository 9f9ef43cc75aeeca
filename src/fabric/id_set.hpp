#pragma once

#include "faultline/topology/graph.hpp"

namespace faultline::fabric {

/// A set of ids below a limit, in order of insertion. Clearing it takes time only for its members.
class IdSet {
 public:
  explicit IdSet(std::size_t limit) : marked_(limit) {}

  [[nodiscard]] bool has(Id id) const { return marked_[id]; }
  [[nodiscard]] const std::vector<Id>& all() const { return all_; }

  /// Returns false if the id was already in the set.
  bool add(Id id) {
    if (has(id)) return false;
    marked_[id] = true;
    all_.push_back(id);
    return true;
  }

  void clear() {
    for (const Id id : all_) marked_[id] = false;
    all_.clear();
  }

  template <class Unwanted>
  void remove_if(Unwanted unwanted) {
    std::erase_if(all_, [&](Id id) {
      marked_[id] = !unwanted(id);
      return !marked_[id];
    });
  }

 private:
  std::vector<bool> marked_;
  std::vector<Id> all_;
};

}  // namespace faultline::fabric
