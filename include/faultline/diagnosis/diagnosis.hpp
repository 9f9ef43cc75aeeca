#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "faultline/diagnosis/telemetry.hpp"

namespace faultline::diagnosis {

enum class Syndrome {
  communication_hang,
  non_communication_hang,
  slow_communication,
  slow_computation,
  mismatch  // the members of a group made unlike calls
};

/// C4D's four, which faulty hardware can cause.
inline constexpr std::array syndromes{Syndrome::communication_hang,
                                      Syndrome::non_communication_hang,
                                      Syndrome::slow_communication, Syndrome::slow_computation};

constexpr bool is_hang(Syndrome syndrome) {
  return syndrome == Syndrome::communication_hang || syndrome == Syndrome::non_communication_hang;
}

constexpr bool is_slowdown(Syndrome syndrome) {
  return syndrome == Syndrome::slow_communication || syndrome == Syndrome::slow_computation;
}

/// What is at fault. A sender or a receiver is one direction of a rank's traffic.
enum class Part { rank, node, sender, receiver, connection };

/// The names that JSON, scenarios and options use.
std::string name_of(Syndrome syndrome);
std::string name_of(Part part);

struct Suspect {
  Part part = Part::rank;
  std::vector<RankId> ranks;  // for a connection, the source and then the destination

  bool operator==(const Suspect&) const = default;
};

/// The nodes of these ranks, sorted and distinct.
std::vector<std::uint32_t> nodes_of(const Telemetry& telemetry, const std::vector<RankId>& ranks);

/// What to do about a finding's suspect.
enum class Remedy { drain, fix_program, check_design };

struct Finding {
  Syndrome syndrome{};
  std::optional<Suspect> suspect{};
  std::vector<std::string> evidence{};
  double slowdown = 0;  // 0.2 if it takes 20% longer than its peers; 0 for a hang
  Remedy remedy = Remedy::drain;
};

/// A cell of the delay matrix.
struct Delay {
  RankId source = 0;
  RankId destination = 0;
  double ratio = 1;  // its time per byte, relative to similar connections
};

enum class Verdict { healthy, faulty, not_enough_evidence };

struct Diagnosis {
  Verdict verdict = Verdict::healthy;
  std::vector<Finding> findings;   // mismatches, hangs, and then the largest slowdown
  std::vector<std::string> notes;  // what was assumed, or could not be checked
  std::vector<Delay> delays{};
  std::vector<std::uint32_t> drain{};  // nodes, in the order of their ranks
};

struct Thresholds {
  double hang_seconds = 30;
  double slowdown = 0.1;
};

Diagnosis diagnose(const Telemetry& telemetry, const Thresholds& thresholds = {});

std::string diagnosis_text(const Telemetry& telemetry, const Diagnosis& diagnosis);
std::string diagnosis_json(const Telemetry& telemetry, const Diagnosis& diagnosis);

/// The nodes to drain as Slurm writes them: gpu[03-04,17]. Throws InputError if one has no name, or
/// a name that Slurm or a shell would read as more than text.
std::string drain_list(const Telemetry& telemetry, const Diagnosis& diagnosis);

}  // namespace faultline::diagnosis
