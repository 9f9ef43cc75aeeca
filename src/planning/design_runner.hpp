#pragma once

#include "planning/journal.hpp"

namespace faultline::planning {

/// Thrown out of a question that cannot go on without what is not yet sampled.
struct Stopped : std::exception {};

/// The command is refused, but what has been sampled is still the user's to keep.
struct Refusal : InputError {
  explicit Refusal(Problem problem) : InputError(std::move(problem)) {}
};

/// Whether an earlier `sampler` gave some point other numbers than today's would. Throws Refusal if
/// they were wrong.
bool has_other_numbers(const Design& design, int sampler);

struct DesignResults {
  std::vector<Reading> readings;
  std::uint64_t trajectories;  // of each point
};

/// Gives a question the results of its designs. It takes them from the journal, and has the passes
/// sampled that the journal lacks.
class DesignRunner {
 public:
  /// Brings the state's pass to the end of the tasks `wanted`, or less far if it is stopped.
  using FillPass = std::function<void(const Tasks&, Range wanted, DesignState&)>;

  DesignRunner(const Question& question, Journal& journal, FillPass fill_pass,
               const RunEvents& events)
      : question_(question), journal_(journal), fill_pass_(std::move(fill_pass)), events_(events) {}

  /// After a stop it gives the results of the last whole pass. If there is none, it throws Stopped,
  /// as it always does in a shard.
  DesignResults sample(Design design);

  /// The same, but a stop in the first pass gives the points that are done, and a reason for
  /// others.
  DesignResults sample_until_stopped(Design design);

  [[nodiscard]] bool stopped() const { return stopped_; }

  /// The -n that would give the results.
  [[nodiscard]] std::uint64_t trajectories() const { return trajectories_; }

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  /// The number of the latest design, from 0.
  [[nodiscard]] std::size_t round() const { return designs_asked_ - 1; }

  void adopt_precision(Design& design);
  DesignState& state_of(const Design& design);
  [[nodiscard]] std::uint64_t total_of(const Design& design, std::uint64_t each) const;

  /// Plans the next pass. False if the design needs none.
  bool begin_pass(const Design& design, DesignState& state);
  void sample_passes(const Design& design, DesignState& state);
  void warn_if_imprecise(const Design& design, const DesignState& state);

  const Question& question_;
  Journal& journal_;
  FillPass fill_pass_;
  const RunEvents& events_;
  std::size_t designs_asked_ = 0;
  std::uint64_t trajectories_ = question_.bases.front().trajectories();
  bool stopped_ = false;
  bool has_whole_pass_ = false;  // of the latest design
  std::vector<std::string> warnings_;
};

}  // namespace faultline::planning
