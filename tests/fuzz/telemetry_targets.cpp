#include <fmt/format.h>

#include "faultline/core/input_error.hpp"
#include "faultline/core/text.hpp"
#include "faultline/diagnosis/generator.hpp"
#include "fuzz/harness.hpp"

namespace faultline::fuzz {
namespace {

using diagnosis::Format;
using diagnosis::Telemetry;

constexpr diagnosis::Training small_job{
    .tensor = 1, .pipeline = 2, .data = 3, .ranks_per_node = 2, .micro_batches = 1};

void diagnose_and_print(const Telemetry& telemetry) {
  const diagnosis::Diagnosis found = diagnose(telemetry);
  require(is_utf8(diagnosis_json(telemetry, found)), "the JSON is not UTF-8");
  const std::string text = diagnosis_text(telemetry, found);
  require(is_utf8(text) && text.find('\x1b') == std::string::npos, "the text is not printable");
}

bool accepts_telemetry(const std::string& input) {
  const test::Scratch folder;
  int rank = 0;
  for (const std::string& text : parts_of(input, next_file)) {
    folder.write(fmt::format("rank_{}", rank++), text);
  }
  Telemetry telemetry;
  if (!passes<InputError>([&] { telemetry = diagnosis::read_telemetry({folder.path()}, 2); })) {
    return false;
  }
  diagnose_and_print(telemetry);
  return true;
}

Inputs injection_seeds() {
  return {"slow_computation,rank=3,by=90%,at=0s", "slow_communication,node=1,by=3",
          "communication_hang,rank=2,at=8s", "non_communication_hang,node=0,at=7s",
          "slow_communication,sender=1,by=200%"};
}

bool accepts_injection(const std::string& input) {
  diagnosis::Injection fault;
  if (!passes<BadValue>([&] { fault = parse_injection(input, small_job); })) return false;
  diagnose_and_print(generate(small_job, {fault}, 3, {1, 0}));
  return true;
}

Inputs generated_telemetry(Format format, std::uint32_t iterations) {
  Inputs seeds;
  for (const std::string& fault : injection_seeds()) {
    const Telemetry telemetry =
        generate(small_job, {parse_injection(fault, small_job)}, iterations, {1, 0});
    std::string& text = seeds.emplace_back();
    const auto append = [&](std::string_view more) { text += more; };
    write_collectives(telemetry, format, append);
    text += next_file;
    write_transfers(telemetry, format, append);
  }
  return seeds;
}

Inputs csv_seeds() {
  Inputs seeds = generated_telemetry(Format::csv, 10);
  seeds.emplace_back(
      "A title\r\nRank;Host;Comm;Seq;Start (ms);End (\u00b5s);Observed\r\n"
      "0;\"a;\"\"b\";\"dp\n0\";1;1,5;9000;\r\n# a remark\r\n1;c;\"dp\n0\";1;2;NULL;99\r\n");
  return seeds;
}

Inputs json_lines_seeds() { return generated_telemetry(Format::json_lines, 4); }

std::string dump_entry(int group, int sequence, const char* state, const char* operation) {
  const bool p2p = std::string_view(operation).find('-') != std::string_view::npos;
  return fmt::format(
      R"({{"process_group": ["{}", "{}"], "collective_seq_id": {}, "p2p_seq_id": {}, "is_p2p": {},)"
      R"( "state": "{}", "profiling_name": "{}", "retired": false}})",
      group, group == 0 ? "default_pg" : "undefined", sequence, p2p ? 1 : 0, p2p, state, operation);
}

/// Of four ranks, the third of which never came to what the others wait in.
std::string dumps_waiting_in(const std::string& entries, const char* world) {
  std::string dumps;
  for (int rank = 0; rank < 4; ++rank) {
    dumps += fmt::format(
        R"({{"pg_config": {{"0": {{"ranks": "{}"}}, "1": {{"ranks": [{}, {}]}}}}, "entries": [)"
        "\n{}{}\n]}}{}",
        world, rank / 2 * 2, rank / 2 * 2 + 1, dump_entry(0, 1, "completed", "nccl:all_reduce"),
        rank == 2 ? "" : "\n," + entries, next_file);
  }
  return dumps;
}

Inputs dump_seeds() {
  Inputs seeds;
  for (const std::string& entries : {dump_entry(0, 2, "scheduled", "gloo:barrier"),
                                     dump_entry(1, 1, "started", "nccl:all_gather") + "\n," +
                                         dump_entry(0, 2, "scheduled", "nccl:all_reduce"),
                                     dump_entry(1, 0, "scheduled", "nccl:send 0->1") + "\n," +
                                         dump_entry(0, 1, "started", "nccl:recv 3<-2") + "\n," +
                                         dump_entry(0, 1, "started", "nccl:coalesced")}) {
    for (const char* world : {"[0, 1, 2, 3]", "[]"}) {
      seeds.push_back(dumps_waiting_in(entries, world));
    }
  }
  return seeds;
}

}  // namespace

std::vector<Target> telemetry_targets() {
  return {{"csv", accepts_telemetry, csv_seeds, 200},
          {"json-lines", accepts_telemetry, json_lines_seeds, 100},
          {"dumps", accepts_telemetry, dump_seeds, 200},
          {"injection", accepts_injection, injection_seeds, 500}};
}

}  // namespace faultline::fuzz
