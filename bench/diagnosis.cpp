// Prints the records in some telemetry, the seconds to parse and to diagnose them, the peak memory
// in bytes, and then the diagnosis.

#include <sys/resource.h>

#include <cstdio>
#include <string>

#include "faultline/diagnosis/diagnosis.hpp"
#include "timing.hpp"

int main(int argc, char** argv) {
  namespace diagnosis = faultline::diagnosis;
  if (argc != 3) {
    std::fputs("usage: faultline-bench-diagnosis FOLDER THREADS\n", stderr);
    return 2;
  }
  const auto threads = static_cast<unsigned>(std::stoul(argv[2]));
  diagnosis::Telemetry telemetry;
  diagnosis::Diagnosis found;
  const double parsing =
      seconds_each(1, [&] { telemetry = diagnosis::read_telemetry({argv[1]}, {}, {}, threads); });
  const double judging = seconds_each(1, [&] { found = diagnose(telemetry); });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%zu %g %g %ld\n%s", telemetry.collectives.size() + telemetry.transfers.size(),
              parsing, judging, usage.ru_maxrss * 1024, diagnosis_text(telemetry, found).c_str());
}
