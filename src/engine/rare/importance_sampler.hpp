#pragma once

#include <vector>

#include "engine/jobs/job_state.hpp"
#include "engine/rare/tilt.hpp"
#include "faultline/random/alias_table.hpp"

namespace faultline {

/// Draws one trajectory from a tilt, and records what its likelihood ratio needs. Its model offers
/// candidates at each mode's greatest factor, and they are thinned here to the factor that holds.
class ImportanceSampler {
 public:
  /// `tilt` must outlive it.
  explicit ImportanceSampler(const Tilt& tilt);
  ImportanceSampler(const ImportanceSampler&) = delete;
  ImportanceSampler& operator=(const ImportanceSampler&) = delete;

  [[nodiscard]] const Model& model() const { return model_; }

  void restart(TrajectoryKey key);
  void begin_phase(Phase phase, double now);

  /// Notes the time of a fault or of a repair's end. A rejected candidate must not move the time.
  void note_time(double now) { now_ = now; }

  /// Thins a candidate. The clock of one that is kept stops until resume_clock() or renew().
  bool keeps(const Candidate& candidate);
  /// Stops the clock of a unit that is in repair at time 0.
  void take_over(const Fault& fault);

  void resume_clock(const Fault& fault, double now);
  void renew(const Fault& fault, double now);

  const TiltRecord& finish(const Outcome& outcome);

 private:
  /// Units of one ageing mode that share a birth, and can fail from `since` on.
  struct Clocks {
    std::size_t channel = 0;
    double units = 0;
    double birth = 0;
    double since = never;
  };

  /// A tilted mode. Memoryless candidates that the idle factor will reject are not worth tilting,
  /// so only `shares` of them are.
  struct Source {
    std::size_t channel;
    double greatest_factor;
    double rate;                   // of candidates; 0 if the mode ages
    std::array<double, 2> shares;  // while the job is idle, and while it is busy
    Clocks cohort;
  };

  /// The attempts of one restart from one rung on.
  struct Ascent {
    std::size_t channel;
    double ratio;  // their likelihood ratio, had the extreme event begun on that rung
  };

  void add_source(std::size_t channel);
  void tilt_ladder();
  bool attempt_works(std::size_t rung, double end);
  bool tilted_attempt_works(std::size_t channel);
  bool goes_extreme(std::size_t channel);
  double draw_delay(std::size_t channel);
  double run_through_cells(std::size_t channel, double budget);
  double exponential() { return -portable::log(open_uniform(stream_.next())); }
  void note(std::size_t channel, std::size_t cell, const Exposure& exposure);
  void stop_clock(Source& source, const Candidate& candidate);
  void run_until(Clocks& clocks, double now);
  void expose_memoryless(const Source& source);

  const Tilt& tilt_;
  const std::vector<Channel>& channels_;
  const Cells& cells_;
  Model model_;
  AliasTable components_;
  std::vector<std::optional<Source>> sources_;     // by mode
  std::vector<std::optional<std::size_t>> rungs_;  // the channel of each

  Stream stream_;
  Component component_;
  bool had_extreme_ = false;
  std::vector<Ascent> climb_;  // in progress
  bool climb_is_extreme_ = false;
  double now_ = 0;
  Phase phase_ = Phase::warming_up;
  double phase_start_ = 0;
  std::array<std::vector<double>, 2> hours_;  // of an idle and a busy job, by cell
  std::vector<Clocks> clocks_;                // that have left their cohort, by Fault::clock
  TiltRecord record_;
};

}  // namespace faultline
