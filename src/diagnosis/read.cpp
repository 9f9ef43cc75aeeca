#include "diagnosis/dumps/job.hpp"
#include "diagnosis/record.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {

Telemetry read_telemetry(const std::vector<std::filesystem::path>& paths,
                         std::optional<std::uint32_t> ranks_per_node,
                         const std::filesystem::path& host_file, unsigned threads) {
  const Hosts hosts(ranks_per_node, host_file);
  const std::vector<std::filesystem::path> files = telemetry_files(paths, host_file);
  TelemetryBuilder builder;
  for (const std::filesystem::path& path : files) {
    TextFile file(path);
    refuse_empty_or_binary(file);
    if (looks_like_dump(file.ahead())) {
      if (&path != files.data()) throw mixed_with_dumps(file);
      return read_dumps(files, file, hosts, threads);
    }
    const std::string_view beginning = trimmed(file.ahead());
    const bool is_json = beginning.starts_with('{') || beginning.starts_with('[');
    is_json ? read_json_lines(file, builder) : read_csv(file, builder);
  }
  return builder.finish(hosts);
}

}  // namespace faultline::diagnosis
