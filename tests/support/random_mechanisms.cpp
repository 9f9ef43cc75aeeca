#include <fmt/format.h>

#include <array>
#include <optional>
#include <vector>

#include "support/dice.hpp"
#include "support/random_scenario.hpp"

namespace faultline::test {
namespace {

/// Small clusters with frequent faults, so that the mechanisms meet one another often.
class MechanismWriter : Dice {
 public:
  explicit MechanismWriter(std::uint64_t seed)
      : Dice({seed, 0}, Purpose("random mechanisms")),
        density_(between(0.15, 0.6)),
        extras_({seed, 0}, Purpose("random drift, hours and bursts")) {}

  std::string scenario() {
    add_cluster_and_job();
    add_checkpoints();
    add_faults_that_cluster();
    add_fleet();
    add_recovery();
    for (int mode = whole(1, 4); mode > 0; --mode) add_mode(mode);
    add_drift_and_hours();
    if (today_repair_ && (!repaired_ || extras_.chance(0.5))) set("today.repair", *today_repair_);
    return text_;
  }

 private:
  bool wanted() { return chance(density_); }
  std::string time(double low, double high) {
    return fmt::format("\"{:.4g} h\"", between(low, high));
  }
  std::string number(double low, double high) { return fmt::format("{:.3f}", between(low, high)); }
  std::string delay(double low, double high) { return distribution(between(low, high), 7); }

  std::string one_of(const std::vector<std::string>& words) {
    return '"' + words[static_cast<std::size_t>(whole(0, static_cast<int>(words.size()) - 1))] +
           '"';
  }

  template <class Value>
  void set(const std::string& key, const Value& value) {
    text_ += fmt::format("{} = {}\n", key, value);
  }

  template <class Value>
  void maybe(const std::string& key, const Value& value) {
    if (chance(0.5)) set(key, value);
  }

  void add_cluster_and_job() {
    const int rack = whole(2, 5);
    const int racks = whole(2, 5);
    nodes_ = rack * racks + (chance(0.3) ? 1 : 0);
    racks_ = racks;
    local_ = wanted();
    job_ = whole(nodes_ / 2, nodes_ - 1);
    if (local_) {
      const int each = whole(1, rack);
      job_ = each * whole(1, racks);
      set("locality.nodes", each);
      if (rack == 4 && each <= 2) set("locality.block", 2);
    }
    set("cluster",
        fmt::format("{{ nodes = {}, gpus_per_node = 2, nodes_per_rack = {}, racks_per_pod = 2 }}",
                    nodes_, rack));
    set("job.nodes", job_);
    if (chance(0.7)) {
      set("job.work", time(15, 30));
      maybe("job.deadline", time(30, 55));
    }
    set("run.horizon", time(55, 80));
    if (!wanted()) return maybe("run.warmup", time(1, 20));
    set("today.work_done", time(0, 5));
    set("today.elapsed", time(5, 9));
    set("today.in_repair", chance(0.5) ? std::to_string(whole(0, 3)) : "[0, 3]");
    today_repair_ = delay(1, 8);
  }

  void add_checkpoints() {
    const int kind = whole(0, 5);
    set("checkpoint.interval", kind == 0   ? R"("continuous")"
                               : kind == 1 ? R"("none")"
                                           : time(2, 6));
    if (chance(0.85)) set("checkpoint.cost", time(0.05, 0.5));
    if (kind == 0) return;
    maybe("checkpoint.keep", whole(1, 3));
    if (wanted()) set("checkpoint.persist", time(0.1, 6));
    if (wanted()) set("checkpoint.load", delay(0.1, 0.5));
    double shortest = 0.5;
    for (const std::string tier : {"checkpoint.memory.", "checkpoint.disk."}) {
      shortest += 0.5;
      if (!wanted()) continue;
      set(tier + "interval", time(shortest - 0.4, shortest + 0.1));
      maybe(tier + "cost", time(0.01, 0.2));
      maybe(tier + "persist", time(0.1, 2.5));
      maybe(tier + "load", delay(0.05, 0.3));
      maybe(tier + "slowdown", number(1, 1.2));
      set(tier + "copy",
          one_of({"none", "same_rack", "same_pod", racks_ > 2 ? "other_pod" : "none"}));
    }
  }

  void add_faults_that_cluster() {
    if ((lemons_ = wanted())) {
      set("lemons.fraction", number(0, 0.4));
      set("lemons.factor", number(1, 6));
      maybe("lemons.onset", time(30, 200));
      maybe("lemons.cure", number(0, 1));
    }
    if (wanted()) {
      set("bad_weeks", fmt::format("{{ factor = {}, every = {}, lasts = {} }}", number(1, 4),
                                   time(10, 40), time(2, 10)));
    }
    if ((heat_ = wanted())) {
      set("heat.inlet", fmt::format("[{}, {}]", number(20, 35), number(20, 50)));
      maybe("power.cap", number(350, 650));
      maybe("cost", "{ gpu_hour = 2, kwh = 0.1 }");
    }
    if (!chance(density_ / 2)) return;
    set("replay", fmt::format(R"({{ nodes = 6, span = "45 h", together = {}, neighbours = {} }})",
                              chance(0.5), extras_.chance(0.5)));
    repaired_ = true;
    set("failure.logged",
        R"({ unit = "node", log = [[3.1, 0, 2.2], [3.9, 4, 0], [27.3, 0, 7.7]] })");
  }

  void add_drift_and_hours() {
    if (extras_.chance(density_)) {
      set("drift", fmt::format(R"({{ sigma = {:.3f}, per = "40 h", cap = {}{} }})",
                               extras_.between(0.2, 0.6), extras_.whole(2, 9),
                               extras_.chance(0.5) ? R"(, reverts = "40 h", toward = 0.5)" : ""));
    }
    if (extras_.chance(density_)) {
      set("repair.hours",
          extras_.chance(0.7) ? R"("08:00-20:00")" : R"(["Mon-Fri 9-17", "Sun 3:00"])");
      if (extras_.chance(0.3)) set("repair.time_zero", R"("Thu 14:20")");
    }
    if (extras_.chance(density_ / 2)) set("repair.factor", 0.5 * extras_.whole(1, 3));
  }

  void add_fleet() {
    if (wanted()) {
      set("shortages", fmt::format("{{ share = {}, every = {}, lasts = {} }}", number(0.2, 1),
                                   time(5, 30), time(3, 20)));
    }
    if (wanted()) set("repair.crews", whole(1, 3));
    if ((staged_ = wanted())) {
      for (const std::string stage : {"repair.automatic.", "repair.manual.", "repair.burn_in."}) {
        if (stage != "repair.automatic." && chance(0.3)) continue;
        set(stage + "time", delay(0.3, 3));
        maybe(stage + "chance", number(0.4, 1));
        maybe(stage + "crews", whole(1, 3));
        maybe(stage + "miss", number(0, 0.5));
      }
      maybe("repair.relapse", delay(1, 10));
    }
    if (wanted()) {
      const bool by_score = chance(0.5);
      set(by_score ? "retirement.score" : "retirement.faults",
          by_score ? number(1.2, 2.5) : std::to_string(whole(2, 3)));
      maybe(by_score ? "retirement.forgive" : "retirement.window", time(10, 50));
      maybe("retirement.replace", delay(5, 20));
    }
    if (!wanted()) return;
    const int cold = whole(0, nodes_ - job_);
    set("spares.cold", cold);
    set("spares.borrowed", whole(0, nodes_ - job_ - cold));
    set("spares.cold_delay", delay(0.3, 4));
    set("spares.borrow_delay", delay(0.3, 2));
    maybe("spares.prefer", R"("cleanest")");
  }

  void add_recovery() {
    for (const std::string phase : {"detect", "diagnose", "restart"}) {
      if (chance(0.7)) set("recovery." + phase, delay(0.1, 0.7));
    }
    if (wanted()) {
      for (const std::string rung : {"in_process", "in_job", "requeue", "person"}) {
        if (rung != "in_job" && chance(0.4)) continue;
        set("ladder." + rung,
            fmt::format("{{ time = {}, success = {} }}", delay(0.05, 0.4), number(0.4, 1)));
      }
    }
    if (wanted()) add_diagnosis();
    if (!wanted()) return;
    int each = whole(1, 3);
    while (job_ % each != 0) --each;
    set("elastic.policy", one_of({"shrink", "replica_local"}));
    set("elastic.replica_nodes", each);
    maybe("elastic.min_replicas", whole(1, job_ / each));
    maybe("elastic.grow_after", time(0.5, 3));
    maybe("elastic.stall", delay(0.05, 0.3));
    maybe("elastic.slowdown", number(1, 1.1));
    if (!local_) maybe("elastic.placement", R"("scattered")");
  }

  void add_diagnosis() {
    set("diagnosis.timeout", delay(0.2, 1));
    maybe("diagnosis.wrong_node", number(0, 0.4));
    maybe("diagnosis.no_node", number(0, 0.3));
    maybe("diagnosis.relapse", delay(0.3, 3));
    maybe("diagnosis.false_alarm_every", time(15, 50));
    if (chance(0.3)) {
      set("diagnosis.group", fmt::format("{{ nodes = {}, diagnose = {}, hold = {} }}", whole(2, 4),
                                         delay(0.1, 0.3), delay(0.5, 3)));
    }
    if (chance(0.5)) return;
    set("diagnosis.policy", R"("c4d")");
    set("diagnosis.c4d.isolate", delay(0.02, 0.2));
    maybe("diagnosis.c4d.false_alarm_every", time(15, 50));
    for (const std::string syndrome :
         {"communication_hang", "non_communication_hang", "slow_computation"}) {
      set("diagnosis.c4d." + syndrome,
          fmt::format("{{ detect = {}, localise = {}, wrong_node = {} }}", delay(0.05, 0.5),
                      number(0.3, 1), number(0, 0.3)));
    }
  }

  void add_mode(int number_of_mode) {
    const std::string key = fmt::format("failure.mode{}.", number_of_mode);
    const std::vector<std::pair<std::string, int>> units{
        {"gpu", 2 * nodes_}, {"node", nodes_}, {"node", nodes_},    {"gpu", 2 * nodes_},
        {"job", 1},          {"rack", racks_}, {"pod", racks_ / 2}, {"cluster", 1}};
    const auto kind = static_cast<std::size_t>(whole(0, 7));
    const bool in_node = kind < 4;
    const bool of_job = kind == 4;
    const bool cools = heat_ && kind > 4 && chance(0.6);
    const double mean = units[kind].second * between(10, 30);
    set(key + "unit", '"' + units[kind].first + '"');
    if (cools) {
      set(key + "effect", R"("heat")");
      set(key + "heats", number(5, 35));
    } else if (chance(0.6)) {
      add_effect(key);
    }
    const bool staged = (cools || (!of_job && chance(0.8))) && add_repair(key, cools);
    if (heat_ && in_node && chance(0.25)) return set(key + "cycles", 4 * units[kind].second);
    if (chance(0.12)) {
      set(key + "every", time(mean, mean));
      return maybe(key + "first", time(0.5, 9));
    }
    set(key + "lifetime", distribution(mean, chance(0.6) ? 0 : 3));
    if (kind > 4 && !cools && chance(0.5)) return add_burst(key, staged);
    if (chance(0.4)) set(key + "idle_factor", 0.5 * whole(0, 3));
    if (in_node && wanted()) set(key + "spread", number(0, 0.4));
    if (in_node && lemons_ && chance(0.3)) set(key + "lemon_factor", whole(1, 4));
    if (in_node && heat_) maybe(key + "activation_energy", number(0, 0.6));
  }

  /// Returns true if the repair is staged.
  bool add_repair(const std::string& key, bool cools) {
    const bool staged = staged_ && !cools && chance(0.7);
    set(key + "repair", staged ? R"("staged")" : delay(1, 8));
    if (extras_.chance(0.2)) set(key + "any_hour", true);
    repaired_ = repaired_ || !cools;
    return staged;
  }

  void add_burst(const std::string& key, bool staged) {
    set(key + "adjacent", extras_.chance(0.5));
    set(key + "together", !staged && extras_.chance(0.5));
    set(key + "burst", chance(0.5) ? "[1, 2, 4]" : "{ mean = 2.5 }");
  }

  void add_effect(const std::string& key) {
    const std::string effect = one_of({"hang", "slow", "corrupt", "drain"});
    set(key + "effect", effect);
    if (effect == R"("drain")") maybe(key + "window", time(0.5, 2));
    if (effect == R"("slow")") {
      set(key + "slowdown", number(1.1, 2));
      maybe(key + "duration", delay(1, 8));
    }
    if (effect == R"("slow")" || effect == R"("corrupt")") {
      set(key + "detect", delay(1, 8));
      maybe(key + "found", number(0.3, 1));
    }
  }

  double density_;
  Dice extras_;
  std::string text_;
  std::optional<std::string> today_repair_;
  int nodes_ = 0;
  int racks_ = 0;
  int job_ = 0;
  bool local_ = false;
  bool lemons_ = false;
  bool heat_ = false;
  bool staged_ = false;
  bool repaired_ = false;  // some mode takes nodes out
};

}  // namespace

std::string random_managed_scenario(std::uint64_t seed) { return MechanismWriter(seed).scenario(); }

}  // namespace faultline::test
