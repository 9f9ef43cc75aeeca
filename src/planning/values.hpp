#pragma once

#include "faultline/planning/question.hpp"
#include "planning/variants.hpp"
#include "scenario/node.hpp"

namespace faultline::planning {

/// The values of a scenario by key, defaults included.
class Values {
 public:
  explicit Values(const Scenario& scenario);

  /// Null if the key is not set. Throws InputError if `key` is no dotted key.
  [[nodiscard]] const Node* find(const std::string& key, const Origin& origin = {}) const;

  /// 0 if the key is not set.
  [[nodiscard]] double number(const std::string& key) const;

  [[nodiscard]] const Node& all() const { return document_; }

 private:
  Node document_;
};

bool takes_whole_numbers(Variants& variants, const std::string& key);

/// Expands workload.parallel = "all" to each split of the GPUs into tensor, pipeline and data.
Variation all_layouts(const Base& base, const Origin& origin);

}  // namespace faultline::planning
