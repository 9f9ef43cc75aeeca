#include <fmt/format.h>

#include "planning/findings.hpp"

namespace faultline::planning {
namespace {

namespace fs = std::filesystem;

/// Puts damage to the shard in `file` in the user's terms.
template <class Read>
auto reading_shard(const fs::path& file, Read read) {
  try {
    return read();
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw InputError({{file.string()},
                      "",
                      fmt::format("is truncated or damaged ({})", error.what()),
                      "copy it again, or sample this shard again"});
  }
}

/// It reads each shard twice, to check it and then to join it in order, so that memory does not
/// depend on the number of shards.
class StudyMerger {
 public:
  ShardMerge::Contents check(const fs::path& file) {
    if (!is_study(file)) {
      read_stored_summary(file);  // it names the fault of a file that is no result at all
      throw InputError({{file.string()},
                        "",
                        "is the result of a run, and not of a study",
                        "merge only the shards of one command"});
    }
    const StudyState stored = read_study_state(file);
    const Journal journal = Journal::from_bytes(stored.journal);
    if (journal.shard.count == 1) {
      throw InputError({{file.string()},
                        "",
                        "is a whole study, and not a shard",
                        "merge only files that were written with --shard I/N, for an N above 1"});
    }
    if (!question_) {
      question_ = question_from(journal.recipe);
      first_file_ = file;
      shards_ = journal.shard.count;
    }
    if (const auto difference = difference_of(journal)) {
      throw foreign_shard(first_file_, file, *difference);
    }
    execution_ = side_by_side(execution_, stored.execution);
    return {.range = {journal.shard.index, journal.shard.index + 1},
            .whole = shards_,
            .complete = stored.complete};
  }

  Answer publish(ShardMerge& shards) {
    Journal journal = Journal::of(*question_, {});
    const auto join = [&](const Tasks& tasks, Range /*wanted*/, DesignState& state) {
      for (const ShardMerge::Part& part : shards.parts()) {
        reading_shard(part.file,
                      [&] { append(tasks, part, state.pass, journal.earlier_samplers); });
      }
    };
    const RunEvents silent;
    DesignRunner runner(*question_, journal, join, silent);
    const Findings findings = findings_of(*question_, runner, {});
    Answer answer;
    shards.publish([&](const fs::path& draft) {
      answer = write_findings(draft, *question_, findings,
                              {.journal = journal.to_bytes(),
                               .complete = true,
                               .execution = execution_,
                               .earlier_samplers = journal.earlier_samplers.table()});
    });
    return answer;
  }

 private:
  [[nodiscard]] std::optional<std::string> difference_of(const Journal& journal) const {
    if (const auto mismatch = journal.mismatch(*question_)) return mismatch->what;
    const auto differs = [](std::string_view what, auto there, auto here) {
      return fmt::format("{} is {} there and {} here", what, there, here);
    };
    const std::uint64_t trajectories = question_->bases.front().trajectories();
    if (journal.trajectories != trajectories) {
      return differs("run.trajectories", journal.trajectories, trajectories);
    }
    if (journal.shard.count != shards_) {
      return differs("the number of shards", journal.shard.count, shards_);
    }
    return std::nullopt;
  }

  void append(const Tasks& tasks, const ShardMerge::Part& part, Pass& whole,
              EarlierSamplers& samplers) {
    Journal journal = Journal::from_bytes(read_study_state(part.file).journal);
    if (journal.designs.size() != 1 || journal.designs[0].pass.trajectories != tasks.pass() ||
        journal.designs[0].pass.tasks != Shard{part.range.first, shards_}.of(tasks.all())) {
      throw std::runtime_error("it does not hold the trajectories of its shard");
    }
    if (!has_other_numbers_.contains(journal.sampler)) {
      has_other_numbers_[journal.sampler] = has_other_numbers(tasks.design(), journal.sampler);
    }
    if (has_other_numbers_[journal.sampler]) {
      journal.earlier_samplers.add(0, tasks.design(), journal.designs[0], journal.sampler);
    }
    samplers.add(journal.earlier_samplers);
    whole.append(tasks, std::move(journal.designs[0].pass));
  }

  std::optional<Question> question_;
  fs::path first_file_;
  std::uint64_t shards_ = 0;
  std::map<int, bool> has_other_numbers_;  // by sampler version
  Execution execution_{.ranks = 0};
};

}  // namespace

Answer merge_study_shards(const std::vector<fs::path>& shards, const fs::path& output, bool force) {
  StudyMerger merger;
  ShardMerge merge(shards, output, force, {"shard", "shards"}, [&](const fs::path& file) {
    return reading_shard(file, [&] { return merger.check(file); });
  });
  return merger.publish(merge);
}

}  // namespace faultline::planning
