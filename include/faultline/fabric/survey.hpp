#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "faultline/fabric/plan.hpp"

// A report on a fabric with given faults, as `faultline fabric` prints it.
namespace faultline {

/// A fault that the user names. The unit `node` means a server that is down.
struct GivenFault {
  Unit unit = Unit::link;
  NetworkFaultSpec how;
  std::uint32_t number = 0;
};

/// Returns how many units the fabric has of the fault's kind and tier.
std::uint32_t units_like(const FabricPlan& plan, const GivenFault& fault);
std::string name_of(const FabricPlan& plan, const GivenFault& fault);

/// Bus bandwidth, as a share of that on a non-blocking fabric. It varies only under ECMP.
struct BusBandwidth {
  static constexpr std::array percentiles{1, 10, 50, 90, 99};

  double mean = 0;
  double standard_error = 0;  // from sampling ECMP's hashings
  std::array<double, percentiles.size()> at{};
};

/// Traffic offered to one direction of a link, over its capacity. Above 1 it slows its flows.
struct LinkLoad {
  std::string from;
  std::string to;
  double load = 0;
};

/// The number of link directions with each load, which is rounded to 0.05.
using LoadCounts = std::map<double, std::uint64_t>;

struct CollectiveSurvey {
  Collective collective = Collective::data;
  double share = 0;
  BusBandwidth bus_bandwidth;
  std::vector<LinkLoad> hottest;  // under ECMP, these two are for the median hashing
  std::vector<LoadCounts> loads_by_tier;
};

struct FabricSurvey {
  Routing routing = Routing::ecmp;
  double pace = 1;
  std::size_t hashings = 0;  // how many the bus bandwidths are averaged over
  std::vector<std::uint32_t> cut_off;
  std::vector<CollectiveSurvey> collectives;
};

/// Each fault's number must be below its `units_like`.
FabricSurvey survey(const FabricPlan& plan, std::span<const GivenFault> faults = {});

struct PlannedPath {
  Collective collective = Collective::data;
  bool of_job = true;
  std::uint32_t connection = 0;
  std::uint32_t queue_pair = 0;
  double share = 0;                // of the connection's bytes
  std::vector<std::string> stops;  // from the sender to the receiver
};

/// Calls `visit` for each path of each queue pair. The plan's routing must be C4P.
void each_planned_path(const FabricPlan& plan, std::span<const GivenFault> faults,
                       const std::function<void(const PlannedPath&)>& visit);

}  // namespace faultline
