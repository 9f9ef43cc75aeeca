#pragma once

#include "reference/world.hpp"

namespace faultline::reference {

/// Decides when units fail. A unit has a clock for each mode, which is drawn again whenever the
/// factor on its hazard changes.
class Hazards {
 public:
  using Strike = std::function<void(const Incident&)>;

  Hazards(World& world, const std::vector<FailureSpec>& modes, Strike strike);

  void start();

  /// The fault rate of the units that the job starts on, if all modes are independent crashes.
  [[nodiscard]] double first_fault_rate() const;

  [[nodiscard]] bool in_service(const Incident& incident) const;

  void refresh(Span span);
  void refresh_all();
  void refresh_job_dependent();
  void renew(const Incident& incident);

  void cure(std::size_t node);
  void replace(std::size_t node);
  void relapse_later(const Incident& incident);
  void apply_thermal_cycle();

  void report(double end);

 private:
  struct Clock {
    std::size_t law;
    Incident incident;
    double birth;
    double hazard_at_horizon;  // cumulative, since the birth
    double factor = 0;
    std::uint64_t version = 0;
  };

  void add_clocks(const FailureSpec& mode);
  [[nodiscard]] double factor_of(const Clock& clock) const;
  void refresh(std::size_t index);
  void fire(Incident incident);
  void impose(const Incident& incident);
  void burst(const Incident& cause);
  std::vector<std::size_t> spread(Incident& cause);
  void plan(const FailureSpec& mode, std::size_t turn);
  void start_replay();
  void start_bad_weeks();
  void start_drift();
  [[nodiscard]] bool drifts(const FailureSpec& mode) const;
  void set_lemon(std::size_t node, bool lemon);
  std::vector<std::size_t> shuffled(Span span);
  std::vector<std::size_t> neighbours(Span span, std::int64_t count);

  World& world_;
  const std::vector<FailureSpec>& modes_;
  Strike strike_;
  std::vector<LifetimeLaw> laws_;
  std::vector<Clock> clocks_;
  std::vector<std::vector<std::size_t>> clocks_of_node_;
  std::vector<std::size_t> job_dependent_;
  std::vector<bool> lemon_;
  std::vector<std::uint64_t> lemon_version_;
  std::vector<std::pair<double, double>> bad_periods_;
  bool bad_week_ = false;
  std::vector<double> drift_path_;  // for each hour
  double drift_ = 1;
};

}  // namespace faultline::reference
