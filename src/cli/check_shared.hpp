#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "faultline/engine/model.hpp"

// What `faultline check` says of a shared cluster: its load, its start, and each group of jobs.

namespace faultline::cli {

nlohmann::ordered_json shared_json(const Model& model);

/// Each line is a TOML comment.
std::string shared_text(const Scenario& scenario, const Model& model);

}  // namespace faultline::cli
