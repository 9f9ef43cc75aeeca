#include "engine/job/ailments.hpp"

#include <algorithm>

namespace faultline {

void Ailments::clear() {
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

void Ailments::add(const Ailment& ailment, const TieredProgress& progress) {
  const bool unfindable = ailment.corrupts && ailment.due == never;
  // Of corruptions that nobody will find, the first is the last to be rolled back.
  if (unfindable && !ailment.in_unit && !unfindable_.empty() &&
      !all_.at(*unfindable_.begin()).in_unit) {
    return;
  }
  const Number number = next_number_++;
  Ailment& added = all_.emplace_hint(all_.end(), number, ailment)->second;
  if (ailment.slowdown > 1) stragglers_.emplace(ailment.slowdown, ailment.fault.mode);
  if (ailment.in_unit) {
    in_units_[size_of(ailment.fault)].emplace(ailment.fault.first_node, number);
  } else {
    (ailment.corrupts ? one_off_corruptions_ : passing_).insert(number);
  }
  if (!ailment.corrupts) {
    others_due_.emplace(std::min(ailment.due, ailment.clears), number);
    return;
  }
  added.due += searched_;
  corruptions_due_.emplace(added.due, number);
  corruptions_.insert(number);
  if (unfindable) unfindable_.insert(number);
  onsets_.push_back({number, progress.now().total(), progress.last_written()});
}

Ailment Ailments::pop() {
  if (others_due_.empty()) return pop_corruption();
  if (corruptions_due_.empty()) return remove(others_due_.begin()->second);
  const std::pair corruption(next_discovery(), corruptions_due_.begin()->second);
  return remove(std::min(corruption, *others_due_.begin()).second);
}

void Ailments::follow_roll_back(const TieredProgress& progress) {
  while (!passing_.empty()) remove(*passing_.begin());

  const double now = progress.now().total();
  Number first_undone = next_number_;
  for (; !onsets_.empty() && onsets_.back().since >= now; onsets_.pop_back()) {
    first_undone = onsets_.back().first;
  }
  // The clean checkpoint may not have been persisted.
  const Mark& written = progress.last_written();
  for (std::size_t i = onsets_.size(); i-- > 0 && onsets_[i].clean.total() > written.total();) {
    onsets_[i].clean = written;
  }
  if (first_undone == next_number_) return;
  onsets_.push_back({first_undone, now, written});
  while (!one_off_corruptions_.empty() && *one_off_corruptions_.rbegin() >= first_undone) {
    remove(*one_off_corruptions_.rbegin());
  }
}

void Ailments::review_released(const Mark& now, ManagedFleet& fleet) {
  for (auto& [size, by_node] : in_units_) {
    for (const std::uint32_t node : fleet.released()) {
      const std::uint32_t first = node - node % size;
      for (auto entry = by_node.lower_bound({first, 0});
           entry != by_node.end() && entry->first == first;) {
        const Number number = (entry++)->second;
        const Fault& fault = all_.at(number).fault;
        if (!fleet.holds(modes_[fault.mode], fault)) leave_unit(number, now);
      }
    }
  }
}

void Ailments::leave_unit(Number number, const Mark& now) {
  Ailment& ailment = all_.at(number);
  if (!ailment.corrupts || !taints(number, now)) {
    remove(number);
    return;
  }
  in_units_[size_of(ailment.fault)].erase({ailment.fault.first_node, number});
  ailment.in_unit = false;
  one_off_corruptions_.insert(number);
}

std::optional<Ailment> Ailments::first_findable(const Mark& mark) const {
  const auto first = std::ranges::find_if(
      corruptions_, [&](Number number) { return !unfindable_.contains(number); });
  if (first == corruptions_.end() || !taints(*first, mark)) return std::nullopt;
  Ailment ailment = all_.at(*first);
  ailment.clean = onset_of(*first).clean;
  return ailment;
}

const Ailments::Onset& Ailments::onset_of(Number number) const {
  return *std::prev(std::ranges::upper_bound(onsets_, number, {}, &Onset::first));
}

Ailment Ailments::remove(Number number) {
  Ailment ailment = all_.extract(number).mapped();
  if (ailment.slowdown > 1)
    stragglers_.erase(stragglers_.find({ailment.slowdown, ailment.fault.mode}));
  if (ailment.in_unit) {
    in_units_[size_of(ailment.fault)].erase({ailment.fault.first_node, number});
  } else {
    (ailment.corrupts ? one_off_corruptions_ : passing_).erase(number);
  }
  if (!ailment.corrupts) {
    others_due_.erase({std::min(ailment.due, ailment.clears), number});
    return ailment;
  }
  corruptions_due_.erase({ailment.due, number});
  corruptions_.erase(number);
  unfindable_.erase(number);
  ailment.clean = onset_of(number).clean;
  if (corruptions_.empty()) onsets_.clear();
  return ailment;
}

}  // namespace faultline
