#include <fmt/format.h>

#include <random>

#include "faultline/scenario/load.hpp"
#include "faultline/scenario/print.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace faultline::test {
namespace {

Scenario replay(const std::string& trace, const std::string& keys = "") {
  const Scratch folder;
  folder.write("data/jobs", trace);
  return load_scenario(folder.write(
      "scenario.toml", "cluster.nodes = 2000\n[jobs.past]\ntrace = \"data/jobs\"\n" + keys));
}

/// Gives each job as submit/work/limit in seconds, its GPUs and its team.
std::string rows_of(const Scenario& scenario) {
  const JobTrace& trace = *scenario.jobs.at(0).traced;
  std::string text;
  for (const JobTrace::Row& row : trace.rows) {
    text += fmt::format("{}{:.9g}/{:.9g}/{:.9g}x{}{}", text.empty() ? "" : " ", 3600 * row.submit,
                        3600 * row.work, 3600 * row.limit, row.gpus,
                        trace.teams[row.team].empty() ? "" : "@" + trace.teams[row.team]);
  }
  return text;
}

std::string notes_of(const Scenario& scenario) {
  std::string text;
  for (const std::string& note : scenario.jobs.at(0).traced->notes) text += note + "\n";
  return text;
}

std::string refusal_of(const std::string& trace, const std::string& keys = "") {
  try {
    return "accepted as " + rows_of(replay(trace, keys));
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST_CASE("the Standard Workload Format gives jobs, in order of submission", "[scenario]") {
  const Scenario scenario = replay(
      "; Note: untidy\n\n"
      "  1 1000 5 3600   33 -1 -1 33 7200 -1 1 3  1 -1 -1 1 -1 -1\n"
      "  2 1040 9 -1      4 -1 -1  4  600 -1 1 3  2 -1 -1 1 -1 -1\n"
      "  9  990 0 12.5   -1 -1 -1  3   -1 -1 0 4 -1 -1 -1 1 -1 -1 extra\n"
      " 10 1100 0 50     16 -1 -1 16   10 -1 1 4  2 -1 -1 1 -1 -1\n"
      " 10 1100 0 20     16 -1 -1 16   10 -1 2 4  2 -1 -1 1 -1 -1\n"
      " 10 1100 0 30     16 -1 -1 16   10 -1 3 4  2 -1 -1 1 -1 -1\n"
      " 11 1200 7 0      -1 -1 -1 16   10 -1 5 4  2 -1 -1 1 -1 -1\n",
      "processors_per_node = 16");
  CHECK(rows_of(scenario) == "0/12.5/0x2 10/3600/7200x24@1 110/50/10x8@2");
  CHECK(contains(notes_of(scenario),
                 "1 job that never started (on line 9) and 1 job with no run time (on line 4)"));
  CHECK(scenario.teams.size() == 2);
}

TEST_CASE("sacct's steps, requeues and components become whole jobs", "[scenario]") {
  const auto at = [](const char* time) { return fmt::format("2026-03-01T{}:00", time); };
  const auto record = [&](const char* id, const char* name, const char* submit,
                          const std::string& start, const char* rest) {
    return fmt::format("{}|{}|ml|{}|{}|{}|\n", id, name, at(submit), start, rest);
  };
  const std::string header =
      "JobID|JobName|Account|Submit|Start|Elapsed|Timelimit|NNodes|State|AllocTRES|\n";
  const std::string first =
      record("7", "\"a|b", "09:00", at("09:05"), "01:00:00|1-00:00:00|1K|NODE_FAIL|");
  const Scenario scenario = replay(
      header + first +
      record("7.batch", "batch", "09:05", at("09:05"), "01:00:00||1|CANCELLED|cpu=4,node=1") +
      record("8_1", "x", "09:10", at("09:10"),
             "10:00|UNLIMITED|1|FAILED|gres/gpu:a100=2,gres/gpumem=9G,node=1") +
      record("8_[2-9]", "x", "09:10", "Unknown", "00:00:00|UNLIMITED|1|PENDING|") +
      record("9+0", "h", "09:20", at("09:20"),
             "00:05:00|Partition_Limit|1|COMPLETED|gres/gpu=8,gres/gpu:a100=8,node=1") +
      record("9+1", "h", "09:20", at("09:20"),
             "00:05:00|Partition_Limit|2|COMPLETED|gres/gpu=16,node=2") +
      record("10", "c", "09:30", at("09:31"), "00:00:00|01:00:00|4|CANCELLED by 5|") +
      record("11", "r", "09:40", at("09:40"), "00:20:00|01:00:00|1|RUNNING|gres/gpu=8,node=1") +
      record("12", "cpu", "09:50", at("09:50"), "00:20:00|01:00:00|1|COMPLETED|cpu=2,node=1") +
      header + first + record("7", "a", "10:05", at("10:10"), "1-02:00:00|1-00:00:00|1K|TIMEOUT|") +
      "8_1|later|ml|2026-03-11T09:00:00|2026-03-11T09:00:00|00:01:00|00:02:00|1|COMPLETED|gres/"
      "gpu=1,node=1|\n");
  CHECK(rows_of(scenario) ==
        "0/97200/86400x8192@ml 600/600/0x2@ml 1200/300/0x24@ml 864000/60/120x1@ml");
  CHECK(contains(notes_of(scenario),
                 "2 jobs that never started (the first on line 5) and 1 job that had not ended"));
  CHECK(contains(notes_of(scenario), "1 job that used no GPU is left out"));
}

TEST_CASE("sacct's fixed columns are read unless a value is cut short", "[scenario]") {
  const std::string top =
      "JobID        JobName                 Submit    Elapsed   NNodes      State \n"
      "------------ ---------- ------------------- ---------- -------- ---------- \n"
      "11           two words  2026-03-01T09:00:00   01:00:00        2 CANCELLED+ \n"
      "11.extern+              2026-03-01T09:00:00   01:00:00        2  COMPLETED \n";
  CHECK(rows_of(replay(top)) == "0/3600/0x16");
  CHECK(contains(
      refusal_of(top +
                 "12345678_10+ a          2026-03-01T09:00:00   01:00:00        2  COMPLETED \n"),
      "jobs:5"));
}

TEST_CASE("CSV gives the same jobs however its times are written", "[scenario]") {
  const auto [trace, keys] = GENERATE(table<std::string, std::string>({
      {"submit,duration,nodes\n0,7200,2\n90,1800.5,1\n", ""},
      {"My jobs\n\nSubmit Time;Run time (h);Nodes\n2026-03-01 09:00;2;2\n2026/03/01 "
       "09:01:30;0,500138888889;1\n",
       ""},
      {"arrival,runtime_ms,gpus\n1772355600000,7200000,16\n1772355690000,1800500,8\n", ""},
      {"submit_time,start_time,end_time,num_gpus\n1772355600000000,1772355700000000,"
       "1772362900000000,9\n"
       "1772355690000000,1772355690000000,1772357490500000,8\n",
       ""},
      {"submitted_at\telapsed\tnodes\n2026-03-01T10:00:00+01:00\t0 days "
       "02:00:00\t2\n2026-03-01T09:01:30Z\t00:30:00.5\t1.0\n",
       ""},
      {"t,d,n\n0,120,2\n90000,30.00833333333,1\n",
       "columns = { submit = \"t\", work = \"d\", nodes = \"n\" }\nunits = { submit = \"ms\", work "
       "= \"min\" }"},
      {"submit,duration,cores\n0,2 h,64\n90,1800.5 s,32\n", "processors_per_node = 32"},
      {"submit,duration,nodes,gpus\n0,7200,2,0\n90,1800.5,0,8\n", ""},
  }));
  CAPTURE(trace);
  CHECK(refusal_of(trace, keys) == "accepted as 0/7200/0x16 90/1800.5/0x8");
}

TEST_CASE("offsets that cannot be seconds get the unit that fits, with a warning", "[scenario]") {
  const Scenario scenario =
      replay("submit_time,duration_s,gpus\n5835000000,90000,8\n905835000000,50000,8\n");
  CHECK(rows_of(scenario) == "0/90000/0x8 900000/50000/0x8");
  CHECK(contains(notes_of(scenario), "microseconds"));
}

TEST_CASE("a bad or ambiguous trace is refused with its line and a remedy", "[scenario]") {
  const auto [trace, expected] = GENERATE(table<std::string, std::string>({
      {"1 0 0 10 1 -1 -1 1 9 -1 1 1 1 1 1 1 1 1\n2 5 0 ten 1 -1 -1 1 9 -1 1 1 1 1 1 1 1 1\n",
       "jobs:2: jobs.past.trace: field 4 is \"ten\""},
      {"1 0 0 10 1 -1 -1 1 9 -1 1 1 1 1 1 1 1 1\n2 5 0 10 1 -1\n",
       "jobs:2: jobs.past.trace: the row has 6 of 18"},
      {"submit,duration,nodes\n9,5,1\n0,5,2001\n3,5,7\n",
       "jobs:3: jobs.past.trace: a job of 2001 nodes can never start"},
      {"submit,duration,nodes\n01/02/2026 10:00,5,1\n",
       "jobs:2: jobs.past.trace: \"01/02/2026 10:00\" under \"submit\" is not a time"},
      {"submit,duration,nodes\n0,1:30,1\n", "is not a duration"},
      {"submit,duration,nodes\n0,5,n[1-4]\n", "is not a count"},
      {"submit,duration,nodes\n0,1,500,1\n", "the row has 4 fields, and the header 3"},
      {"submit,walltime,nodes\n0,5,1\n", "columns = { work = "},
      {"submit,start,end,nodes\n0,9,5,1\n", "before the start"},
      {"submit,duration,nodes\n1772355600000,7200,1\n", "units = { work = "},
      {"submit,duration_h,nodes\n0,1,1\n5,1,1\n", "units = { submit = "},
      {"submit,duration,nodes\n46082.375,7200,1\n46083.5,7200,1\n", "a spreadsheet's days"},
      {"submit,duration,timelimit,nodes\n0,3000,60,1\n5,7000,120,1\n", "units = { limit = "},
      {"submit,duration,nodes\n0,-1,1\n", "has only 1 job with no run time"},
      {"JobID|Elapsed|NNodes\n1|00:01:00|1\n", "add Submit to sacct's --format"},
      {"", "is empty"},
      {"a,b\n1,2\n", "no header"},
      {"job,submit,duration,nodes\n1,0,5,1\nTotal,0,5,1\n", "the row holds totals"},
      {"\x1f\x8b\x08", "check that the file is whole"},
  }));
  const std::string refusal = refusal_of(trace);
  CAPTURE(refusal);
  CHECK(contains(refusal, expected));
}

TEST_CASE("a stored scenario holds its trace, and fits it to other nodes", "[scenario]") {
  std::mt19937_64 random(1);
  std::string trace = "submit,duration,limit,gpus,team\n";
  std::string expected;
  for (std::uint64_t job = 0, now = 0; job < 300; ++job, now += random() % 1000) {
    const double work = static_cast<double>(random() % 10'000'000) / 1000;
    const std::uint64_t gpus = 1 + random() % 7;
    trace += fmt::format("{},{},20000,{},t{}\n", now, work, gpus, job % 60);
    expected += fmt::format("{}{}/{}/20000x{}@t{}", job > 0 ? " " : "", now, work, gpus, job % 60);
  }
  const Scenario scenario = replay(trace);  // the file is gone by now
  const std::string stored = to_stored_text(scenario);
  CHECK(rows_of(parse_scenario(stored)) == expected);
  CHECK(to_stored_text(parse_scenario(stored)) == stored);
  CHECK(without_traces(stored) == to_toml(scenario));
  CHECK(scenario.teams.size() == 50);
  CHECK(parse_scenario(stored, {{"cluster.gpus_per_node=4"}}).jobs[0].traced->most_gpus == 8);

  std::string damaged = stored;
  damaged[(stored.size() + to_toml(scenario).size()) / 2] ^= 1;
  CHECK_THROWS_AS(parse_scenario(damaged), InputError);
  CHECK_THROWS_AS(parse_scenario(stored.substr(0, stored.size() - 20)), InputError);
  CHECK(contains(refusal_of(trace, "checksum = \"0\""), "the trace's jobs have changed"));
}

}  // namespace
}  // namespace faultline::test
