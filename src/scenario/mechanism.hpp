#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "scenario/checker.hpp"
#include "scenario/keys.hpp"

namespace faultline {

using TablePath = std::vector<std::string>;

inline TablePath operator/(TablePath path, std::string name) {
  path.push_back(std::move(name));
  return path;
}

/// Collects the tables that a scenario has, each with its keys bound to the scenario's fields.
class Tables {
 public:
  /// An optional table that the scenario lacks is created, with its defaults, if it is `wanted`.
  explicit Tables(std::function<bool(const TablePath&)> wanted) : wanted_(std::move(wanted)) {}

  void add(const TablePath& path, Keys keys);

  template <class Spec, class KeysOf>
  void add_optional(const TablePath& path, std::optional<Spec>& spec, KeysOf keys_of) {
    if (!spec && wanted_(path)) spec.emplace();
    if (spec) add(path, keys_of(*spec));
  }

  std::vector<Section> sections;

 private:
  std::function<bool(const TablePath&)> wanted_;
};

/// What one optional part of the model adds to a scenario file. Any member may be left out.
struct Mechanism {
  /// Declares the mechanism's own tables.
  void (*tables)(Scenario&, Tables&) = nullptr;

  /// Checks keys against each other. It also runs if the scenario does not use the mechanism.
  void (*check)(const Scenario&, Checker&) = nullptr;

  /// Returns the keys that the mechanism adds to each [failure.NAME].
  Keys (*mode_keys)(FailureSpec&) = nullptr;

  /// Checks one failure mode. `key` is "failure.NAME.", ready for the name of a key to be appended.
  void (*check_mode)(const Scenario&, const FailureSpec&, const std::string& key,
                     Checker&) = nullptr;
};

std::span<const Mechanism> mechanisms();

}  // namespace faultline
