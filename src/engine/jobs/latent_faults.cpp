#include "engine/jobs/latent_faults.hpp"

#include <algorithm>

namespace faultline {

void LatentFaults::clear() {
  next_number_ = 0;
  searched_ = 0;
  all_.clear();
  others_due_.clear();
  corruptions_due_.clear();
  stragglers_.clear();
  corruptions_.clear();
  unfindable_.clear();
  passing_.clear();
  one_off_corruptions_.clear();
  in_units_.clear();
  onsets_.clear();
}

void LatentFaults::add(const LatentFault& latent, const TieredProgress& progress) {
  const bool unfindable = latent.corrupts && latent.due == never;
  // Of corruptions that nobody will find, the first is the last to be rolled back.
  if (unfindable && !latent.in_unit && !unfindable_.empty() &&
      !all_.at(*unfindable_.begin()).in_unit) {
    return;
  }
  const Number number = next_number_++;
  LatentFault& added = all_.emplace_hint(all_.end(), number, latent)->second;
  if (latent.slowdown > 1) stragglers_.emplace(latent.slowdown, latent.fault.mode);
  if (latent.in_unit) {
    in_units_[size_of(latent.fault)].emplace(latent.fault.first_node, number);
  } else {
    (latent.corrupts ? one_off_corruptions_ : passing_).insert(number);
  }
  if (!latent.corrupts) {
    others_due_.emplace(std::min(latent.due, latent.clears), number);
    return;
  }
  added.due += searched_;
  corruptions_due_.emplace(added.due, number);
  corruptions_.insert(number);
  if (unfindable) unfindable_.insert(number);
  onsets_.push_back({number, progress.now().total(), progress.last_written()});
}

LatentFault LatentFaults::pop() {
  if (others_due_.empty()) return pop_corruption();
  if (corruptions_due_.empty()) return remove(others_due_.begin()->second);
  const std::pair corruption(next_discovery(), corruptions_due_.begin()->second);
  return remove(std::min(corruption, *others_due_.begin()).second);
}

void LatentFaults::follow_roll_back(const TieredProgress& progress) {
  while (!passing_.empty()) remove(*passing_.begin());

  const double now = progress.now().total();
  Number first_undone = next_number_;
  for (; !onsets_.empty() && onsets_.back().since >= now; onsets_.pop_back()) {
    first_undone = onsets_.back().first;
  }
  // The clean checkpoint may not have been persisted.
  const ProgressPoint& written = progress.last_written();
  for (std::size_t i = onsets_.size(); i-- > 0 && onsets_[i].clean.total() > written.total();) {
    onsets_[i].clean = written;
  }
  if (first_undone == next_number_) return;
  onsets_.push_back({first_undone, now, written});
  while (!one_off_corruptions_.empty() && *one_off_corruptions_.rbegin() >= first_undone) {
    remove(*one_off_corruptions_.rbegin());
  }
}

void LatentFaults::review_released(const ProgressPoint& now, Allocation& nodes) {
  for (auto& [size, by_node] : in_units_) {
    for (const std::uint32_t node : nodes.released()) {
      const std::uint32_t first = node - node % size;
      for (auto entry = by_node.lower_bound({first, 0});
           entry != by_node.end() && entry->first == first;) {
        const Number number = (entry++)->second;
        const Fault& fault = all_.at(number).fault;
        if (!nodes.holds(fault)) leave_unit(number, now);
      }
    }
  }
}

void LatentFaults::leave_all_units(const ProgressPoint& now) {
  for (auto& [size, by_node] : in_units_) {
    while (!by_node.empty()) leave_unit(by_node.begin()->second, now);
  }
}

void LatentFaults::list_in_units(double uptime, std::vector<LatentFault>& faults) const {
  for (const auto& [size, by_node] : in_units_) {
    for (const auto& [node, number] : by_node) {
      LatentFault& latent = faults.emplace_back(all_.at(number));
      latent.due = std::max(0.0, latent.due - uptime - (latent.corrupts ? searched_ : 0));
      latent.clears -= uptime;
    }
  }
}

bool LatentFaults::has_in_unit(const Fault& fault) const {
  const auto units = in_units_.find(size_of(fault));
  if (units == in_units_.end()) return false;
  for (auto entry = units->second.lower_bound({fault.first_node, 0});
       entry != units->second.end() && entry->first == fault.first_node; ++entry) {
    if (all_.at(entry->second).fault.mode == fault.mode) return true;
  }
  return false;
}

void LatentFaults::leave_unit(Number number, const ProgressPoint& now) {
  LatentFault& latent = all_.at(number);
  if (!latent.corrupts || !taints(number, now)) {
    remove(number);
    return;
  }
  in_units_[size_of(latent.fault)].erase({latent.fault.first_node, number});
  latent.in_unit = false;
  one_off_corruptions_.insert(number);
}

std::optional<LatentFault> LatentFaults::first_findable(const ProgressPoint& mark) const {
  const auto first = std::ranges::find_if(
      corruptions_, [&](Number number) { return !unfindable_.contains(number); });
  if (first == corruptions_.end() || !taints(*first, mark)) return std::nullopt;
  LatentFault latent = all_.at(*first);
  latent.clean = onset_of(*first).clean;
  return latent;
}

const LatentFaults::Onset& LatentFaults::onset_of(Number number) const {
  return *std::prev(std::ranges::upper_bound(onsets_, number, {}, &Onset::first));
}

LatentFault LatentFaults::remove(Number number) {
  LatentFault latent = all_.extract(number).mapped();
  if (latent.slowdown > 1)
    stragglers_.erase(stragglers_.find({latent.slowdown, latent.fault.mode}));
  if (latent.in_unit) {
    in_units_[size_of(latent.fault)].erase({latent.fault.first_node, number});
  } else {
    (latent.corrupts ? one_off_corruptions_ : passing_).erase(number);
  }
  if (!latent.corrupts) {
    others_due_.erase({std::min(latent.due, latent.clears), number});
    return latent;
  }
  corruptions_due_.erase({latent.due, number});
  corruptions_.erase(number);
  unfindable_.erase(number);
  latent.clean = onset_of(number).clean;
  if (corruptions_.empty()) onsets_.clear();
  return latent;
}

}  // namespace faultline
