#include "faultline/engine/happening.hpp"

#include <array>

namespace faultline {

HappeningText text_of(Happening happening) {
  static constexpr std::array<HappeningText, happening_count> texts{{
      {"bad_week_begins", "a bad spell begins"},
      {"bad_week_ends", "the bad spell ends"},
      {"turns_lemon", "node {} turns into a lemon"},
      {"lemon_fails", "node {} is a lemon"},
      {"lemon_cured", "node {} is a lemon no more"},
      {"burst", "a burst strikes"},
      {"spreads", "the fault spreads to node {}"},
      {"automatic_repair", "automatic repair of node {} begins"},
      {"manual_repair", "manual repair of node {} begins"},
      {"burn_in", "burn-in of node {} begins"},
      {"held", "node {} waits for a shortage to end"},
      {"uncured", "node {} returns uncured"},
      {"retired", "node {} is retired"},
      {"cold_spare", "node {} is cold, and is brought up"},
      {"borrowed", "node {} is borrowed"},
      {"vacated", "the job leaves rack or pod {}, which is short"},
      {"occupied", "the job moves into rack or pod {}"},
      {"cut_off", "node {} is cut off"},
      {"in_process", "an in-process restart is tried"},
      {"in_job", "an in-job restart is tried"},
      {"requeue", "the job is requeued"},
      {"person", "a person steps in"},
      {"from_memory", "the state is restored from memory"},
      {"from_disk", "the state is restored from local disks"},
      {"from_file_system", "the state is restored from the file system"},
      {"shrinks", "the job goes on with {} replicas"},
      {"stalls", "only the replicas that are hit stop"},
      {"rejoins", "replica {} is back"},
      {"drain", "the job checkpoints in order to stop"},
      {"straggler_found", "the straggler is found"},
      {"straggler_clears", "the straggler clears by itself"},
      {"corruption_found", "the corruption is found"},
      {"localised", "C4D names a suspect"},
      {"misdiagnosis", "faulty node {} stays in the job"},
      {"relapse", "the fault of node {} strikes again"},
      {"rate_drifts", "the rate of faults has drifted to {}% of that at time 0"},
      {"after_hours", "node {} is ready, and waits for repair.hours"},
  }};
  return texts.at(static_cast<std::size_t>(happening));
}

}  // namespace faultline
