#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace faultline {

/// What the mechanisms do, beside faults, repairs and phases. Each is counted, and shows in traces.
enum class Happening : std::uint8_t {
  bad_week_begins,
  bad_week_ends,
  turns_lemon,
  lemon_fails,
  lemon_cured,
  burst,
  spreads,
  automatic_repair,  // these three in the order of Stage
  manual_repair,
  burn_in,
  held,
  uncured,
  retired,
  cold_spare,
  borrowed,
  vacated,
  occupied,
  cut_off,
  in_process,  // these four in the order of Rung
  in_job,
  requeue,
  person,
  from_memory,  // these three in the order of Tier
  from_disk,
  from_file_system,
  shrinks,
  stalls,
  rejoins,
  drain,
  straggler_found,
  straggler_clears,
  corruption_found,
  localised,
  misdiagnosis,
  relapse,
  rate_drifts,
  after_hours,
};
inline constexpr std::size_t happening_count = static_cast<std::size_t>(Happening::after_hours) + 1;

constexpr Happening after(Happening first, std::size_t steps) {
  return static_cast<Happening>(static_cast<std::size_t>(first) + steps);
}

struct Note {
  double time;
  Happening what;
  std::optional<std::uint32_t> subject;  // most often a node
};

/// Time that running slowly added to kept work, evenly between two instants.
struct Slowdown {
  double start;
  double end;
  double hours;
  std::optional<std::uint32_t> mode;  // none if no fault is to blame
};

struct HappeningText {
  std::string_view name;
  std::string_view sentence;  // with {} for its subject
};

HappeningText text_of(Happening happening);

}  // namespace faultline
