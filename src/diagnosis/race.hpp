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
  double seconds = 0;  // that the others waited for it in all, on average
};

/// The times of one communicator's members, collective by collective.
class Race {
 public:
  /// Steps of unlike length are at unlike places in the program. A phase has those within a factor
  /// of two.
  static constexpr std::size_t phases = 16;

  /// By phase, the share of its time inside the collective before in which a rank computes.
  using Overlaps = std::array<float, phases>;

  struct Rules {
    std::span<const std::uint32_t> stages;  // by seat; if given, each stage races by itself
    bool lossy = false;                     // records are missing
    double timing_error = 0;                // seconds that tell nothing
    bool staggered = false;  // it is a pair of stages, whose steps are not alike where it turns
    Overlaps overlaps{};
  };

  Race(const Activity::Group& group, const Rules& rules);

  [[nodiscard]] Series series(std::size_t seat) const;
  [[nodiscard]] std::size_t collectives() const { return collectives_; }
  [[nodiscard]] Latecomer latecomer() const;

  /// A rank that computes while a collective runs has that much less to do after it. This is the
  /// slope of the one against the other, or 0 where it could be chance. Members that are `slow` do
  /// not count, unless there are only two.
  [[nodiscard]] Overlaps overlaps(const std::vector<bool>& slow) const;

 private:
  struct Lap {
    std::uint32_t stage = 0;
    std::uint32_t records = 0;
    float computing = 0;
    float inside_before = 0;
    std::uint32_t seat = 0;
  };

  struct Sum {
    double own = 0;
    double others = 0;
  };

  /// The regression is done within each of so many stretches of time.
  static constexpr std::size_t stretches = 6;

  /// For the regression, with x the time inside a collective and y the computing after it.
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

  void compare(std::span<const Lap> stage, std::size_t part, std::size_t phase);
  void regress(std::span<const Lap> alike, std::size_t part, std::size_t phase);
  void note_last(std::span<const Step> steps);

  const Activity::Group* group_;
  Rules rules_;
  std::vector<std::array<Sum, Series::most>> sums_;
  std::array<std::vector<std::array<Moments, stretches>>, phases>
      moments_;  // by seat, for the phases that occur
  std::vector<Latecomer> lates_;
  std::vector<float> insides_;
  std::size_t collectives_ = 0;
};

}  // namespace faultline::diagnosis
