#include "store/write_traces.hpp"

#include <algorithm>

#include "faultline/engine/drawn_model.hpp"
#include "faultline/engine/trace.hpp"
#include "faultline/scenario/load.hpp"
#include "faultline/stats/order_statistics.hpp"

namespace faultline {
namespace {

void write_trace(hdf5::Group group, const ResultContent& content, std::uint64_t trajectory) {
  constexpr std::size_t most_failures = 50'000;
  const TrajectoryKey key{content.summary.seed, trajectory};
  std::optional<DrawnModel> draws;
  const bool replayable = content.can_replay(trajectory);
  if (replayable && content.model.has_prior) {
    draws.emplace(parse_scenario(content.run.scenario), content.model);
  }
  const Model& model = draws ? draws->draw(key).model() : content.model;
  const Trace replay = replayable ? trace(model, key, most_failures, /*most_runs=*/0) : Trace{};
  group.set("trajectory", static_cast<std::int64_t>(trajectory));
  group.set("whole", replay.outcome && model.stretch == 1 ? 1 : 0, hdf5::Type::flag);
  if (replay.spans.empty()) return;
  const auto column = [&](auto field) {
    std::vector<double> values(replay.spans.size());
    std::transform(replay.spans.begin(), replay.spans.end(), values.begin(), field);
    return values;
  };
  const hdf5::Dataset start = group.add_axis({"start", "start of a span of the job's time", "h"},
                                             column(std::mem_fn(&Trace::Span::start)));
  group.add({"end", "its end", "h"}, hdf5::Type::real, {&start},
            column(std::mem_fn(&Trace::Span::end)));
  group.add({"account", "index into /summary/account; productive includes its checkpoints"},
            hdf5::Type::flag, {&start},
            column([](const Trace::Span& span) { return static_cast<double>(span.account); }));
  group.add({"mode", "index into /summary/mode of the interruption's cause, or -1"},
            hdf5::Type::integer, {&start}, column([](const Trace::Span& span) {
              return span.mode ? static_cast<double>(*span.mode) : -1;
            }));
}

}  // namespace

void write_traces(hdf5::Group group, const ResultContent& content) {
  const auto column = find_column(content.measures, "goodput");
  if (!column) return;
  const OrderStatistics goodput(content.run.tally.columns[*column].histogram.value());
  if (goodput.count() == 0) return;
  write_trace(group.add_group("median"), content, goodput.example_trajectory(0.5));
  write_trace(group.add_group("worst"), content, goodput.example_trajectory(0));
}

}  // namespace faultline
