#include "engine/fleet/bitset_fleet.hpp"
#include "faultline/core/arithmetic.hpp"

namespace faultline {

BitsetFleet::BitsetFleet(const Model& model)
    : model_(model),
      modes_(model.cluster.modes.data()),
      nodes_(model.cluster.nodes),
      words_(divide_up(model.cluster.nodes, nodes_per_word)),
      touched_(words_.size() + 1),
      spares_(model.cluster.nodes),
      shop_(model) {
  for (std::uint32_t word = 0; word < words_.size(); ++word) reset_word(word);
}

void BitsetFleet::restart(TrajectoryKey key) {
  for (std::size_t i = 0; i < touched_count_; ++i) reset_word(touched_[i]);
  touched_count_ = 0;
  nodes_out_ = 0;
  shortfall_ = 0;
  spares_.restart(model_.job.nodes);
  reactivated_.restart();
  shop_.restart(key);
}

/// The job takes back those of its first nodes that have returned, then goes on upwards.
void BitsetFleet::start_job() {
  peak_nodes_out_ = nodes_out_;
  for (std::size_t i = 0; i < touched_count_; ++i) {
    hand_over_spares_among({touched_[i], nodes_below(model_.job.nodes, touched_[i])});
  }
  for (std::uint32_t word = model_.job.nodes / nodes_per_word;
       shortfall_ > 0 && word < words_.size(); ++word) {
    hand_over_spares_among({word, nodes_below(nodes_, word)});
  }
}

void BitsetFleet::hand_over_spares_among(NodeBits nodes) {
  const Word& word = words_[nodes.word];
  nodes.mask = lowest_nodes(nodes.mask & ~word.held & ~word.down, shortfall_);
  if (nodes.mask == 0) return;
  spares_.withdraw(nodes);
  hand_over(nodes);
}

void BitsetFleet::reset_word(std::uint32_t word_index) {
  words_[word_index] = {.held = nodes_below(model_.job.nodes, word_index)};
}

}  // namespace faultline
