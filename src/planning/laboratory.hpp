#pragma once

#include "planning/journal.hpp"
#include "planning/stage.hpp"

namespace faultline::planning {

/// Thrown out of a question that cannot go on without what is not yet sampled.
struct Stopped : std::exception {};

/// What an earlier release has sampled of the study does not fit, but is still the user's to keep.
struct Outdated : InputError {
  explicit Outdated(Problem problem) : InputError(std::move(problem)) {}
};

/// Where a question, on the root, has its stages sampled by all ranks. The others assist().
class Laboratory {
 public:
  Laboratory(World& world, int threads, Execution execution, Records& records,
             const RunEvents& events)
      : world_(world),
        threads_(threads),
        execution_(execution),
        records_(records),
        events_(events) {}

  /// A reading of each point. Throws Stopped.
  std::vector<Reading> sample(const Stage& stage);

  /// After a stop, the points that are not done have a reason that says so.
  std::vector<Reading> sample_until_stopped(const Stage& stage);

  [[nodiscard]] bool stopped() const { return stopped_; }

 private:
  void sample_rest(const Stage& stage);
  void record(const Stage& stage, std::string_view parcel);

  World& world_;
  int threads_;
  Execution execution_;
  Records& records_;
  const RunEvents& events_;
  std::uint64_t earlier_tasks_ = 0;  // of the stages before this one
  std::size_t earlier_readings_ = 0;
  bool stopped_ = false;
};

/// Samples what the root asks for, until the root calls dismiss().
void assist(World& world, int threads, const RunEvents& events);
void dismiss(World& world);

}  // namespace faultline::planning
