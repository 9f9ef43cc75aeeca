#include "workload/advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <tuple>

#include "faultline/core/text.hpp"
#include "workload/rules.hpp"
#include "workload/step.hpp"

namespace faultline::workload {
namespace {

struct Change {
  std::string text;  // as --set takes it
  std::function<void(Layout&)> apply;
};

/// The changes that give one key each of its other values.
using Alternatives = std::vector<Change>;

std::vector<Alternatives> alternatives_of(const Task& task, const Layout& layout) {
  const TransformerSpec& model = task.spec.model;
  std::vector<Alternatives> keys;
  const auto add = [&](const char* key, std::int64_t Layout::*field,
                       const std::vector<std::int64_t>& values) {
    Alternatives& options = keys.emplace_back();
    for (const std::int64_t value : values) {
      if (value == layout.*field) continue;
      options.push_back({fmt::format("workload.{}={}", key, value),
                         [field, value](Layout& changed) { changed.*field = value; }});
    }
  };
  std::vector<std::int64_t> tensors = divisors(task.model.heads_gcd);
  std::erase_if(tensors, [&](std::int64_t size) { return task.nvlink_gpus() % size != 0; });
  std::vector<std::int64_t> contexts{1};
  while (*model.sequence % (2 * contexts.back()) == 0 &&
         *model.sequence / contexts.back() > 8192) {  // shorter sequences are not worth dividing
    contexts.push_back(2 * contexts.back());
  }
  add("parallel.tensor", &Layout::tensor, tensors);
  add("parallel.context", &Layout::context, contexts);
  add("parallel.pipeline", &Layout::pipeline, divisors(*model.layers));
  add("parallel.data", &Layout::data, divisors(task.spec.global_batch));
  add("parallel.expert", &Layout::expert,
      divisors(std::max<std::int64_t>(1, task.model.experts_gcd)));
  if (layout.given_expert_tensor > 1) {
    keys.push_back({{"workload.parallel.expert_tensor=1",
                     [](Layout& changed) { changed.given_expert_tensor = 1; }}});
  }
  add("parallel.zero", &Layout::zero, {1, 3});
  if (layout.micro_batch > 1) add("micro_batch", &Layout::micro_batch, {1, 2, 4});
  if (layout.chunks > 1) add("parallel.chunks", &Layout::chunks, {1, 2, 3, 4});
  const auto recompute = [](const std::string& name, Recompute value) -> Change {
    return {"workload.recompute=" + name, [value](Layout& changed) { changed.recompute = value; }};
  };
  keys.push_back(
      {recompute("selective", Recompute::selective), recompute("full", Recompute::full)});
  keys.push_back({{"workload.parallel.schedule=1f1b",
                   [](Layout& changed) { changed.schedule = &schedule_named("1f1b"); }}});
  if (!layout.uneven) {
    keys.push_back(
        {{"workload.parallel.uneven=true", [](Layout& changed) { changed.uneven = true; }}});
  }
  return keys;
}

class Search {
 public:
  Search(const Task& task, const Layout& refused)
      : task_(task), keys_(alternatives_of(task, refused)) {
    for (std::size_t changes = 1; changes <= keys_.size() && !found_within_site(); ++changes) {
      try_changes(refused, 0, changes);
    }
  }

  [[nodiscard]] std::string advice() const {
    if (!best_)
      return "no layout near it would do, so check the model's sizes and the GPU's memory";
    const auto nodes = static_cast<std::uint64_t>(best_->nodes);
    return fmt::format("it would do with {}, on {}{}", listed(best_->changes, "and"),
                       counted(nodes, "node", "nodes"),
                       found_within_site() ? "" : ", which is more than cluster.nodes");
  }

 private:
  struct Found {
    std::tuple<double, std::size_t, double> rank;  // the lowest is the best
    double nodes;
    std::vector<std::string> changes;
  };

  [[nodiscard]] bool found_within_site() const {
    return best_ && best_->nodes <= real(task_.site.nodes);
  }

  /// Tries every way to change `changes` more keys, from the one at `first` on.
  void try_changes(const Layout& layout, std::size_t first, std::size_t changes) {
    if (changes == 0) return consider(layout);
    for (std::size_t key = first; key + changes <= keys_.size(); ++key) {
      for (const Change& change : keys_[key]) {
        if (tries_left_ == 0) return;
        Layout changed = layout;
        change.apply(changed);
        applied_.push_back(&change);
        try_changes(changed, key + 1, changes - 1);
        applied_.pop_back();
      }
    }
  }

  void consider(const Layout& layout) {
    --tries_left_;
    const double nodes = layout.nodes(task_.site.gpus_per_node);
    const double lacking = std::max(0.0, nodes - real(task_.site.nodes));
    if (best_ && lacking > std::get<0>(best_->rank)) return;
    if (!is_feasible(task_, layout, Offload::avoid)) return;
    const std::tuple rank{lacking, applied_.size(), step_time(Plan(task_, layout)).parts.total()};
    if (best_ && best_->rank <= rank) return;
    best_ = {rank, nodes, {}};
    for (const Change* change : applied_) best_->changes.push_back(change->text);
  }

  const Task& task_;
  std::vector<Alternatives> keys_;
  std::vector<const Change*> applied_;
  std::optional<Found> best_;
  int tries_left_ = 1'500'000;  // so that a refusal is quick whatever the sizes
};

}  // namespace

std::string advice_for(const Task& task, const Layout& refused) {
  return Search(task, refused).advice();
}

}  // namespace faultline::workload
