#pragma once

#include <array>
#include <map>
#include <unordered_map>
#include <vector>

#include "engine/cluster/repair_hours.hpp"
#include "engine/cluster/repair_task.hpp"
#include "engine/event_heap.hpp"
#include "engine/event_log.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

/// The stages of repair, plain repairs and the delivery of new nodes. Each is a station with its
/// own crews.
class RepairPipeline {
 public:
  RepairPipeline(const ClusterModel& cluster, EventLog& log);

  void restart(TrajectoryKey key);

  /// Call this as a unit goes out, which may be well before it is admitted. The nodes of a burst
  /// can then share one repair time.
  void expect(const Mode& mode, const Fault& fault, double now) {
    if (mode.burst && mode.burst->together) [[unlikely]] {
      share_time(fault, now);
    }
  }

  /// Begins a repair, or queues it. With `by_lender`, the lender's own crews do it.
  void admit(const Fault& fault, bool by_lender, double now);
  void order_replacement(const Fault& fault, double now);
  [[nodiscard]] double next_time() const { return in_progress_.next_time(); }
  void bring_forward(double from, double to) { in_progress_.bring_forward(from, to); }

  /// Ends the next task, and sends its unit on if it has further stages.
  RepairEnd finish();

  /// Goes on with a task that began elsewhere. If no crew is free it waits, and begins anew.
  void take_over(const RepairTask& task);

  /// Appends the tasks in progress, and then the waiting ones in their order.
  void list_tasks(std::vector<RepairTask>& tasks) const;

  Shortages& shortages() { return shortages_; }
  RepairHours& hours() { return hours_; }

 private:
  struct Crews {
    std::int64_t all = RepairSpec::unlimited;
    std::int64_t idle = 0;
    Chance entered{0};
    Chance missed{0};
    std::multimap<std::uint32_t, RepairTask> waiting;  // by rank, then in order of arrival
  };

  struct Burst {
    double struck = never;
    std::uint32_t mode = 0;
    double repair = 0;
  };

  [[gnu::noinline]] void share_time(const Fault& fault, double now);
  double time_for(const RepairTask& task);

  /// Sends the task to the first stage from `stage` on that takes it. False if none does.
  bool send_on(RepairTask task, std::uint8_t stage);

  /// Makes the unit wait for parts. False if no shortage holds it any longer.
  bool hold(RepairTask task);

  /// Makes the unit wait for repair.hours. False if it may come back now.
  [[gnu::noinline]] bool wait_for_hours(RepairTask task);
  void wait_without_crew(RepairTask task);

  /// Takes an idle crew. False if there is none, and the task has joined the queue.
  bool find_crew(const RepairTask& task);
  [[gnu::noinline]] void join_queue(const RepairTask& task);
  void release_crew(const RepairTask& done);
  void enter(const RepairTask& task);
  void begin(RepairTask task, double now);

  const ClusterModel& cluster_;
  EventLog& log_;
  std::array<Crews, Station::count> stations_;
  std::vector<VariateStream> durations_;  // by stage, then of delivery, then by mode
  Burst last_burst_;
  std::unordered_map<std::uint32_t, double> shared_times_;  // by node, until its repair begins
  Stream draws_;
  Shortages shortages_;
  RepairHours hours_;
  EventHeap<RepairTask> in_progress_;
};

}  // namespace faultline
