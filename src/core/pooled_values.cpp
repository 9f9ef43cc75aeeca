#include "faultline/core/pooled_values.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace faultline {

void PooledValues::add(const PooledValues& other) {
  for (const LogBins::Index index : other.occupied_) {
    std::uint64_t& held = bins_[index];
    if (held == 0) occupied_.push_back(index);
    held += other.bins_.weight(index);
  }
  totals_ = {.count = totals_.count + other.totals_.count,
             .weight = totals_.weight + other.totals_.weight,
             .sum = totals_.sum + other.totals_.sum,
             .squares = totals_.squares + other.totals_.squares,
             .least = std::min(totals_.least, other.totals_.least),
             .greatest = std::max(totals_.greatest, other.totals_.greatest)};
}

void PooledValues::clear() {
  for (const LogBins::Index index : occupied_) bins_[index] = 0;
  occupied_.clear();
  totals_ = {};
}

void PooledValues::refuse(double value) {
  throw std::domain_error(fmt::format("a pooled value must be from 0 to 2^63, and not {}", value));
}

}  // namespace faultline
