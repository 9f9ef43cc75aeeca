#pragma once

#include <array>
#include <optional>
#include <vector>

#include "faultline/engine/model.hpp"
#include "faultline/random/batch.hpp"
#include "faultline/random/sparse_shuffle.hpp"

namespace faultline {

/// The units of one ageing mode that have had no candidate yet. They share an age, so among n of
/// them the next candidate comes when the cumulative hazard has grown by an exponential over n.
class Cohort {
 public:
  struct Member {
    double time;
    double hazard;
    std::uint32_t unit;
    std::uint32_t first_node;
    std::uint64_t seed;  // of all that the unit draws from now on
  };

  Cohort(const Model& model, std::uint32_t mode);

  [[nodiscard]] std::uint32_t mode() const { return mode_index_; }

  void restart(TrajectoryKey key);

  /// next() skips the unit, also after a restart(), until include_all().
  void exclude(std::uint32_t unit);
  void include_all();

  /// Draws all later candidates anew, at `ceiling` times the mode's bound.
  void rescale(double now, double ceiling);

  /// Removes the unit whose first candidate is next, unless that is beyond the horizon.
  std::optional<Member> next();

  /// When its units had age 0.
  [[nodiscard]] double birth() const { return birth_; }

  /// No unit of the mode gets beyond this cumulative hazard by the horizon.
  [[nodiscard]] double last_hazard() const { return last_hazard_; }
  /// No unit gets beyond this cumulative hazard by Model::usual_end.
  [[nodiscard]] double usual_hazard() const { return usual_hazard_; }

 private:
  [[gnu::noinline]] void refill();

  std::uint32_t mode_index_;
  const Mode* mode_;
  Purpose purpose_;
  double start_;
  double birth_;
  double first_hazard_;
  double last_hazard_;
  double usual_hazard_;
  double hazard_ = 0;
  double bound_ = 1;
  Stream stream_;
  SparseShuffle units_;
  std::vector<std::uint32_t> excluded_;
  std::vector<bool> is_excluded_;  // by unit, once any has been
  std::size_t position_ = 0;
  std::size_t size_ = 0;
  std::array<double, batch::largest> hazards_{};
  std::array<double, batch::largest> ages_{};
};

/// The cumulative hazard, kept finite for a clock that is absurdly overdue.
double finite_hazard(const Mode& mode, double age);

}  // namespace faultline
