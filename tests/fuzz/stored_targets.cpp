// Checksums are made to fit, or no mutation would reach the code behind them.

#include <boost/crc.hpp>

#include "faultline/core/hash.hpp"
#include "faultline/measures/results.hpp"
#include "faultline/planning/question.hpp"
#include "faultline/runner/experiment.hpp"
#include "faultline/runner/run.hpp"
#include "faultline/runner/simulation.hpp"
#include "faultline/store/snapshot_file.hpp"
#include "fuzz/harness.hpp"

namespace faultline::fuzz {
namespace {

constexpr const char* stored_scenario = R"(
cluster.nodes = 5
job = { nodes = 4, work = "2 d", deadline = "52 h" }
checkpoint = { interval = "1 h", cost = "1 min" }
failure.gpu = { unit = "gpu", mtbf = "30 d", repair = "4 h" }
run.trajectories = 8
sweep."cluster.nodes" = [3, 4, 5]
prior."failure.gpu.mtbf".events = 9
)";

const Simulation& stored_simulation() {
  static const Simulation simulation(parse_scenario(stored_scenario));
  return simulation;
}

SavedRun run_of(std::uint64_t trajectories) {
  const Simulation& simulation = stored_simulation();
  const auto sampler =
      experiment_for(simulation.scenario, simulation.model, simulation.measures).make_sampler();
  SavedRun run = simulation.new_run(0);
  std::vector<double> row(run.columns.size());
  for (Tally& tally = run.tally; tally.trajectories < trajectories; ++tally.trajectories) {
    sampler->sample(tally.trajectories, row, tally.counters, false);
    for (std::size_t i = 0; i < row.size(); ++i) {
      tally.columns[i].add({&row[i], 1}, tally.trajectories);
    }
  }
  return run;
}

/// Uses the tally as a merge of two shards would.
bool accepts_tally(const std::string& input) {
  const Simulation& simulation = stored_simulation();
  static const SavedRun other_shard = run_of(2);
  return passes<std::runtime_error>([&] {
    SavedRun run = other_shard;
    run.tally = Tally::from_bytes(input);
    run = SavedRun::from_bytes(run.to_bytes());
    if (!run.has_tally_of(simulation.model, simulation.measures))
      throw std::runtime_error("it does not fit");
    run.tally.merge(other_shard.tally);
    to_json(simulation.summary_of(run, simulation.all()));
    curves_of(simulation.model, simulation.measures, run.tally);
    for (std::size_t i = 0; i < simulation.measures.size(); ++i) {
      const Column& column = run.tally.columns[i];
      if (column.histogram && column.moments.count() > 0) tabulate(simulation.measures[i], column);
    }
  });
}

Inputs tally_seeds() { return {run_of(1).tally.to_bytes(), run_of(5).tally.to_bytes()}; }

/// Returns false if the saved state is refused, or skipped with a warning.
template <class Resume>
bool resumes(Resume resume) {
  SingleRank world;
  bool used = false;
  RunEvents events;
  events.note = [&](const std::string& note) { used = used || note.starts_with("going on"); };
  return passes<std::runtime_error>([&] { resume(world, events); }) && used;
}

bool accepts_snapshot(const std::string& body) {
  boost::crc_32_type checksum;
  checksum.process_bytes(body.data(), body.size());
  ByteWriter sealed;
  sealed.put_text("faultline snapshot");
  sealed.put<std::int32_t>(format_version);
  sealed.put<std::uint32_t>(checksum.checksum());
  sealed.put_text(body);

  const test::Scratch folder;
  folder.write("out.h5.resume/snapshot", sealed.take());
  folder.write("out.h5.resume/a.rows", std::string(4096, '\0'));
  RunRequest request;
  request.scenario = folder.write("scenario.toml", stored_scenario);
  request.output = folder.path() / "out.h5";
  request.resume = true;
  request.threads = 1;
  return resumes([&](World& world, const RunEvents& events) { run(world, request, events); });
}

Inputs snapshot_seeds() {
  Inputs seeds;
  for (const std::uint64_t done : {3U, 8U}) {
    const std::string whole =
        snapshot_bytes({run_of(done), {{{0, 2}, "a.rows"}, {{2, done}, "a.rows"}}, 1.5, {}});
    ByteReader in(whole);
    in.get_text();
    in.get<std::uint64_t>();  // the version and the checksum
    seeds.emplace_back(in.get_text());
  }
  return seeds;
}

/// The request for a sweep or, if `kind` is odd, for a prediction.
planning::Request study_request(const test::Scratch& folder, char kind) {
  planning::Request request;
  request.pose = [kind, file = folder.write("scenario.toml", stored_scenario)] {
    const planning::Base base(file, {});
    return kind % 2 == 0 ? sweep(base) : predict(base, 4);
  };
  request.output = folder.path() / "out.h5";
  request.resume = true;
  request.threads = 1;
  return request;
}

/// Calls `read` with the result of the study.
template <class Read>
auto from_finished_study(char kind, Read read) {
  const test::Scratch folder;
  SingleRank world;
  run_study(world, study_request(folder, kind));
  return read(folder.path() / "out.h5");
}

/// The first byte chooses the question.
bool accepts_journal(const std::string& input) {
  if (input.empty()) return false;
  const std::string body = input.substr(1);
  ByteWriter seal;
  seal.put<std::int32_t>(2);  // the journal's format
  seal.put(stable_hash(body));
  ByteWriter file;
  file.put(FileStamp{});
  file.put_text(seal.take() + body);

  const test::Scratch folder;
  folder.write("out.h5.resume/journal", file.take());
  return resumes([&](World& world, const RunEvents& events) {
    run_study(world, study_request(folder, input.front()), events);
  });
}

Inputs journal_seeds() {
  constexpr std::size_t seal_bytes = sizeof(std::int32_t) + sizeof(std::uint64_t);
  Inputs seeds;
  for (const char kind : {'0', '1'}) {
    seeds.push_back(kind + from_finished_study(kind, read_study_state).journal.substr(seal_bytes));
  }
  return seeds;
}

bool accepts_summary(const std::string& input) {
  return passes<std::runtime_error>([&] { to_json(summary_from_json(input)); }) ||
         passes<std::runtime_error>([&] { return planning::Page::from_json(input).to_json(); });
}

Inputs summary_seeds() {
  const Simulation& simulation = stored_simulation();
  return {to_json(simulation.summary_of(run_of(5), simulation.all())),
          from_finished_study('0', read_study).page};
}

}  // namespace

std::vector<Target> stored_targets() {
  return {{"tally", accepts_tally, tally_seeds, 300},
          {"snapshot", accepts_snapshot, snapshot_seeds, 50},
          {"journal", accepts_journal, journal_seeds, 50},
          {"summary", accepts_summary, summary_seeds, 300}};
}

}  // namespace faultline::fuzz
