#pragma once

#include <deque>
#include <map>
#include <set>

#include "reference/hazards.hpp"

namespace faultline::reference {

/// Repairs and retires nodes, and hands out spares. For simplicity it scans all nodes each time.
class Operators {
 public:
  /// `changed` is called when a unit has come back.
  Operators(World& world, Hazards& hazards, std::function<void()> changed);

  void take_out(const Incident& incident);
  void send_to_repair(const Incident& incident, bool counts_against_node);

  /// Gives the job spares. Returns true if it then has all its nodes.
  bool fill_job(bool at_start);

  [[nodiscard]] std::size_t usable_nodes() const;
  [[nodiscard]] std::size_t viable_nodes() const;

  void accumulate();
  void report(double end);

  /// The usable nodes, less those whose spares are not up yet.
  [[nodiscard]] std::size_t ready_nodes() const;
  [[nodiscard]] double ready_at() const {
    return arrivals_.empty() ? 0 : arrivals_.rbegin()->first;
  }

  /// Makes the job use only this many of its nodes, or all of them if there is no number.
  void confine(std::optional<std::size_t> nodes);

  struct Move {
    std::size_t node;
    bool joined;
    std::optional<std::size_t> seat{};  // where the locality decides it
  };
  std::vector<Move> moves;

  /// The position in the job of a node that it holds from the start.
  [[nodiscard]] std::size_t first_seat_of(std::size_t node) const {
    const std::size_t size = domains_.front().end;
    return node / size * per_domain_ + node % size;
  }

 private:
  struct Task {
    Incident incident;
    bool counts_against_node;
    bool cured;
    double parts_come;
    bool lenders;
  };

  struct Station {
    std::int64_t idle_crews;
    std::deque<Task> queue;
  };

  static constexpr std::size_t plain = stage_count;

  void plan_shortages();
  double when_parts_come(const Incident& incident, bool counts_against_node);
  void plan_hours();
  [[nodiscard]] double next_opening(double time) const;
  double repair_time(const Incident& incident);
  void pass_on(const Task& task, std::size_t stage);
  void assign_crews(std::size_t station);
  void end_task(Task task, std::size_t station);
  void bring_back(const Incident& incident);
  void follow_fabric();
  bool must_retire(std::size_t node);
  void fill_domains(bool at_start);
  std::vector<std::size_t> fill_domain(Span domain, std::size_t wanted, bool at_start);
  void note_left(std::size_t node);
  void fill_segments(bool at_start);
  bool try_to_complete(std::size_t segment, std::size_t domain, bool at_start);
  [[nodiscard]] std::size_t usable_of(std::size_t nodes) const;
  double ready_time(std::size_t spares);
  void take_return(std::int64_t own);
  double cold_ready_time(std::int64_t own);
  void enqueue(const Task& task, std::size_t station);
  void begin_task(const Task& task, std::size_t station);

  /// Makes a change to the nodes, and keeps track of whose spares fail and return.
  void change_nodes(const std::function<void()>& change);
  [[nodiscard]] std::int64_t lendable() const { return pools_.borrowed - std::ssize(lenders_out_); }

  World& world_;
  Hazards& hazards_;
  std::function<void()> changed_;
  SpareSpec pools_;
  std::vector<Span> domains_;
  std::size_t per_domain_;
  std::set<std::size_t> occupied_;

  /// The nodes of one replica in one domain. Only replica-local recovery with locality has these.
  struct Segment {
    std::optional<std::size_t> domain;
    std::set<std::size_t> nodes;
  };
  std::size_t per_segment_ = 0;
  std::vector<Segment> segments_;
  std::vector<std::size_t> short_segments_;
  std::deque<std::size_t> unplaced_;

  std::array<Station, stage_count + 1> stations_;
  std::vector<std::vector<double>> fault_times_;
  std::vector<bool> gone_;
  std::vector<bool> told_broken_;
  std::vector<std::pair<double, double>> shortages_;
  std::vector<std::pair<double, double>> open_hours_;
  std::vector<double> out_since_;
  std::map<std::pair<const FailureSpec*, double>, double> burst_repairs_;  // by the burst's time
  std::multiset<double> warming_;
  std::multiset<double> bridging_;
  std::multimap<double, std::size_t> arrivals_;  // when each spare that was taken is ready
  std::set<std::size_t> lenders_out_;
  std::size_t fresh_returns_ = 0;
  bool confined_ = false;
  bool starved_ = false;
  double accumulated_until_ = 0;
  double stranded_hours_ = 0;
  std::size_t peak_ = 0;
};

}  // namespace faultline::reference
