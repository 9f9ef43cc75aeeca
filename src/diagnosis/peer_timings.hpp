#pragma once

#include <vector>

#include "diagnosis/activity.hpp"
#include "diagnosis/series.hpp"

namespace faultline::diagnosis {

/// The member that the others of a communicator wait for most.
struct Latecomer {
  RankId rank = 0;
  std::size_t times_last = 0;
  std::size_t collectives = 0;
  double seconds = 0;  // the mean total time that another member waited for it
};

/// The times of one communicator's members, collective by collective.
class PeerTimings {
 public:
  /// Steps of different length are at different points in the program. A phase holds the steps
  /// whose lengths are within a factor of two.
  static constexpr std::size_t phases = 16;

  /// By phase, the share of the previous collective's time during which a rank also computes.
  using Overlaps = std::array<float, phases>;

  struct Rules {
    // By participant; if given, each stage is compared by itself.
    std::span<const std::uint32_t> stages;
    bool lossy = false;       // records are missing
    double timing_error = 0;  // differences below this many seconds are ignored
    // The group is two adjacent stages, which differ where the pipeline turns.
    bool staggered = false;
    Overlaps overlaps{};
  };

  PeerTimings(const Activity::Group& group, const Rules& rules);

  [[nodiscard]] Series series(std::size_t participant) const;
  [[nodiscard]] std::size_t collectives() const { return collectives_; }
  [[nodiscard]] Latecomer latecomer() const;

  /// A rank that computes while a collective runs has that much less to do after it. This returns
  /// the slope of that regression, or 0 where it could be chance. Members that are `slow` do not
  /// count, unless there are only two.
  [[nodiscard]] Overlaps overlaps(const std::vector<bool>& slow) const;

 private:
  struct Sample {
    std::uint32_t stage = 0;
    std::uint32_t records = 0;
    float computing = 0;
    float inside_before = 0;
    std::uint32_t participant = 0;
  };

  struct Sum {
    double own = 0;
    double others = 0;
  };

  /// The regression is done within each of this many stretches of time.
  static constexpr std::size_t stretches = 6;

  /// The sums of the regression, with x the time inside a collective and y the computing after it.
  struct Moments {
    double count = 0;
    double x = 0;
    double y = 0;
    double xx = 0;
    double xy = 0;
    double yy = 0;

    void add(const Moments& more);
    [[nodiscard]] Moments centred() const;
  };

  void compare(std::span<const Sample> stage, std::size_t part, std::size_t phase);
  void regress(std::span<const Sample> alike, std::size_t part, std::size_t phase);
  void note_last(std::span<const Step> steps);

  const Activity::Group* group_;
  Rules rules_;
  std::vector<std::array<Sum, Series::most>> sums_;
  std::array<std::vector<std::array<Moments, stretches>>, phases>
      moments_;  // by phase and participant
  std::vector<Latecomer> latecomers_;
  std::vector<float> insides_;
  std::size_t collectives_ = 0;
};

}  // namespace faultline::diagnosis
