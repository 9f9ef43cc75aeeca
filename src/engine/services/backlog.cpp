#include "engine/services/backlog.hpp"

namespace faultline {

Backlog::Flow Backlog::plan_with_queue(double now, double demand, double capacity) {
  if (empty()) oldest_ = now;
  if (empty() || arrivals_.back().rate != demand) arrivals_.push_back({now, demand});
  while (arrivals_.size() > 1 && (arrivals_[1].since <= oldest_ || arrivals_[0].rate == 0)) {
    arrivals_.pop_front();
    oldest_ = std::max(oldest_, arrivals_[0].since);
  }
  const double rate = arrivals_[0].rate;
  if (rate == 0) {
    clear();
    return {};
  }

  const double wait = now - oldest_;
  const bool runs_out_of_patience = capacity < rate && wait + instant >= patience_;
  speed_ = runs_out_of_patience ? 1 : capacity / rate;
  until_ = never;
  if (arrivals_.size() > 1 && speed_ > 0) {
    oldest_then_ = arrivals_[1].since;
    until_ = now + (oldest_then_ - oldest_) / speed_;
  } else if (speed_ > 1) {
    oldest_then_ = until_ = now + wait / (speed_ - 1);
  }
  if (speed_ < 1) {
    const double impatient = now + (patience_ - wait) / (1 - speed_);
    if (impatient < until_) {
      until_ = impatient;
      oldest_then_ = impatient - patience_;
    }
  }
  return {
      .answered = capacity, .shed = runs_out_of_patience ? rate - capacity : 0, .until = until_};
}

double Backlog::size(double now) const {
  double requests = 0;
  for (std::size_t index = arrivals_.size(); index-- > 0;) {
    const double from = std::max(arrivals_[index].since, oldest_);
    requests += arrivals_[index].rate * std::max(0.0, std::exchange(now, from) - from);
  }
  return requests;
}

}  // namespace faultline
