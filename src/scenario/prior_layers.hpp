#pragma once

#include <string>
#include <vector>

#include "faultline/scenario/prior.hpp"
#include "scenario/node.hpp"

// What becomes of [prior] when includes and overrides are laid over one another.

namespace faultline {

/// Gives each line of [prior] its whole key as its name, however it was spelt, so that the lines of
/// two layers meet. A mode is spelt as in `tree`, or else as in `other`.
void flatten_priors(Node& tree, const Node& other);

/// The values that a document's priors are about, before another layer is laid over it.
class PriorAnchors {
 public:
  /// With `even_unset`, a range whose key has no value is about its middle.
  PriorAnchors(const Node& document, bool even_unset);

  /// A range moves with its key's value, or else it would hide the change. A prior goes if its key
  /// has gone or holds no number now. One that the layer gave itself stays as it is.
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

/// Sets each key that has a range but no number to the middle of that range.
void centre_unset_keys(Node& document);

}  // namespace faultline
