#include <algorithm>
#include <cmath>

#include "faultline/scenario/load.hpp"
#include "faultline/scenario/print.hpp"
#include "fuzz/harness.hpp"

namespace faultline::fuzz {
namespace {

constexpr const char* replay_scenario = R"(
cluster.nodes = 4096
jobs.history = { trace = "jobs", processors_per_node = 16 }
)";

Scenario replay_of(const std::string& trace) {
  const test::Scratch folder;
  folder.write("jobs", trace);
  return load_scenario(folder.write("scenario.toml", replay_scenario));
}

void require_sound_rows(const Scenario& scenario) {
  const JobTrace& trace = *scenario.jobs.at(0).traced;
  require(!trace.rows.empty() && trace.rows.front().submit == 0, "it does not begin at time 0");
  require(std::ranges::is_sorted(trace.rows, {}, &JobTrace::Row::submit), "it is out of order");
  for (const JobTrace::Row& row : trace.rows) {
    require(std::isfinite(row.submit + row.work + row.limit) && row.work >= 0 && row.limit >= 0,
            "a time is out of range");
    require(row.gpus > 0 && row.gpus <= 4096 * 8 && (row.gpus < 8 || row.gpus % 8 == 0),
            "a size does not suit the nodes");
    require(row.team < trace.teams.size(), "a team is not listed");
  }
}

bool accepts_job_trace(const std::string& input) {
  Scenario scenario;
  if (!passes<InputError>([&] { scenario = replay_of(input); })) return false;
  require_sound_rows(scenario);
  const std::string stored = to_stored_text(scenario);
  require(to_stored_text(parse_scenario(stored)) == stored, "it is stored as another trace");
  return true;
}

Inputs swf_seeds() {
  return {
      "; MaxProcs: 64\n"
      "1 0 5 3600 16 -1 -1 16 7200 -1 1 3 1 -1 -1 1 -1 -1\n"
      "2 40 9 -1 4 12.5 -1 4 600 -1 5 3 2 -1 -1 1 -1 -1\n"
      "7 90 0 12.5 -1 -1 -1 40 -1 -1 2 4 2 -1 -1 1 -1 -1 8\n"
      "7 90 0 30 -1 -1 -1 40 -1 -1 3 4 2 -1 -1 1 -1 -1 8\n"};
}

Inputs sacct_seeds() {
  return {
      "JobID|JobName|Account|Submit|Start|End|Elapsed|Timelimit|NNodes|State|AllocTRES\n"
      "7|a|b|llm|2026-03-01T09:00:00|2026-03-01T09:05:00|2026-03-01T10:05:00|01:00:00|1-00:00:00|"
      "1K|NODE_FAIL|gres/gpu=8192,node=1024\n"
      "7.batch|batch|llm|2026-03-01T09:05:00|2026-03-01T09:05:00|2026-03-01T10:05:00|01:00:00||1|"
      "CANCELLED|cpu=4\n"
      "7|a|llm|2026-03-01T10:05:00|2026-03-01T10:09:00|Unknown|02:00|UNLIMITED|2|RUNNING|node=2\n"
      "8+0|h|ml|2026-03-01T11:00:00|2026-03-01T11:00:00|2026-03-01T11:10:00|00:10:00|Partition_"
      "Limit|1|COMPLETED|cpu=2,gres/gpu:a100=2\n"
      "8+1|h|ml|2026-03-01T11:00:00|2026-03-01T11:00:00|2026-03-01T11:10:00|00:10:00|30:00|1|"
      "COMPLETED|cpu=2,node=1\n"
      "9_[1-4]|p|ml|2026-03-01T12:00:00|None|Unknown|00:00:00|30:00|1|PENDING|\n",
      "JobID                     Submit    Elapsed   NNodes      State \n"
      "------------ ------------------- ---------- -------- ---------- \n"
      "11           2026-03-01T09:00:00   01:00:00        2  COMPLETED \n"
      "11.extern    2026-03-01T09:00:00   01:00:00        2  COMPLETED \n"
      "12_3         2026-03-01T09:30:00 1-00:00:01        1 CANCELLED+ \n"};
}

Inputs job_csv_seeds() {
  return {
      "# a comment\nsubmit_time,num_gpus,num_nodes,duration_s,time_limit,tenant\n"
      "5835000000,128,16,24.0,60,a\n905842000000,2,1,46520.0,,\"b, c\"\n995842000000,0,1,9,,a\n",
      "Arrival;Start time;End time;CPUs\n1772355600000;1772355601000;1772359200000;24\n"
      "1772355700000,5;1772355801000;1772359200000;3\n",
      "submitted_at\truntime\tnodes\n2026-03-01 09:00:00.5+01:00\t0 days 01:00:00\t2\n"
      "2026/03/02\t20 min\t1\n"};
}

bool accepts_demand(const std::string& input) {
  const test::Scratch folder;
  folder.write("requests", input);
  const std::filesystem::path file = folder.write("scenario.toml", R"(
    cluster.nodes = 1
    run.horizon = "1 d"
    services.s = { replicas = 1, request = "1 s", max_wait = "1 s", demand.trace = "requests" })");
  Scenario scenario;
  if (!passes<InputError>([&] { scenario = load_scenario(file); })) return false;
  const std::string stored = to_toml(scenario);
  require(to_toml(parse_scenario(stored)) == stored, "it is stored as another demand");
  return true;
}

Inputs demand_seeds() {
  return {"time,rate\n2026-03-01 09:00,170\n2026-03-01 10:00,0\n2026-03-01 12:00,12.5\n",
          "Date;Hour;Count\n2026/03/01;23;900\n2026/03/02;0;1,5\n", "seconds\trpm\n0\t6\n90\t12\n",
          "TIMESTAMP,tokens\n1772355600.5,4\n1772355601,9\n1772355790,2\n1772355791.25,2\n"};
}

}  // namespace

std::vector<Target> job_trace_targets() {
  return {{"swf", accepts_job_trace, swf_seeds, 150},
          {"sacct", accepts_job_trace, sacct_seeds, 200},
          {"job_csv", accepts_job_trace, job_csv_seeds, 200},
          {"demand", accepts_demand, demand_seeds, 150}};
}

}  // namespace faultline::fuzz
