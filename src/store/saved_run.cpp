#include "faultline/store/saved_run.hpp"

#include <algorithm>

#include "faultline/core/limits.hpp"
#include "store/stored_scenario.hpp"

namespace faultline {
namespace {

/// Faultline 0.1.0 had no paid goodput. No node was borrowed then, so it is tallied as the goodput.
void add_paid_goodput(SavedRun& run) {
  const auto goodput = std::find(run.columns.begin(), run.columns.end(), "goodput");
  if (goodput == run.columns.end() || std::count(goodput, run.columns.end(), "paid_goodput") > 0)
    return;
  std::vector<Column>& columns = run.tally.columns;
  columns.emplace_back();
  columns.back() = columns[static_cast<std::size_t>(goodput - run.columns.begin())];
  run.columns.emplace_back("paid_goodput");
}

/// The counters are steps in the number of trajectories that are in an outage, so their running sum
/// must stay between none and all.
bool outages_add_up(const Tally& tally) {
  const auto all = static_cast<std::int64_t>(tally.trajectories);
  std::int64_t in_outage = 0;
  for (const std::int64_t step : tally.counters) {
    if (step < -in_outage || step > all - in_outage) return false;
    in_outage += step;
  }
  return true;
}

}  // namespace

int SavedRun::sampler_of(std::uint64_t trajectory) const {
  for (const auto& [range, version] : earlier_samplers) {
    if (range.first <= trajectory && trajectory < range.end) return static_cast<int>(version);
  }
  return sampler;
}

SamplerSpans SavedRun::samplers() const {
  SamplerSpans spans = earlier_samplers;
  add_span(spans, {done(), sampler});
  return spans;
}

void SavedRun::go_on_with_sampler(int version) {
  if (version <= sampler) return;
  earlier_samplers = samplers();
  sampler = version;
}

bool SavedRun::has_tally_of(const Model& model, const Measures& measures) const {
  if (!tally.has_shape_of(empty_tally(model, measures))) return false;
  for (std::size_t i = 0; i < measures.size(); ++i) {
    if (measures[i].report != Report::probability || measures[i].estimator) continue;
    const Column& column = tally.columns[i];
    const double trials = column.denominators ? column.denominators->moments().sum()
                                              : static_cast<double>(column.moments.count());
    if (column.moments.sum() < 0 || column.moments.sum() > trials || trials >= 0x1p64) return false;
  }
  return true;
}

std::string SavedRun::to_bytes() const {
  ByteWriter out;
  out.put_text(scenario);
  out.put<std::int32_t>(sampler);
  out.put(first);
  out.put<std::uint64_t>(columns.size());
  for (const std::string& name : columns) out.put_text(name);
  out.put_text(tally.to_bytes());
  if (!earlier_samplers.empty()) out.put_all<SamplerSpan>(earlier_samplers);
  return out.take();
}

SavedRun SavedRun::from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  SavedRun run;
  run.scenario = migrated_scenario(std::string(in.get_text()));
  run.sampler = in.get<std::int32_t>();
  run.first = in.get<std::uint64_t>();
  for (auto left = in.get<std::uint64_t>(); left > 0; --left)
    run.columns.emplace_back(in.get_text());
  run.tally = Tally::from_bytes(in.get_text());
  if (!in.at_end()) run.earlier_samplers = in.get_all<SamplerSpan>();
  constexpr auto most = static_cast<std::uint64_t>(limits::trajectories);
  if (run.columns.size() != run.tally.columns.size() || run.first > most ||
      run.tally.trajectories > most || !outages_add_up(run.tally) ||
      !are_earlier_spans(run.earlier_samplers, run.done(), run.sampler)) {
    throw std::runtime_error("its tally does not add up");
  }
  add_paid_goodput(run);
  return run;
}

}  // namespace faultline
