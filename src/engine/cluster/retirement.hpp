#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "engine/sparse_table.hpp"
#include "faultline/engine/model.hpp"

namespace faultline {

/// Each node's faults and score, and the rules that retire it.
class Retirement {
 public:
  /// The times of a node's earlier faults, in order.
  using History = std::function<const std::vector<double>&(std::uint32_t node)>;

  /// With no `history`, every record starts clean.
  Retirement(const std::optional<RetirementPlan>& plan, std::uint32_t nodes, History history = {})
      : plan_(plan), records_(plan ? nodes : 0), history_(std::move(history)) {}

  void restart() {
    records_.forget();
    faults_.clear();
  }

  /// Notes a fault. True if the node is to be retired; its successor then has a clean record.
  bool must_retire_after_fault(std::uint32_t node, double now) {
    return plan_ && add_fault(records_.at(node, [&] { return first_record(node); }), now);
  }

  /// Gives the node a clean record, whatever its history.
  void renew(std::uint32_t node) {
    records_.at(node, [] { return clean; }) = clean;
  }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Record {
    double score;  // just after its latest fault
    std::uint32_t latest;
  };
  static constexpr Record clean{0, none};

  struct Entry {
    double time;
    std::uint32_t earlier;  // of the same node
  };

  [[gnu::noinline]] Record first_record(std::uint32_t node) {
    Record record = clean;
    if (!history_) return record;
    for (const double time : history_(node)) add_fault(record, time);
    return record;
  }

  bool add_fault(Record& record, double now) {
    if (record.latest != none) {
      const double forgiven = (now - faults_[record.latest].time) * plan_->forgiven_per_hour;
      record.score = std::max(0.0, record.score - forgiven);
    }
    faults_.push_back({now, record.latest});
    record = {record.score + 1, static_cast<std::uint32_t>(faults_.size() - 1)};
    if (record.score < plan_->score && !fills_window(record, now)) return false;
    record = clean;
    return true;
  }

  [[nodiscard]] bool fills_window(const Record& record, double now) const {
    std::uint32_t count = 0;
    for (std::uint32_t entry = record.latest; count < plan_->faults && entry != none;
         entry = faults_[entry].earlier) {
      if (faults_[entry].time < now - plan_->window) break;
      ++count;
    }
    return count > 0 && count == plan_->faults;
  }

  const std::optional<RetirementPlan>& plan_;
  SparseTable<Record> records_;
  std::vector<Entry> faults_;
  History history_;
};

}  // namespace faultline
