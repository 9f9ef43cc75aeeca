// Faults of a job whose rate grows with the job's size.

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys job_fault_keys(FailureSpec& mode) {
  // The first two units are the only ones that a job can be counted in.
  return {
      key("per", mode.per, types::Word<Unit>{{"gpu", "node"}},
          "For the unit job: the rate is that of each of the job's GPUs or nodes. By default it "
          "is that of a job of any size.")};
}

void check_rate_by_size(const Scenario& /*scenario*/, const FailureSpec& mode,
                        const std::string& key, Checker& checker) {
  if (!mode.per || checker.invalid(mode.key())) return;
  if (mode.unit != Unit::job) {
    return checker.report(key + "per", "applies only to the faults of a job",
                          R"(remove it, or set unit = "job")");
  }
  const bool is_memoryless = mode.mtbf || mode.fit || mode.afr ||
                             (mode.lifetime && mode.lifetime->dist == Family::exponential);
  checker.refuse_unless(is_memoryless, key + "per", "needs a constant failure rate",
                        "remove it, or give the mode an mtbf");
}

}  // namespace

Mechanism job_faults_mechanism() {
  return {.mode_keys = job_fault_keys, .check_mode = check_rate_by_size};
}

}  // namespace faultline
