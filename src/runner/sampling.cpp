#include "faultline/runner/sampling.hpp"

#include <fmt/format.h>

#include "faultline/parallel/cores.hpp"

namespace faultline {

std::string on_root(World& world, const std::function<std::string()>& step) {
  enum Status : char { returned, bad_input, failed };
  std::string answer;
  Problems problems;
  if (world.is_root()) {
    try {
      answer = step() + static_cast<char>(returned);
    } catch (const InputError& error) {
      problems = error.problems();
      answer = {bad_input};
    } catch (const std::exception& error) {
      answer = std::string(error.what()) + static_cast<char>(failed);
    }
  }
  answer = world.broadcast(std::move(answer));
  const char status = answer.back();
  answer.pop_back();
  if (status == bad_input) throw InputError(std::move(problems));
  if (status == failed) throw RunError(answer);
  return answer;
}

void on_every_rank(World& world, const std::function<void()>& step) {
  std::optional<std::string> error;
  try {
    step();
  } catch (const std::exception& thrown) {
    error = thrown.what();
  }
  const int failed = world.greatest(error ? world.rank() : -1);
  if (failed < 0) return;
  if (failed > 0 && world.rank() == failed) world.send(0, error.value_or(""));
  if (failed > 0 && world.is_root())
    error = fmt::format("rank {}: {}", failed, world.receive(failed));
  throw RunError(world.broadcast(error.value_or("")));
}

Resources resources_for(World& world, std::optional<int> threads) {
  const int own = threads.value_or(default_threads(world));
  return {.threads = own, .execution = {.ranks = world.size(), .threads = world.greatest(own)}};
}

SamplingEnd sample_until_done(World& world, Team& team, Tally& tally, const SamplingPlan& plan) {
  SamplingEnd last;
  try {
    for (bool first = true; !last.stopped; first = false) {
      const std::string order = on_root(world, [&] {
        const Range next = plan.next_range();
        if (!next.empty() && !first) plan.before_going_on();
        ByteWriter out;
        out.put(next);
        return out.take();
      });
      const auto range = ByteReader(order).get<Range>();
      if (range.empty()) break;
      last = team.sample(range, tally, plan.hooks);
      plan.after_sampling(last);
    }
  } catch (const RunError& error) {
    last.stopped = true;
    if (last.error.empty()) last.error = error.what();
  }
  return last;
}

}  // namespace faultline
