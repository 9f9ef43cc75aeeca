#include "workload/network.hpp"

#include <algorithm>

#include "faultline/core/arithmetic.hpp"

namespace faultline::workload {
namespace {

// These are assumed, for all GPUs.
constexpr double nvlink_hop_seconds = 2e-6;
constexpr double network_hop_seconds = 1e-5;

double whole_power(double base, std::uint64_t exponent) {
  double result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) result *= base;
  }
  return result;
}

}  // namespace

Group::Group(const Task& task, Traffic traffic, std::int64_t members, std::int64_t stride)
    : members_(members),
      near_(std::clamp<std::int64_t>(task.nvlink_gpus() / stride, 1, members)),
      domains_(divide_up(members, near_)),
      nvlink_(task.gpu.nvlink_gb_s * 1e9 * task.gpu.efficiency.nvlink),
      nic_(task.gpu.nic_gb_s * 1e9 * task.gpu.efficiency.nic) {
  if (domains_ > 1) nic_ *= task.site.nic_share(traffic);
}

/// NCCL has only rings for this: members - 1 steps, each at the pace of the slowest link. Every
/// member of a domain has a ring of its own leave through its NIC.
double Group::all_gather(double bytes, double calls) const {
  const double latency =
      real(members_ - domains_) * nvlink_hop_seconds + real(domains_ - 1) * network_hop_seconds;
  const double rate = domains_ == 1 ? nvlink_
                      : near_ == 1  ? nic_
                                    : std::min(nvlink_, real(near_) * nic_);
  return calls * latency + bytes * (1 - 1 / real(members_)) / rate;
}

/// A token crosses the network once for each other domain that wants it.
double Group::all_to_all(double bytes, double copies) const {
  const auto others_reached = [&](std::int64_t places) {
    const double missed = whole_power(1 - 1 / real(places), static_cast<std::uint64_t>(copies));
    return real(places - 1) * (1 - missed);
  };
  const double inside = bytes * others_reached(near_ * domains_) / nvlink_;
  const double between = bytes * others_reached(domains_) / nic_;
  return pass_on(0) + std::max(near_ > 1 ? inside : 0, between);
}

double Group::pass_on(double bytes) const {
  if (domains_ > 1) return network_hop_seconds + bytes / nic_;
  return near_ > 1 ? nvlink_hop_seconds + bytes / nvlink_ : 0;
}

double exposed(double communication, double computation, double share) {
  return communication - share * std::min(communication, computation);
}

}  // namespace faultline::workload
