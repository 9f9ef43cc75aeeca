#include "planning/journal.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/hash.hpp"
#include "faultline/core/text.hpp"
#include "faultline/engine/sampler_version.hpp"
#include "faultline/study/study.hpp"
#include "planning/stage.hpp"

namespace faultline::planning {
namespace {

/// Raise it when a question comes to ask for other stages, or a stage is cut up otherwise.
constexpr int method_version = 1;

Study study_of(Scenario scenario) {
  scenario.run.samples = false;  // a study keeps none
  return Study(std::move(scenario));
}

Journal new_journal(const Question& question) {
  Journal journal{fmt::format("{} {}\n{}", question.kind, method_version, question.terms), {}};
  for (const Base& base : question.bases) {
    journal.question += fmt::format("\n{}", base.trajectories());
    SavedRun run = study_of(base.scenario).new_run(0);
    run.sampler = latest_sampler_version;  // its points may have mechanisms that the base lacks
    journal.runs.push_back(run.to_bytes());
  }
  return journal;
}

/// Throws InputError unless `question` can go on from `journal`, which was read from `source`.
void check_journal(const Journal& journal, const std::filesystem::path& source,
                   const Question& question) {
  std::string what;
  if (journal.question != new_journal(question).question ||
      journal.runs.size() != question.bases.size()) {
    what = "it had another release, command, number of trajectories or choice of what to vary";
  }
  std::string remedy = "undo that, ";
  for (std::size_t i = 0; what.empty() && i < question.bases.size(); ++i) {
    const SavedRun run = SavedRun::from_bytes(journal.runs.at(i));
    const Study study = study_of(question.bases[i].scenario);
    what = mismatch(run, study);
    remedy = remedy_for_keys(run, study);
  }
  if (what.empty()) return;
  throw InputError({{source.string()},
                    "",
                    "cannot go on from this study: " + what,
                    remedy + "choose another output with -o, or start afresh with --force"});
}

bool is_sound(const Figure& figure) {
  constexpr std::size_t percentiles = 99;
  const std::size_t levels = figure.quantiles.size();
  return figure.quantity >= Quantity::flag && figure.quantity <= Quantity::energy &&
         (levels == 0 || levels == summary_quantiles.size() || levels == percentiles);
}

bool is_sound(const Reading& reading) {
  return is_utf8(reading.reason) &&
         std::all_of(reading.figures.begin(), reading.figures.end(), [](const Figure& figure) {
           return is_sound(figure) && is_utf8(figure.name) && is_utf8(figure.long_name);
         });
}

bool is_sound(const Portion& portion) {
  return is_sound(portion.reading) &&
         portion.reading.figures.size() == portion.tally.columns.size();
}

/// Throws InputError, also if it is damaged.
Journal journal_in(const std::filesystem::path& result, const Question& question) {
  try {
    Journal journal = Journal::from_bytes(read_study(result).journal);
    check_journal(journal, result, question);
    return journal;
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw InputError({{result.string()},
                      "",
                      fmt::format("is truncated or damaged ({})", error.what()),
                      "copy it again, or start afresh with --force"});
  }
}

}  // namespace

std::string Journal::to_bytes() const {
  ByteWriter body;
  body.put_text(question);
  put_texts(body, runs);
  body.put(tasks);
  body.put<std::uint64_t>(readings.size());
  for (const Reading& reading : readings) reading.write(body);
  body.put_text(point.to_bytes());
  body.put_text(pool.to_bytes());
  const std::string bytes = body.take();
  ByteWriter out;
  out.put<std::int32_t>(format_version);
  out.put(stable_hash(bytes));
  return out.take() + bytes;
}

Journal Journal::from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  if (in.get<std::int32_t>() != format_version) throw std::runtime_error("its format is unknown");
  const auto checksum = in.get<std::uint64_t>();
  if (checksum != stable_hash(bytes.substr(sizeof(std::int32_t) + sizeof checksum))) {
    throw std::runtime_error("its checksum is wrong");
  }
  Journal journal{std::string(in.get_text()), get_texts(in), in.get<std::uint64_t>()};
  for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
    journal.readings.push_back(Reading::read(in));
  }
  journal.point = Portion::from_bytes(in.get_text());
  journal.pool = Portion::from_bytes(in.get_text());
  if (!is_sound(journal.point) || !is_sound(journal.pool) ||
      !std::all_of(journal.readings.begin(), journal.readings.end(),
                   [](const Reading& reading) { return is_sound(reading); })) {
    throw std::runtime_error("its figures do not add up");
  }
  return journal;
}

Records::Records(Workspace& workspace, const Question& question, const Request& request,
                 const RunEvents& events)
    : workspace_(workspace),
      journal_(new_journal(question)),
      force_(request.force),
      period_(question.bases.front().scenario.run.snapshot_every) {
  if (!force_ && workspace.has_snapshot()) {
    throw InputError({{workspace.folder().string()},
                      "",
                      "holds an unfinished run",
                      "choose another output with -o, or start afresh with --force"});
  }
  // A snapshot that fits is used even without --resume, as the result will be the same.
  if (request.resume || !force_) read_snapshot(question, events);
  const FileStamp found = FileStamp::of(workspace.output());
  if (request.resume && std::filesystem::exists(workspace.output())) {
    try {
      Journal stored = journal_in(workspace.output(), question);
      if (stored.tasks > journal_.tasks) journal_ = std::move(stored);
    } catch (const InputError&) {
      if (!force_ && replaces_ != found) throw;
    }
  }
  replaces_ = found;
  saved_tasks_ = journal_.tasks;
  if (journal_.tasks == 0) workspace.drop_snapshot();
  if (journal_.tasks > 0) events.note("going on from what was sampled before");
}

void Records::read_snapshot(const Question& question, const RunEvents& events) {
  try {
    const std::string bytes = workspace_.load_journal();
    if (bytes.empty()) return;
    ByteReader in(bytes);
    const auto replaces = in.get<FileStamp>();
    Journal saved = Journal::from_bytes(in.get_text());
    check_journal(saved, workspace_.folder(), question);
    journal_ = std::move(saved);
    replaces_ = replaces;
  } catch (const InputError&) {
    if (!force_) throw;
  } catch (const std::runtime_error& error) {
    events.warning(
        fmt::format("the snapshot in {} cannot be used ({}), so its trajectories are sampled again",
                    workspace_.folder().string(), error.what()));
  }
}

void Records::take_snapshot() {
  // Tasks that end out of turn add nothing yet, and must not put off the next snapshot.
  if (journal_.tasks == saved_tasks_) return;
  ByteWriter out;
  out.put(replaces_);
  out.put_text(journal_.to_bytes());
  workspace_.save_journal(out.take());
  saved_tasks_ = journal_.tasks;
  last_snapshot_ = std::chrono::steady_clock::now();
}

void Records::take_snapshot_if_due() {
  if (std::chrono::steady_clock::now() - last_snapshot_ >= period_) take_snapshot();
}

void Records::publish(const StudyContent& content) {
  const bool replace =
      force_ || (replaces_ != FileStamp{} && replaces_ == FileStamp::of(workspace_.output()));
  workspace_.publish([&](const auto& draft) { write_study(draft, content); }, replace);
  workspace_.drop_snapshot();
}

}  // namespace faultline::planning
