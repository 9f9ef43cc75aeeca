#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace faultline {

/// The billing windows from time 0 to `end`. What is left at the end is a window of its own if it
/// is at least half as long as one, and otherwise joins the last.
class Windows {
 public:
  Windows(double window, double end)
      : window_(window),
        end_(end),
        count_(static_cast<std::size_t>(std::max(1.0, std::floor(end / window + 0.5)))) {}

  [[nodiscard]] std::size_t count() const { return count_; }

  [[nodiscard]] double length(std::size_t index) const {
    return index + 1 < count_ ? window_ : end_ - static_cast<double>(index) * window_;
  }

 private:
  double window_;
  double end_;
  std::size_t count_;
};

/// Adds up an amount by window, while it is not yet known where the last window ends.
class WindowSums {
 public:
  explicit WindowSums(double window) : window_(window), per_hour_(1 / window) {}

  void restart() { sums_.clear(); }

  /// Adds `rate` for each hour between two times, which must be 0 or later.
  void add(double from, double to, double rate = 1) {
    for (auto index = static_cast<std::int64_t>(from * per_hour_); from < to; ++index) {
      const double edge = std::min(to, static_cast<double>(index + 1) * window_);
      at(static_cast<std::size_t>(index)) += rate * (edge - from);
      from = edge;
    }
  }

  /// Takes back the latest `amount`, down to `rounding`. It goes to `receiver` unless that is null.
  void take_back(double amount, double rounding, WindowSums* receiver) {
    while (amount > rounding && !sums_.empty()) {
      const double taken = std::min(amount, sums_.back());
      if (receiver != nullptr) receiver->at(sums_.size() - 1) += taken;
      amount -= taken;
      if ((sums_.back() -= taken) <= 0) sums_.pop_back();
    }
  }

  /// Gives a sum for each window. Nothing can be added afterwards.
  const std::vector<double>& close(const Windows& windows) {
    for (std::size_t index = windows.count(); index < sums_.size(); ++index) {
      sums_[windows.count() - 1] += sums_[index];
    }
    sums_.resize(windows.count());
    return sums_;
  }

 private:
  double& at(std::size_t index) {
    if (index >= sums_.size()) [[unlikely]] {
      sums_.resize(index + 1);
    }
    return sums_[index];
  }

  double window_;
  double per_hour_;
  std::vector<double> sums_;
};

/// Adds up the hours that units are down, by account and window. Only the two ends of an outage are
/// noted, so it costs the same however many windows it covers.
class DownHours {
 public:
  DownHours(double window, std::size_t accounts)
      : window_(window), per_hour_(1 / window), accounts_(accounts) {}

  void restart() { cells_.clear(); }

  /// Makes room for times up to `until`.
  void reach(double until) {
    const auto rows = static_cast<std::size_t>(std::max(0.0, until) * per_hour_) + 1;
    cells_.resize(rows * accounts_);
  }

  void add(std::size_t account, double from, double to) {
    note(&Cell::begun, account, from);
    note(&Cell::ended, account, to);
  }

  /// Calls `take(account, window, hours)` for each. Nothing can be added afterwards.
  void close(const Windows& windows, auto take) {
    cells_.resize((windows.count() + 1) * accounts_);
    for (std::size_t index = 0; index < windows.count(); ++index) {
      const bool is_last = index + 1 == windows.count();
      for (std::size_t account = 0; account < accounts_; ++account) {
        const Cell& cell = cells_[index * accounts_ + account];
        Cell& next = cells_[(index + 1) * accounts_ + account];
        next.begun.count += cell.begun.count - cell.ended.count;
        take(account, index, hours_in(cell) + (is_last ? hours_in(next) : 0));
      }
    }
  }

 private:
  struct Instants {
    std::int64_t count = 0;
    double hours_into_window = 0;  // in all
  };

  /// The outages that begin and end in a window. In close(), those that were under way begin at
  /// its start.
  struct Cell {
    Instants begun;
    Instants ended;
  };

  void note(Instants Cell::*which, std::size_t account, double time) {
    const auto index = static_cast<std::int64_t>(time * per_hour_);
    Instants& instants = cells_[static_cast<std::size_t>(index) * accounts_ + account].*which;
    ++instants.count;
    instants.hours_into_window += time - static_cast<double>(index) * window_;
  }

  [[nodiscard]] double hours_in(const Cell& cell) const {
    return static_cast<double>(cell.begun.count - cell.ended.count) * window_ +
           (cell.ended.hours_into_window - cell.begun.hours_into_window);
  }

  double window_;
  double per_hour_;
  std::size_t accounts_;
  std::vector<Cell> cells_;  // by window, then by account
};

}  // namespace faultline
