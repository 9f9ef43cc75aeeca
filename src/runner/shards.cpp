#include "faultline/runner/shards.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/text.hpp"

namespace faultline {
namespace {

std::string range_text(Range range, ShardMerge::Unit unit) {
  if (range.size() == 1) return fmt::format("{} {}", unit.one, with_commas(range.first));
  return fmt::format("{} {} to {}", unit.many, with_commas(range.first),
                     with_commas(range.end - 1));
}

void check_coverage(const std::vector<ShardMerge::Part>& parts, std::uint64_t whole,
                    ShardMerge::Unit unit, Problems& problems) {
  const auto check_gap = [&](Range gap) {
    if (gap.first >= gap.end) return;
    problems.push_back({{},
                        "",
                        fmt::format("there is a gap: {} {} missing", range_text(gap, unit),
                                    gap.size() == 1 ? "is" : "are"),
                        "name the files of all shards"});
  };
  ShardMerge::Part furthest;
  for (const ShardMerge::Part& part : parts) {
    check_gap({furthest.range.end, part.range.first});
    if (part.range.first < furthest.range.end) {
      const Range both{part.range.first, std::min(part.range.end, furthest.range.end)};
      problems.push_back(
          {{part.file.string()},
           "",
           fmt::format("overlaps {} in {}", furthest.file.string(), range_text(both, unit)),
           "name each shard once, and all with the same N in --shard I/N"});
    }
    if (part.range.end > furthest.range.end) furthest = part;
  }
  check_gap({furthest.range.end, whole});
}

}  // namespace

Range Shard::of(Range all) const {
  const auto edge = [&](std::uint64_t shard) {
    return all.first + static_cast<std::uint64_t>(__uint128_t{all.size()} * shard / count);
  };
  return {edge(index), edge(index + 1)};
}

void check_shard_has_no_precision(Shard shard, const Scenario& scenario) {
  if (shard.count == 1 || !scenario.run.precision) return;
  throw InputError(scenario.problem("run.precision",
                                    "a shard cannot tell when the whole is precise enough",
                                    "drop --shard, or give run.trajectories in its place"));
}

ShardMerge::ShardMerge(const std::vector<std::filesystem::path>& files,
                       const std::filesystem::path& output, bool force, Unit unit,
                       const std::function<Contents(const std::filesystem::path&)>& read)
    : force_(force) {
  Problems problems;
  std::uint64_t whole = 0;
  for (const std::filesystem::path& file : files) {
    collect(problems, [&] {
      const Contents contents = read(file);
      whole = contents.whole;
      if (!contents.range.empty()) parts_.push_back({contents.range, file});
      if (contents.complete) return;
      throw InputError({{file.string()},
                        "",
                        "this shard stopped early, which leaves a gap",
                        "finish it by running its command again with --resume"});
    });
  }
  std::ranges::stable_sort(parts_, {}, [](const Part& part) { return part.range.first; });
  if (problems.empty()) check_coverage(parts_, whole, unit, problems);
  collect(problems, [&] {
    OutputGuard guard(files);
    workspace_.emplace(output, guard);
    if (!force) workspace_->refuse_existing_output();
  });
  throw_if_any(std::move(problems));
}

InputError foreign_shard(const std::filesystem::path& first, const std::filesystem::path& file,
                         const std::string& difference) {
  return InputError({{first.string()},
                     "",
                     fmt::format("{} does not belong with it: {}", file.string(), difference),
                     "merge only the shards of one command, and sample again those of an earlier "
                     "release whose answer has changed"});
}

Execution side_by_side(const Execution& one, const Execution& other) {
  return {.ranks = one.ranks + other.ranks,
          .threads = std::max(one.threads, other.threads),
          .wall_seconds = std::max(one.wall_seconds, other.wall_seconds)};
}

}  // namespace faultline
