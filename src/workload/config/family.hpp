#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "workload/config/formula.hpp"

namespace faultline::workload {

/// How to read the config.json of one model_type: its section of families.inc, over those of its
/// traits.
struct Family {
  std::map<std::string, Formula> formulas;
  std::map<std::string, std::vector<std::string>> synonyms;
  std::vector<std::string> keys;  // those formulas that give a key, as "$layers", in table order
  std::set<std::string> lineage;  // the names of its sections
};

/// The family of a model_type, or nothing if the table lacks it.
std::optional<Family> family_named(const std::string& model_type);

/// The family for a file that names no model_type.
Family plain_family();

std::vector<std::string> family_names();

}  // namespace faultline::workload
