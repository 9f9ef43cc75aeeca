#pragma once

#include "faultline/planning/question.hpp"
#include "planning/design.hpp"
#include "planning/json.hpp"

namespace faultline::planning {

/// Throws InputError if `settings` name a key that does not exist, or one that a study cannot vary.
/// Values that are not allowed are no error here.
void check_keys(const Base& base, const std::vector<std::string>& settings, const Origin& origin);

/// All combinations of some variations. The last changes fastest.
class Grid {
 public:
  /// `table` is where the scenario would list them. Throws InputError.
  Grid(const Base& base, std::vector<Variation> axes, const std::string& table);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t dimensions() const { return axes_.size(); }

  /// The place of a point on one axis.
  [[nodiscard]] std::size_t step(std::size_t point, std::size_t axis) const;

  [[nodiscard]] std::vector<std::string> settings(std::size_t point) const;

  /// These two give a table one cell for each axis.
  [[nodiscard]] std::vector<std::string> header() const;
  [[nodiscard]] std::vector<std::string> cells(std::size_t point) const;

  /// The point's keys with their values.
  [[nodiscard]] Json json(std::size_t point) const;

  /// Adds an array for each axis, and returns their names.
  std::vector<std::string> add_axes(std::vector<Array>& arrays) const;

  /// A text that is equal only for equal grids, so that a resumed study can tell.
  [[nodiscard]] std::string terms() const;

 private:
  std::vector<Variation> axes_;
  std::size_t size_ = 1;
};

/// A name that HDF5 and netCDF allow, and that no measure has.
std::string array_name(const std::string& key, const std::vector<Array>& others);

}  // namespace faultline::planning
