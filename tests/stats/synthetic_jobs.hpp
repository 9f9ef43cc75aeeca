#pragma once

#include <array>
#include <cmath>
#include <random>

#include "faultline/measures/measure.hpp"
#include "faultline/parallel/experiment.hpp"

namespace faultline::test {

/// A made-up cluster of many jobs whose statistics have closed forms. A job waits not at all, or
/// for a lognormal time. Half of the variance of its logarithm is common to the whole trajectory,
/// so the jobs of one trajectory are far from independent.
struct SyntheticJobs {
  static constexpr double never_wait = 0.3;
  static constexpr double sigma = 1;

  PooledValues waits;        // weighted by size
  PooledValues large_waits;  // of the jobs of 8 nodes
  PooledValues retries;      // 0, 1, 2 or 3, each as likely
  double jobs = 0;
  double on_time = 0;  // jobs that waited at most 1 h

  /// Every wait is `factor` times as long as it would be otherwise.
  void sample(std::uint64_t seed, std::uint64_t trajectory, double factor = 1) {
    std::mt19937_64 random(seed * 1'000'003 + trajectory);
    std::normal_distribution normal(0.0, sigma / std::sqrt(2.0));
    for (PooledValues* each : {&waits, &large_waits, &retries}) each->clear();
    const double common = normal(random);
    const std::uint64_t count = 50 + random() % 101;
    jobs = static_cast<double>(count);
    on_time = 0;
    for (std::uint64_t job = 0; job < count; ++job) {
      const bool at_once = std::bernoulli_distribution(never_wait)(random);
      const double wait = at_once ? 0 : factor * std::exp(common + normal(random));
      const std::uint32_t nodes = random() % 4 == 0 ? 8 : 1;
      waits.add(wait, nodes);
      if (nodes == 8) large_waits.add(wait);
      retries.add(static_cast<double>(random() % 4));
      on_time += wait <= 1 ? 1 : 0;
    }
  }

  static double mean_wait() { return (1 - never_wait) * std::exp(sigma * sigma / 2); }

  static double share_up_to(double wait) {
    return never_wait + (1 - never_wait) * std::erfc(-std::log(wait) / sigma / std::sqrt(2.0)) / 2;
  }

  static double wait_quantile(double level) {
    if (level <= never_wait) return 0;
    double low = 1e-9;
    double high = 1e9;
    for (int step = 0; step < 60; ++step) {
      const double middle = std::sqrt(low * high);
      (share_up_to(middle) < level ? low : high) = middle;
    }
    return high;
  }

  /// The measures read this, as an Outcome has no place for made-up figures.
  static SyntheticJobs& latest() {
    thread_local SyntheticJobs own;
    return own;
  }
};

/// A user's name that neither HDF5 nor a dotted path could take as it is.
inline constexpr const char* odd_job_name = "llama 3.1/b";

/// There is no goodput, no wall time and no ledger among these.
inline Measures synthetic_measures() {
  const auto number = [](double SyntheticJobs::*field) {
    return [field](const Outcome&) { return SyntheticJobs::latest().*field; };
  };
  const auto values = [](PooledValues SyntheticJobs::*field) {
    return
        [field](const Outcome&) -> const PooledValues& { return SyntheticJobs::latest().*field; };
  };
  const auto none = [](const Outcome&) { return 0.0; };
  const auto idle = [](const Outcome&) { return SyntheticJobs::latest().jobs / 4; };
  return {
      {{"jobs", "small"},
       "submitted",
       "jobs submitted",
       Quantity::count,
       Better::more,
       Report::distribution,
       number(&SyntheticJobs::jobs)},
      pooled_measure({"jobs", "small"}, "queue_time", "time in the queue", Quantity::time,
                     Better::less, values(&SyntheticJobs::waits), Prominence::headline),
      ratio_measure({"jobs", "small"}, "service_reliability", "a job met its deadline",
                    Quantity::flag, Better::more, number(&SyntheticJobs::on_time),
                    number(&SyntheticJobs::jobs)),
      pooled_measure({"jobs", "small", "by_size", "8"}, "queue_time", "time in the queue",
                     Quantity::time, Better::less, values(&SyntheticJobs::large_waits),
                     Prominence::detail),
      pooled_measure({"jobs", odd_job_name}, "retries", "retries of a job", Quantity::count,
                     Better::less, values(&SyntheticJobs::retries)),
      ratio_measure({"jobs", "statistic"}, "goodput", "a ratio of nothing", Quantity::fraction,
                    Better::more, none, none),
      ratio_measure({"cluster", "time"}, "idle", "share of idle node-hours", Quantity::fraction,
                    Better::less, idle, number(&SyntheticJobs::jobs)),
      {{"cluster"},
       "node_hours",
       "node-hours held",
       Quantity::node_time,
       Better::less,
       Report::mean,
       number(&SyntheticJobs::jobs)},
  };
}

class SyntheticSampler : public Sampler {
 public:
  explicit SyntheticSampler(std::uint64_t seed, double factor = 1) : seed_(seed), factor_(factor) {}

  bool sample(std::uint64_t trajectory, std::span<double> row, std::span<std::int64_t> /*counters*/,
              const std::atomic<bool>& /*cancelled*/) override {
    SyntheticJobs::latest().sample(seed_, trajectory, factor_);
    fill_row(measures_, {}, row, details_);
    return true;
  }

  [[nodiscard]] const RowDetails* details() const override { return &details_; }

  void add_to(Tally& tally, std::uint64_t trajectory) {
    std::vector<double> row(measures_.size());
    sample(trajectory, row, {}, false);
    tally.add_row(trajectory, row, details_);
  }

 private:
  Measures measures_ = synthetic_measures();
  std::uint64_t seed_;
  double factor_;
  RowDetails details_;
};

inline Tally synthetic_tally(std::uint64_t seed, std::uint64_t first, std::uint64_t end) {
  Tally tally = empty_tally({}, synthetic_measures());
  SyntheticSampler sampler(seed);
  for (std::uint64_t trajectory = first; trajectory < end; ++trajectory)
    sampler.add_to(tally, trajectory);
  return tally;
}

}  // namespace faultline::test
