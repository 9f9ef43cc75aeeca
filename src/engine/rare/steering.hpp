#pragma once

#include <vector>

#include "engine/jobs/job_state.hpp"
#include "engine/rare/tilt.hpp"
#include "faultline/random/alias_table.hpp"

namespace faultline {

/// Makes one trajectory follow a tilt, and keeps the record that its weight needs. Its model offers
/// candidates at the greatest factor of each mode, and they are thinned here to the one that holds.
class Steering {
 public:
  /// `tilt` must outlive it.
  explicit Steering(const Tilt& tilt);
  Steering(const Steering&) = delete;
  Steering& operator=(const Steering&) = delete;

  [[nodiscard]] const Model& model() const { return model_; }

  void restart(TrajectoryKey key);
  void begin_phase(Phase phase, double now);

  /// Of a fault or the end of a repair. A candidate that was thinned away must leave no mark.
  void note_time(double now) { now_ = now; }

  /// If it is kept, its clock rests until it is wound up or renewed.
  bool keeps(const Candidate& candidate);
  /// Of a unit that is in repair at time 0, so that its clock rests.
  void take_over(const Fault& fault);

  void wind_up(const Fault& fault, double now);
  void renew(const Fault& fault, double now);

  const Record& finish(const Outcome& outcome);

 private:
  /// Units of one ageing mode that share a birth, and can fail from `since` on.
  struct Clocks {
    std::size_t channel = 0;
    double units = 0;
    double birth = 0;
    double since = never;
  };

  /// A memoryless candidate that the idle factor will reject is not worth tilting.
  struct Source {
    std::size_t channel;
    double greatest_factor;
    double rate;                   // of candidates; 0 if the mode ages
    std::array<double, 2> shares;  // that matter, while the job is idle and busy
    Clocks cohort;
  };

  /// The part of a climb from one rung on.
  struct Ascent {
    std::size_t channel;
    double ratio;  // of its likelihood in a leap from that rung to that in the scenario
  };

  void add_source(std::size_t channel);
  void steer_ladder();
  bool attempt_works(std::size_t rung, double end);
  bool tilted_attempt_works(std::size_t channel);
  bool leaps_now(std::size_t channel);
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
  bool has_leapt_ = false;
  std::vector<Ascent> climb_;  // in progress
  bool climb_leaps_ = false;
  double now_ = 0;
  Phase phase_ = Phase::warming_up;
  double phase_start_ = 0;
  std::array<std::vector<double>, 2> hours_;  // of an idle and a busy job, by cell
  std::vector<Clocks> clocks_;                // that have left their cohort, by Fault::clock
  Record record_;
};

}  // namespace faultline
