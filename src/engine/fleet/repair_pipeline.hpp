#pragma once

#include <array>
#include <vector>

#include "engine/event_heap.hpp"
#include "engine/fifo.hpp"
#include "engine/fleet/shortages.hpp"
#include "engine/logbook.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

/// The stages of repair, plain repairs and the delivery of new nodes. Each is a station with its
/// own crews, first come, first served.
class RepairPipeline {
 public:
  RepairPipeline(const Model& model, Logbook& log);

  void restart(TrajectoryKey key);

  void admit(const Fault& fault, double now);
  void order_replacement(const Fault& fault, double now);

  [[nodiscard]] double next_time() const { return in_progress_.next_time(); }

  /// Ends the next task, and sends its unit on if it has further stages.
  Mended finish();

 private:
  // Stations below stage_count are the stages.
  static constexpr std::uint8_t plain_station = stage_count;
  static constexpr std::uint8_t delivery = stage_count + 1;
  static constexpr std::uint8_t no_station = stage_count + 2;

  struct Task {
    double time;  // at which it ends
    Fault fault;
    std::uint8_t station;
    Mended::State state;  // once it has ended
    Shortages::Number shortage = Shortages::none;
  };

  struct Station {
    std::int64_t crews = RepairSpec::unlimited;
    std::int64_t idle_crews = 0;
    Chance entered{0};
    Chance missed{0};
    Fifo<Task> waiting;
  };

  /// False if no stage from `stage` on takes it.
  bool send_on(Task task, std::uint8_t stage);
  /// False if no shortage keeps its unit any longer.
  bool hold(Task task);
  void wait_without_crew(Task task);
  void enter(const Task& task);
  void begin(Task task, double now);

  const Model& model_;
  Logbook& log_;
  std::array<Station, no_station + 1> stations_;
  std::vector<VariateStream> durations_;  // by stage, then of delivery, then by mode
  Stream luck_;
  Shortages shortages_;
  EventHeap<Task> in_progress_;
};

}  // namespace faultline
