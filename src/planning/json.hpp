#pragma once

#include <nlohmann/json.hpp>

#include "planning/reading.hpp"

namespace faultline::planning {

using Json = nlohmann::ordered_json;

// What is undefined is null.
namespace json {

/// A whole number is written without a decimal point.
Json number(double value);

/// An object with mean, stderr and ci95, and then the members of `more`.
Json estimate(const Estimate& value, const Json& more = Json::object());

/// An object with the figure's mean and quantiles.
Json figure(const Figure& value);

/// An object with the reason, and the figure of each of `measures`.
Json reading(const Reading& value, const std::vector<std::string>& measures);

/// Replaces what is not UTF-8, as a file's name may be. By default it is one line.
std::string text(const Json& value, int indent = -1);

}  // namespace json
}  // namespace faultline::planning
