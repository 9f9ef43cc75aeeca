#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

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

bool accepts_files(const Inputs& files) {
  const test::Scratch folder;
  int rank = 0;
  for (const std::string& text : files) {
    folder.write(fmt::format("rank_{}", rank++), text);
  }
  Telemetry telemetry;
  if (!passes<InputError>([&] { telemetry = diagnosis::read_telemetry({folder.path()}, 2); })) {
    return false;
  }
  diagnose_and_print(telemetry);
  return true;
}

bool accepts_telemetry(const std::string& input) {
  return accepts_files(parts_of(input, next_file));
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
      R"( "state": "{}", "profiling_name": "{}", "retired": {}, "pg_id": {}, "record_id": {},)"
      R"( "time_created_ns": {}000000000, "time_discovered_completed_ns": {}500000000,)"
      R"( "duration_ms": 9, "timeout_ms": 9000, "input_sizes": [[2, 3]], "input_dtypes": ["Float"],)"
      R"( "frames": [{{"name": "step", "filename": "train.py", "line": 4}}]}})",
      group, group == 0 ? "default_pg" : "undefined", sequence, p2p ? 1 : 0, p2p, state, operation,
      std::string_view(state) == "completed", group, sequence, sequence + 1, sequence + 1);
}

/// The dumps of four ranks. The third never entered the calls in which the others wait.
std::string dumps_waiting_in(const std::string& entries, const char* world) {
  std::string dumps;
  for (int rank = 0; rank < 4; ++rank) {
    dumps += fmt::format(
        R"({{"pg_config": {{"0": {{"ranks": "{}"}}, "1": {{"ranks": [{}, {}]}}}}, "pg_status":)"
        R"( {{"0": {{"last_enqueued_collective": 2, "last_completed_collective": "1"}}}},)"
        R"( "entries": [)"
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

/// Any byte can be in a pickle, so its files are divided at the opcodes that begin one.
bool accepts_pickles(const std::string& input) {
  Inputs files;
  for (std::size_t first = 0, end = 0; first < input.size(); first = end) {
    end = std::min(input.find("\x80\x02", first + 1), input.size());
    files.push_back(input.substr(first, end - first));
  }
  return accepts_files(files);
}

/// As PyTorch's pickler does, it writes each text once and then refers to it.
void pickle(const nlohmann::json& value, Inputs& texts, std::string& bytes) {
  const auto raw = [&](std::uint64_t bits, int count) {
    for (int i = 0; i < count; ++i) bytes += static_cast<char>(bits >> 8 * i);
  };
  if (value.is_structured()) {
    bytes += value.is_array() ? "](" : "}(";
    for (const auto& item : value.items()) {
      if (value.is_object()) pickle(item.key(), texts, bytes);
      pickle(item.value(), texts, bytes);
    }
    bytes += value.is_array() ? 'e' : 'u';
  } else if (value.is_string()) {
    const auto text = value.get<std::string>();
    const auto place =
        static_cast<std::size_t>(std::find(texts.begin(), texts.end(), text) - texts.begin());
    if (place == texts.size()) {
      bytes += 'X';
      raw(texts.emplace_back(text).size(), 4);
      bytes += text + 'q';
    } else {
      bytes += 'h';
    }
    raw(place, 1);
  } else if (value.is_boolean()) {
    bytes += value.get<bool>() ? '\x88' : '\x89';
  } else {
    bytes += "\x8a\x08";
    raw(value.get<std::uint64_t>(), 8);
  }
}

Inputs pickle_seeds() {
  Inputs seeds;
  for (const std::string& dumps : dump_seeds()) {
    std::string& bytes = seeds.emplace_back();
    for (const std::string& dump : parts_of(dumps, next_file)) {
      Inputs texts;
      bytes += "\x80\x02";
      pickle(nlohmann::json::parse(dump), texts, bytes);
      bytes += '.';
    }
  }
  return seeds;
}

Inputs host_file_seeds() {
  return {"gpu[08-09],a", "# hosts\r\na slots=4\r\nb:2\r\n", "a\na\na\nb\nb\nb\n",
          "rank;host\n0;a\n1;a\n2;\"b\"\n3: b\n4,c\n5 c\n"};
}

bool accepts_host_file(const std::string& input) {
  const test::Scratch folder;
  const auto records =
      folder.write("records", "rank,comm,seq,start,end\n0,a,1,0,1\n5,a,1,0,1\n0,a,2,2,\n");
  return passes<InputError>([&] {
    const Telemetry telemetry =
        diagnosis::read_telemetry({records}, {}, folder.write("hosts", input));
    diagnose_and_print(telemetry);
    const std::string list = drain_list(telemetry, diagnose(telemetry));
    require(!list.empty() && list.find_first_of(" \n;$`'\"") == std::string::npos,
            "the list is not plain");
  });
}

}  // namespace

std::vector<Target> telemetry_targets() {
  return {{"csv", accepts_telemetry, csv_seeds, 200},
          {"json-lines", accepts_telemetry, json_lines_seeds, 100},
          {"dumps", accepts_telemetry, dump_seeds, 200},
          {"pickles", accepts_pickles, pickle_seeds, 400},
          {"host-file", accepts_host_file, host_file_seeds, 300},
          {"injection", accepts_injection, injection_seeds, 500}};
}

}  // namespace faultline::fuzz
