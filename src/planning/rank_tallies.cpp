#include "planning/rank_tallies.hpp"

#include <utility>

namespace faultline::planning {

RankTallies::RankTallies(World& world, int threads, const Tasks& tasks)
    : world_(world), tasks_(tasks), team_(world, threads, experiment()) {}

Experiment RankTallies::experiment() {
  const TaskSampler::Keep keep = [this](std::uint64_t task, TaskResult result) {
    const std::lock_guard lock(mutex_);
    sampled_.insert_or_assign(task, std::move(result));
  };
  return {.empty_tally = placeholder(),
          .make_sampler = [this, keep] { return std::make_unique<TaskSampler>(tasks_, keep); },
          .has_reports = tasks_.design().batches > 0,
          .on_tallied = [this](Range tasks) { take(tasks); }};
}

void RankTallies::take(Range tasks) {
  const std::uint64_t first = tasks_.point_of(tasks.first);
  const std::uint64_t last = tasks_.point_of(tasks.end - 1);
  if (!held_.empty() && held_.rbegin()->first < first) pack(held_.rbegin()->second);
  for (std::uint64_t point = first; point <= last; ++point) held_.try_emplace(point);
  team_.for_each(last - first + 1, [&](std::size_t i) {
    Held& held = held_.at(first + i);
    const Range own = tasks_.of_point(first + i);
    const std::uint64_t end = std::min(own.end, tasks.end);
    for (std::uint64_t task = std::max(own.first, tasks.first); task < end; ++task, ++held.tasks) {
      std::unique_lock lock(mutex_);
      TaskResult result = std::move(sampled_.extract(task).mapped());
      lock.unlock();
      if (result.measures) held.measures = std::move(result.measures);
      if (held.tally) {
        held.tally->merge(result.tally);
      } else {
        held.tally = std::move(result.tally);
      }
    }
    if (first + i < last) pack(held);
  });
}

/// As bytes a tally takes a quarter of the memory.
void RankTallies::pack(Held& held) {
  if (!held.tally) return;
  held.packed = held.tally->to_bytes();
  held.tally.reset();
  constexpr std::size_t bytes_of_a_measure = sizeof(Measure) + sizeof(Column) + sizeof(Figure);
  held_bytes_ += held.packed.size() +
                 (held.measures ? held.measures->measures().size() * bytes_of_a_measure : 0);
}

void RankTallies::merge(KeyedParts& parts) {
  std::vector<std::vector<std::string>*> several;
  for (auto& [key, own] : parts) {
    if (own.size() > 1) several.push_back(&own);
  }
  team_.for_each(several.size(), [&](std::size_t i) {
    std::string merged = merged_tallies(std::exchange(*several[i], {}));
    several[i]->push_back(std::move(merged));
  });
}

void RankTallies::finish(Range done, KeyedParts& parts) {
  std::vector<std::uint64_t> complete;
  for (const auto& [point, unused] : parts) {
    if (tasks_.complete(done, point)) complete.push_back(point);
  }
  std::vector<std::string> pooled(complete.size());
  team_.for_each(complete.size(), [&](std::size_t i) {
    std::string& part = parts.at(complete[i]).front();
    const auto held = held_.find(complete[i]);
    const FinishedPoint result = finish_point(
        tasks_, complete[i], part, held == held_.end() ? nullptr : held->second.measures.get());
    if (tasks_.design().of_draws && result.reading.valid()) pooled[i] = std::move(part);
    ByteWriter out;
    result.write(out);
    part = out.take();
  });
  std::erase(pooled, "");
  if (!pooled.empty()) parts[tasks_.design().points.size()] = std::move(pooled);
}

KeyedParts RankTallies::collect(Range done, KeyedParts earlier, const std::string& pool) {
  sampled_.clear();
  KeyedParts parts = std::move(earlier);
  KeyedParts whole;  // no other rank has a part of these points, so they need not travel
  for (auto& [point, held] : held_) {
    pack(held);
    const bool is_whole = tasks_.pass().first == 0 && held.tasks == tasks_.of_point(point).size();
    (is_whole ? whole : parts)[point].push_back(std::move(held.packed));
  }
  const auto merge_parts = [this](KeyedParts& some) { merge(some); };
  const auto ranks = static_cast<std::uint64_t>(world_.size());
  reduce_by_key(
      world_, parts, [&](std::uint64_t point) { return static_cast<int>(point % ranks); },
      merge_parts);
  parts.merge(whole);
  finish(done, parts);
  held_.clear();
  held_bytes_ = 0;

  if (!pool.empty()) parts[tasks_.design().points.size()].push_back(pool);
  reduce_by_key(
      world_, parts, [](std::uint64_t /*key*/) { return 0; }, merge_parts);
  return parts;
}

}  // namespace faultline::planning
