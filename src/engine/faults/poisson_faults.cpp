#include "engine/faults/poisson_faults.hpp"

#include <numeric>

namespace faultline {

PoissonFaults::PoissonFaults(const Model& model, Purpose purpose,
                             const std::function<bool(const Mode&)>& wanted)
    : start_(-model.cluster.warmup), purpose_(purpose) {
  std::vector<double> rates;
  for (std::uint32_t index = 0; index < model.cluster.modes.size(); ++index) {
    const Mode& mode = model.cluster.modes[index];
    if (!mode.memoryless() || !wanted(mode)) continue;
    sources_.push_back({index, mode.units(), mode.sites, mode.nodes_per_site});
    rates.push_back(mode.bound * mode.units() / mode.lifetime->mean());
  }
  batch_[0].time = never;
  if (rates.empty()) return;
  by_rate_ = AliasTable(rates);
  mean_gap_ = 1 / std::accumulate(rates.begin(), rates.end(), 0.0);
}

void PoissonFaults::restart(TrajectoryKey key) {
  if (sources_.empty()) return;
  stream_ = Stream(key, purpose_);
  size_ = 0;
  refill(start_);
}

void PoissonFaults::refill(double after) {
  const std::size_t size = size_ = batch::size_after(size_);
  next_ = batch_.data();
  end_ = next_ + size;
  std::array<double, batch::largest> gaps;
  batch::exponential(stream_, mean_gap_, {gaps.data(), size});
  std::array<std::uint64_t, 2 * batch::largest> words;
  batch::words(stream_, {words.data(), 2 * size});
  for (std::size_t i = 0; i < size; ++i) {
    const Source& source = sources_[by_rate_.pick(words[2 * i])];
    // The same bits give the unit and its site, which saves a division.
    const std::uint64_t bits = words[2 * i + 1];
    const auto [unit, acceptance_draw] = choose(bits, source.units);
    const std::uint32_t first_node = choose(bits, source.sites).index * source.nodes_per_site;
    after += gaps[i];
    batch_[i] = {after, acceptance_draw, {source.mode, unit, first_node}};
  }
  batch_[size].time = -never;
}

}  // namespace faultline
