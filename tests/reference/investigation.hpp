#pragma once

#include "reference/world.hpp"

namespace faultline::reference {

/// The detection and diagnosis of one fault: how long they take, and which node they name.
struct Investigation {
  enum class Finds { faulty_node, wrong_node, no_node };

  Investigation() = default;

  Investigation(World& world, const Incident& incident) {
    const FailureSpec& mode = *incident.mode;
    const DiagnosisSpec spec = world.scenario.diagnosis.value_or(DiagnosisSpec{});
    const RecoverySpec usual =
        mode.effect == Effect::drain ? RecoverySpec{} : world.scenario.recovery;
    detect =
        world.time(mode.detect.value_or(mode.effect == Effect::hang ? spec.timeout : usual.detect));
    diagnose = world.time(mode.diagnose.value_or(usual.diagnose));
    if (mode.effect == Effect::drain) return;
    if (mode.found && !world.chance(*mode.found)) {
      detect = HUGE_VAL;
    } else if (world.scenario.diagnosis && incident.of_one_node()) {
      search_by_hand(world, spec);
    }
    if (spec.policy == Policy::c4d && mode.effect != Effect::corrupt)
      ask_c4d(world, incident, *spec.c4d);
  }

  double detect = 0;
  double diagnose = 0;
  Finds finds = Finds::faulty_node;
  bool group = false;
  bool by_c4d = false;

 private:
  void search_by_hand(World& world, const DiagnosisSpec& spec) {
    const double draw = world.uniform();
    if (draw < spec.no_node + spec.wrong_node)
      finds = draw < spec.no_node ? Finds::no_node : Finds::wrong_node;
    if (!spec.group) return;
    diagnose = world.time(spec.group->diagnose);
    group = finds != Finds::no_node;
  }

  void ask_c4d(World& world, const Incident& incident, const C4dSpec& c4d) {
    const Effect effect = incident.mode->effect;
    const Syndrome syndrome = incident.mode->syndrome.value_or(
        effect == Effect::slow   ? Syndrome::slow_computation
        : effect == Effect::hang ? Syndrome::communication_hang
                                 : Syndrome::non_communication_hang);
    if (syndrome == Syndrome::none || !c4d.syndromes[static_cast<std::size_t>(syndrome)]) return;
    const SyndromeSpec& seen = *c4d.syndromes[static_cast<std::size_t>(syndrome)];
    by_c4d = world.chance(seen.localise);
    if (by_c4d || effect != Effect::slow) detect = std::min(detect, world.time(seen.detect));
    const FailureSpec& mode = *incident.mode;
    if (by_c4d && !mode.syndrome && (mode.unit == Unit::job || incident.unit() == Unit::cluster)) {
      by_c4d = false;  // it has seen the fault, but there is no node to name
    }
    if (!by_c4d) return;
    diagnose = world.time(c4d.isolate);
    finds = incident.of_one_node() && world.chance(seen.wrong_node) ? Finds::wrong_node
                                                                    : Finds::faulty_node;
    group = false;
  }
};

}  // namespace faultline::reference
