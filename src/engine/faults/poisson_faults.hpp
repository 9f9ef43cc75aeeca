#pragma once

#include <array>
#include <functional>
#include <vector>

#include "engine/faults/independent_faults.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/random/alias_table.hpp"
#include "faultline/random/batch.hpp"

namespace faultline {

/// The candidates of all memoryless modes, as one Poisson stream over the whole cluster.
class PoissonFaults : public IndependentFaults {
 public:
  static constexpr Purpose usual_purpose{"memoryless faults"};

  explicit PoissonFaults(const Model& model)
      : PoissonFaults(model, usual_purpose, [](const Mode& /*any*/) { return true; }) {}
  PoissonFaults(const Model& model, Purpose purpose,
                const std::function<bool(const Mode&)>& wanted);
  PoissonFaults(const PoissonFaults&) = delete;
  PoissonFaults& operator=(const PoissonFaults&) = delete;

  void restart(TrajectoryKey key);

  [[nodiscard]] double next_time() const { return next_->time; }

  Candidate pop() {
    const Candidate candidate = *next_;
    if (++next_ == end_) [[unlikely]] {
      refill(candidate.time);
    }
    return candidate;
  }

  [[nodiscard]] const Candidate& peek() const { return *next_; }
  /// No other candidate comes before this. It is -never if that is not known yet.
  [[nodiscard]] double alone_until() const { return next_[1].time; }
  /// Does what pop() does with less work, if alone_until() is known.
  void skip() { ++next_; }

  // The process is memoryless, so what became of a candidate makes no difference.
  static void pass_over(const Fault& /*rejected*/, double /*now*/) {}
  static void suspend(const Fault& /*impossible*/) {}
  static void renew(const Fault& /*fault*/, double /*now*/) {}
  static void take_over(const auto& /*work_in_progress*/) {}

 private:
  struct Source {
    std::uint32_t mode;
    std::uint32_t units;
    std::uint32_t sites;
    std::uint32_t nodes_per_site;
  };

  void refill(double after);

  std::array<Candidate, batch::largest + 1> batch_{};
  const Candidate* next_ = batch_.data();
  const Candidate* end_ = nullptr;
  std::size_t size_ = 0;
  Stream stream_;
  std::vector<Source> sources_;
  AliasTable by_rate_;
  double mean_gap_ = never;
  double start_;
  Purpose purpose_;
};

}  // namespace faultline
