#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "faultline/measures/warnings.hpp"
#include "faultline/parallel/cores.hpp"
#include "faultline/store/text_output.hpp"
#include "planning/findings.hpp"
#include "planning/laboratory.hpp"
#include "scenario/layers.hpp"
#include "scenario/workload_config.hpp"
#include "study/on_root.hpp"

namespace faultline::planning {
namespace {

namespace fs = std::filesystem;

/// A point of a grid can name a model's config.json of its own.
void add_varied_files(const std::vector<Variation>& axes, std::vector<fs::path>& files) {
  for (const Variation& axis : axes) {
    for (const std::vector<std::string>& values : axis.values) {
      Node point;
      Problems of_the_grid;  // which reports them, if the question uses it
      for (std::size_t i = 0; i < axis.keys.size(); ++i) {
        collect(of_the_grid,
                [&] { assign(point, parse_assignment({axis.keys[i] + "=" + values[i]})); });
      }
      add_config_file(point, files);
    }
  }
}

std::vector<fs::path> inputs_of(const Request& request, const Question& question) {
  std::vector<fs::path> files = request.scenarios;
  for (const Base& base : question.bases) {
    files.insert(files.end(), base.files.begin(), base.files.end());
    add_varied_files(base.scenario.planning.sweep, files);
    add_varied_files(base.scenario.planning.optimize.vary, files);
  }
  return files;
}

/// What only the root has.
class Inquiry {
 public:
  /// Throws InputError with all that is wrong with the request.
  Inquiry(const Request& request, const RunEvents& events) : request_(request), events_(events) {
    Problems problems = request.problems;
    collect(problems, [&] { question_ = request.pose(); });
    OutputGuard guard(inputs_of(request, question_));
    collect(problems, [&] {
      workspace_.emplace(request.output, guard);
      if (!request.resume && !request.force)
        workspace_->refuse_existing_output("go on from it with --resume");
      if (!request.winner.empty()) prepare_winner(guard);
    });
    throw_if_any(std::move(problems));
    records_.emplace(*workspace_, question_, request, events);
  }

  Answer answer(World& world, int threads, Execution execution) {
    try {
      Laboratory laboratory(world, threads, execution, *records_, events_);
      Findings findings = findings_from(laboratory);
      return publish(std::move(findings), !laboratory.stopped(), execution);
    } catch (const Outdated&) {
      throw;
    } catch (const InputError&) {
      workspace_->drop_snapshot();  // it would stand in the way of the mended question
      throw;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(salvage(error.what()));
    }
  }

 private:
  void prepare_winner(OutputGuard& guard) {
    winner_.emplace(request_.winner, guard, "--winner");
    if (request_.winner.extension() != ".toml") {
      throw InputError({{request_.winner.string()},
                        "",
                        "cannot hold the winning scenario",
                        "name a .toml file"});
    }
    if (!request_.force && !request_.resume) winner_->refuse_existing();
  }

  /// A winner that the user has edited since is left alone.
  void write_winner(const std::string& toml) {
    std::ostringstream before;
    before << std::ifstream(request_.winner).rdbuf();
    if (before.str() == toml) return;
    winner_->append(toml);
    if (winner_->try_publish(request_.force)) return;
    events_.warning(
        fmt::format("{} is not the winning scenario, and is kept; replace it with --resume --force",
                    request_.winner.string()));
  }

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
    if (winner_ && !findings.winner.empty()) write_winner(findings.winner);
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
  std::optional<TextOutput> winner_;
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
