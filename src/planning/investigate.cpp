#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "faultline/measures/warnings.hpp"
#include "faultline/parallel/cores.hpp"
#include "planning/findings.hpp"
#include "planning/laboratory.hpp"
#include "study/on_root.hpp"

namespace faultline::planning {
namespace {

namespace fs = std::filesystem;

void check_winner(const Request& request, const std::vector<Base>& bases) {
  std::error_code ignored;
  const auto refuse = [&](const char* what, const char* remedy) {
    throw InputError({{request.winner.string()}, "", what, remedy});
  };
  if (request.winner.extension() != ".toml" || fs::is_directory(request.winner, ignored) ||
      !fs::is_directory(fs::absolute(request.winner).parent_path(), ignored)) {
    refuse("cannot hold the winning scenario", "name a .toml file in a folder that exists");
  }
  for (const Base& base : bases) {
    for (const fs::path& file : base.files) {
      if (fs::equivalent(file, request.winner, ignored)) {
        refuse("is the scenario or a file that it includes", "choose another with --winner");
      }
    }
  }
  if (fs::exists(request.winner, ignored) && !request.force && !request.resume) {
    refuse("exists", "choose another with --winner, or replace it with --force");
  }
}

/// A winner that the user has edited since is left alone.
void write_winner(const Request& request, const std::string& toml, const RunEvents& events) {
  std::ostringstream before;
  before << std::ifstream(request.winner).rdbuf();
  if (before.str() == toml) return;
  Draft draft(fmt::format("{}.{}.draft", request.winner.string(), unique_token()));
  File::create(draft.path()).write_at(0, std::as_bytes(std::span(toml)));
  if (draft.publish(request.winner, request.force)) return;
  events.warning(
      fmt::format("{} is not the winning scenario, and is kept; replace it with "
                  "--resume --force",
                  request.winner.string()));
}

/// What only the root has.
class Inquiry {
 public:
  /// Throws InputError with all that is wrong with the request.
  Inquiry(const Request& request, const RunEvents& events) : request_(request), events_(events) {
    Problems problems = request.problems;
    collect(problems, [&] { question_ = request.pose(); });
    collect(problems, [&] {
      workspace_.emplace(request.output);
      if (!request.resume && !request.force)
        workspace_->refuse_existing_output("go on from it with --resume");
      if (!request.winner.empty()) check_winner(request, question_.bases);
    });
    throw_if_any(std::move(problems));
    records_.emplace(*workspace_, question_, request, events);
  }

  Answer answer(World& world, int threads, Execution execution) {
    try {
      Laboratory laboratory(world, threads, execution, *records_, events_);
      Findings findings = findings_from(laboratory);
      return publish(std::move(findings), !laboratory.stopped(), execution);
    } catch (const InputError&) {
      workspace_->drop_snapshot();  // it would stand in the way of the mended question
      throw;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(salvage(error.what()));
    }
  }

 private:
  Findings findings_from(Laboratory& laboratory) const {
    try {
      return question_.answer(laboratory, question_.bases);
    } catch (const Stopped&) {
      return {};
    }
  }

  void add_warnings(std::vector<std::string>& warnings, bool complete) const {
    for (const Base& base : question_.bases) {
      const std::string owner = question_.bases.size() > 1 ? base.name + ": " : "as written, ";
      for (const std::string& text : warnings_before(base.scenario, resolve(base.scenario))) {
        warnings.push_back(owner + text);
      }
      if (base.scenario.run.rare.value_or(false)) {
        warnings.push_back((question_.bases.size() > 1 ? owner : "") +
                           "run.rare is ignored, as studies sample plainly; use faultline run "
                           "for a rare miss");
      }
    }
    if (!complete) warnings.emplace_back("the study stopped early; go on with --resume");
  }

  Answer publish(Findings findings, bool complete, Execution execution) {
    const Scenario& scenario = question_.bases.front().scenario;
    add_warnings(findings.page.warnings, complete);
    Json fields{{"kind", question_.kind},
                {"title", scenario.title},
                {"complete", complete},
                {"seed", scenario.run.seed},
                {"trajectories", scenario.run.trajectories}};
    fields.update(findings.json);
    fields["warnings"] = findings.page.warnings;
    Answer answer{complete, std::move(findings.page), json::text(fields, 2)};
    execution.wall_seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    records_->publish({question_.kind,
                       scenario,
                       complete,
                       execution,
                       findings.arrays,
                       {answer.json, answer.page.to_json(), records_->journal().to_bytes()}});
    if (!findings.winner.empty()) write_winner(request_, findings.winner, events_);
    return answer;
  }

  std::string salvage(const std::string& error) {
    try {
      records_->take_snapshot();
    } catch (const std::runtime_error&) {
      // On a full disk the last snapshot has to do.
    }
    return error + "; mend that and go on with --resume";
  }

  const Request& request_;
  const RunEvents& events_;
  Question question_;
  std::optional<Workspace> workspace_;
  std::optional<Records> records_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

Answer investigate(World& world, const Request& request, const RunEvents& events) {
  std::optional<Inquiry> inquiry;
  on_root(world, [&] {
    inquiry.emplace(request, events);
    return "";
  });
  const int share = default_threads(world);
  const int threads = request.threads.value_or(share);
  const Execution execution{world.size(), world.greatest(threads)};

  Answer answer;
  std::exception_ptr failure;
  if (inquiry) {
    try {
      answer = inquiry->answer(world, threads, execution);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    dismiss(world);
  } else {
    assist(world, threads, events);
  }
  answer.complete = !on_root(world, [&] {
                       if (failure) std::rethrow_exception(failure);
                       return answer.complete ? "complete" : "";
                     }).empty();
  return answer;
}

}  // namespace faultline::planning
