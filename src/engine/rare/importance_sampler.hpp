#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/jobs/job_state.hpp"
#include "engine/rare/open_repairs.hpp"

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
  void begin_phase(Phase phase, const Ledger& so_far, double now);

  /// Notes the time of an event, before it happens. A rejected candidate must not move the time.
  void advance(double now);

  /// Notes the state that the last events have left, before any more time passes. The job runs on
  /// the share `running` of its nodes whenever it computes.
  void follow(std::uint32_t nodes_out, double running) {
    if (std::exchange(must_aim_, false)) aim(nodes_out, running);
  }

  /// The sampler has events of its own, at which a repair takes its next step or steering is
  /// renewed.
  [[nodiscard]] double next_time() const { return next_time_; }

  /// Takes the event at next_time(), and returns the repairs whose ends it has drawn.
  const std::vector<SettledRepair>& take_event();

  /// Thins a candidate. The clock of one that is kept stops until resume_clock() or renew().
  bool keeps(const Candidate& candidate);
  /// Stops the clock of a unit that is in repair at time 0.
  void take_over(const Fault& fault);

  void resume_clock(const Fault& fault, double now);
  void renew(const Fault& fault, double now);

  const TiltRecord& finish(const Outcome& outcome);

  /// The hours of the last trajectory at each level of the backlog. Empty if nothing is steered.
  [[nodiscard]] std::span<const HoursAtLevel> hours_by_level() const;

 private:
  /// Units of one ageing mode that share a birth, and can fail from `since` on.
  struct Clocks {
    std::size_t mode = 0;
    double units = 0;
    double birth = 0;
    double since = never;
  };

  /// A tilted mode. Memoryless candidates that the idle factor will reject are not worth tilting,
  /// so only `shares` of them are.
  struct Source {
    std::size_t channel;
    double greatest_factor;
    double rate;                       // of candidates; 0 if the mode ages
    std::array<double, 2> shares;      // while the job is idle, and while it is busy
    const Steering::OfClass* steered;  // null if steering leaves it alone
    Clocks cohort;
  };

  /// The attempts of one restart from one rung on.
  struct Ascent {
    std::size_t channel;
    double ratio;  // their likelihood ratio, had the extreme event begun on that rung
  };

  void supply_delays();
  void add_source(std::size_t channel);
  void tilt_ladder();
  bool attempt_works(std::size_t rung, double end);
  bool tilted_attempt_works(std::size_t channel);
  void aim(std::uint32_t nodes_out, double running);
  double draw_delay(std::size_t channel);
  void stop_clock(Source& source, const Candidate& candidate);
  void run_until(Clocks& clocks, double now);
  void expose_memoryless(const Source& source);

  const Tilt& tilt_;
  const std::vector<Channel>& channels_;
  Model model_;
  TiltedDraws draws_;
  std::optional<Steering> steering_;               // if the tilt has an outlook
  std::optional<OpenRepairs> open_repairs_;        // likewise
  std::vector<std::optional<Source>> sources_;     // by mode
  std::vector<std::optional<std::size_t>> rungs_;  // the channel of each

  std::vector<Ascent> climb_;  // in progress
  bool climb_is_extreme_ = false;
  double now_ = 0;
  Phase phase_ = Phase::warming_up;
  std::array<double, 2> hours_{};  // of an idle and a busy job, since time 0
  double outages_ = 0;             // hours, when the phase began
  bool must_aim_ = false;
  double next_time_ = never;
  std::vector<Clocks> clocks_;  // that have left their cohort, by Fault::clock
};

}  // namespace faultline
