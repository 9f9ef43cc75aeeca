#include "faultline/runner/earlier_scenario.hpp"

#include <fstream>
#include <sstream>

#include "faultline/store/file.hpp"
#include "faultline/store/study_file.hpp"

namespace faultline {

EarlierScenario earlier_scenario(const SamplingOptions& options) {
  if (!options.resume) return {};
  return [output = options.output] {
    std::string bytes;
    const std::filesystem::path folder = target_of(output).string() + ".resume";
    for (const char* snapshot : {"snapshot", "journal"}) {
      std::ostringstream content;
      content << std::ifstream(folder / snapshot, std::ios::binary).rdbuf();
      bytes += content.view();
    }
    if (!bytes.empty() || !is_hdf5(output)) return bytes;
    return is_study(output) ? read_study_state(output).journal : read_saved_run(output).scenario;
  };
}

}  // namespace faultline
