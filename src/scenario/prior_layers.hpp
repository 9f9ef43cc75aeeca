#pragma once

#include <string>
#include <vector>

#include "faultline/scenario/prior.hpp"
#include "scenario/node.hpp"

// Keeps [prior] consistent while includes and overrides are merged.

namespace faultline {

/// Names each entry of [prior] by its full dotted key, so that entries of two layers match however
/// they were written. A mode is spelt as in `tree`, or else as in `other`.
void flatten_priors(Node& tree, const Node& other);

/// Remembers the value of each key that has a prior, before another layer is merged in.
class PriorAnchors {
 public:
  /// With `even_unset`, a key that has a range but no value is remembered as the range's median.
  PriorAnchors(const Node& document, bool even_unset);

  /// Moves each range along with its key's new value, because the old range would undo the change.
  /// Drops a prior whose key is gone or no longer a number. A prior that the new layer gave is
  /// kept.
  void follow(Node& document) const;

 private:
  struct Anchor {
    std::vector<std::string> path;
    Node prior;
    Amount value;
    bool is_set;
  };

  std::vector<Anchor> anchors_;
};

/// Sets each key that has a range but no value to the median of that range.
void centre_unset_keys(Node& document);

}  // namespace faultline
