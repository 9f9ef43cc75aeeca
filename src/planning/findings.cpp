#include "planning/findings.hpp"

#include <fmt/format.h>

#include "faultline/measures/warnings.hpp"

namespace faultline::planning {
namespace {

void add_warnings_of_bases(const std::vector<Base>& bases, std::vector<std::string>& warnings) {
  for (const Base& base : bases) {
    const std::string owner = bases.size() > 1 ? base.name + ": " : "as written, ";
    for (const std::string& text : warnings_before(base.scenario, base.simulation->model)) {
      warnings.push_back(owner + text);
    }
    if (base.scenario.run.rare.value_or(false)) {
      warnings.push_back((bases.size() > 1 ? owner : "") +
                         "run.rare is ignored, as studies sample plainly; use faultline run "
                         "for a rare miss");
    }
  }
}

}  // namespace

Findings findings_of(const Question& question, DesignRunner& runner, Shard shard) {
  Findings findings;
  try {
    findings = question.answer(runner, question.bases);
  } catch (const Stopped&) {
    // The result then holds only the journal.
  }
  std::vector<std::string>& warnings = findings.page.warnings;
  add_warnings_of_bases(question.bases, warnings);
  warnings.insert(warnings.end(), runner.warnings().begin(), runner.warnings().end());
  if (shard.count > 1) {
    warnings.push_back(
        fmt::format("this is one shard, {}/{}, and has no findings; join all with faultline merge",
                    shard.index, shard.count));
  }
  if (runner.stopped()) warnings.emplace_back("the study stopped early; go on with --resume");

  const Scenario& scenario = question.bases.front().scenario;
  Json fields{{"kind", question.kind},
              {"title", scenario.title},
              {"complete", !runner.stopped()},
              {"seed", scenario.run.seed},
              {"trajectories", runner.trajectories()}};
  if (const std::string currency = scenario.currency(); !currency.empty()) {
    fields["currency"] = currency;
    if (!findings.page.paragraphs.empty()) {
      findings.page.paragraphs.push_back({"Money is in " + currency + "."});
    }
  }
  if (scenario.job.start) fields["start"] = iso_text(scenario.job.start->with_time());
  fields.update(findings.json);
  fields["warnings"] = warnings;
  findings.json = std::move(fields);
  return findings;
}

Answer write_findings(const std::filesystem::path& draft, const Question& question,
                      const Findings& findings, StudyState state) {
  Answer answer{
      .complete = state.complete, .page = findings.page, .json = json::text(findings.json, 2)};
  write_study(draft, {.kind = question.kind,
                      .scenario = question.bases.front().scenario,
                      .arrays = findings.arrays,
                      .texts = {.json = answer.json, .page = answer.page.to_json()},
                      .state = std::move(state)});
  return answer;
}

}  // namespace faultline::planning
