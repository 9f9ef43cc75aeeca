#include "engine/scheduling/node_pool.hpp"

namespace faultline {

NodePool::NodePool(const ClusterModel& cluster, bool shares_nodes, ReactivatedNodes& reactivated)
    : nodes_(cluster.nodes),
      gpus_per_node_(cluster.gpus_per_node),
      rack_size_(cluster.nodes_per_rack > 1 ? cluster.nodes_per_rack : nodes_per_word),
      reactivated_(reactivated),
      words_(divide_up(nodes_, nodes_per_word)),
      free_by_rack_(divide_up(nodes_, rack_size_), rack_size_),
      shared_(shares_nodes ? nodes_ : 0),
      shared_room_(shares_nodes ? nodes_ : 0, gpus_per_node_) {}

std::uint32_t NodePool::locality_for(std::uint32_t domain_size, std::uint32_t segment) {
  std::uint32_t index = 0;
  for (const DomainCounts& known : localities_) {
    if (known.size() == domain_size && known.segment() == segment) return index;
    ++index;
  }
  localities_.emplace_back(nodes_, domain_size, segment);
  return index;
}

std::uint32_t NodePool::spread_for(std::uint32_t kind) {
  auto known = std::ranges::find(spreads_, kind, &Spread::kind);
  if (known == spreads_.end()) known = spreads_.insert(known, {.kind = kind, .jobs_by_rack = {}});
  return static_cast<std::uint32_t>(known - spreads_.begin());
}

void NodePool::restart() {
  for (std::uint32_t word = 0; word < words_.size(); ++word) {
    words_[word] = {.free = nodes_below(nodes_, word)};
  }
  free_by_rack_.clear();
  for (std::uint32_t rack = divide_up(nodes_, rack_size_); rack-- > 0;) {
    free_by_rack_.set(rack, nodes_of_rack(rack).end - nodes_of_rack(rack).first);
  }
  for (DomainCounts& locality : localities_) locality.restart();
  for (Spread& spread : spreads_) {
    spread.jobs_by_rack.assign(divide_up(nodes_, rack_size_), 0);
    spread.jobs = spread.last_rack = 0;
  }
  pieces_.clear();
  unused_piece_ = none;
  holdings_.clear();
  std::ranges::fill(shared_, SharedNode{});
  shared_room_.clear();
  repaired_in_order_.clear();
  free_ = nodes_;
  held_ = down_ = idle_shared_gpus_ = 0;
}

void NodePool::mark_free(NodeBits nodes) {
  words_[nodes.word].free |= nodes.mask;
  for_each_group(nodes, rack_size_, [&](std::uint32_t rack, std::uint32_t count) {
    free_by_rack_.set(rack, free_by_rack_.count_of(rack) + count);
    free_ += count;
  });
  for (DomainCounts& locality : localities_) locality.add(nodes);
}

void NodePool::mark_not_free(NodeBits nodes) {
  Word& word = words_[nodes.word];
  word.free &= ~nodes.mask;
  word.repaired &= ~nodes.mask;
  for_each_group(nodes, rack_size_, [&](std::uint32_t rack, std::uint32_t count) {
    free_by_rack_.set(rack, free_by_rack_.count_of(rack) - count);
    free_ -= count;
  });
  for (DomainCounts& locality : localities_) locality.remove(nodes);
}

void NodePool::hand_over(NodeBits nodes) {
  const std::uint32_t free_before = free_;
  mark_not_free(nodes);
  held_ += free_before - free_;
  reactivated_.note(nodes);
}

void NodePool::take_back(NodeBits nodes, std::uint32_t count) {
  held_ -= count;
  mark_free({nodes.word, nodes.mask & ~words_[nodes.word].down});
}

void NodePool::on_node_down(std::uint32_t node) {
  const NodeBits bits = bits_of(node);
  Word& word = words_[bits.word];
  word.down |= bits.mask;
  ++down_;
  if ((word.free & bits.mask) != 0) mark_not_free(bits);
  if ((word.shared & bits.mask) != 0) shared_room_.set(node, 0);
}

void NodePool::on_node_up(std::uint32_t node) {
  const NodeBits bits = bits_of(node);
  words_[bits.word].down &= ~bits.mask;
  words_[bits.word].repaired |= bits.mask;
  --down_;
  mark_free(bits);
  repaired_in_order_.push_back(node);
  for (NodeBits first = bits_of(repaired_in_order_.front());
       (words_[first.word].repaired & first.mask) == 0;
       first = bits_of(repaired_in_order_.front())) {
    repaired_in_order_.pop_front();
  }
}

void NodePool::add_piece(JobId job, NodeBits nodes, std::uint32_t count) {
  std::uint32_t index = unused_piece_;
  if (index == none) {
    index = static_cast<std::uint32_t>(pieces_.size());
    pieces_.emplace_back();
  } else {
    unused_piece_ = pieces_[index].next_of_job;
  }
  Holding& holding = holdings_[job];
  const std::uint32_t next = std::exchange(words_[nodes.word].first_piece, index);
  if (next != none) pieces_[next].previous_in_word = index;
  pieces_[index] = {nodes, job, std::exchange(holding.first_piece, index), none, next};
  holding.nodes += count;
}

/// Calls `visit(index)` for the job's pieces in that word. It searches the list that is shorter.
template <class Visit>
void NodePool::for_each_piece(JobId job, std::uint32_t word, Visit visit) const {
  const bool is_small = holdings_[job].nodes <= few_nodes;
  for (std::uint32_t at = is_small ? holdings_[job].first_piece : words_[word].first_piece;
       at != none; at = is_small ? pieces_[at].next_of_job : pieces_[at].next_in_word) {
    if (pieces_[at].job == job && pieces_[at].nodes.word == word) visit(at);
  }
}

/// A long job takes many replacements, which would otherwise each leave a piece behind.
void NodePool::add_to_piece(JobId job, NodeBits nodes) {
  std::uint32_t piece = none;
  for_each_piece(job, nodes.word, [&](std::uint32_t at) { piece = piece == none ? at : piece; });
  if (piece == none) return add_piece(job, nodes, count_nodes(nodes.mask));
  pieces_[piece].nodes.mask |= nodes.mask;
  holdings_[job].nodes += count_nodes(nodes.mask);
}

/// Hands over the lowest `count` free nodes of `among`, and calls `take(NodeBits, count)` for them.
template <class Take>
void NodePool::pick_lowest(NodeSet among, std::uint32_t count, Take take) {
  for (std::uint32_t word = among.first / nodes_per_word; count > 0; ++word) {
    const std::uint64_t free =
        words_[word].free & nodes_below(among.end, word) & ~nodes_below(among.first, word);
    if (free == 0) continue;
    const NodeBits nodes{word, lowest_nodes(free, count)};
    const std::uint32_t held_before = held_;
    hand_over(nodes);
    count -= held_ - held_before;
    take(nodes, held_ - held_before);
  }
}

void NodePool::place(JobId job, const Request& request) {
  admit(job);
  if (request.nodes == 0) return place_on_shared_node(job, request.gpus);
  if (request.locality != no_locality) return place_in_segments(job, request);
  if (request.spread != no_spread && place_apart(job, request)) return;
  place_in_fewest_racks(job, request.nodes);
}

/// False if no rack has room for the whole job. The search goes round the racks, and stops early at
/// one that has no more than its share.
bool NodePool::place_apart(JobId job, const Request& request) {
  Spread& spread = spreads_[request.spread];
  const auto racks = static_cast<std::uint32_t>(spread.jobs_by_rack.size());
  if (request.nodes > free_by_rack_.count_of(free_by_rack_.greatest())) return false;
  std::uint32_t fewest = UINT32_MAX;
  for (std::uint32_t left = racks, rack = spread.last_rack;
       left > 0 && fewest > spread.jobs / racks; --left, rack = rack + 1 < racks ? rack + 1 : 0) {
    if (spread.jobs_by_rack[rack] >= fewest || free_by_rack_.count_of(rack) < request.nodes)
      continue;
    fewest = spread.jobs_by_rack[rack];
    spread.last_rack = rack;
  }
  ++spread.jobs_by_rack[spread.last_rack];
  ++spread.jobs;
  holdings_[job] = {.spread = request.spread, .rack = spread.last_rack};
  pick_lowest(nodes_of_rack(spread.last_rack), request.nodes,
              [&](NodeBits taken, std::uint32_t many) { add_piece(job, taken, many); });
  return true;
}

/// The job takes the emptiest racks, and puts what is left into the fullest rack that has room.
void NodePool::place_in_fewest_racks(JobId job, std::uint32_t nodes) {
  while (nodes > 0) {
    std::uint32_t rack = nodes <= rack_size_ ? free_by_rack_.tightest(nodes) : CountIndex::none;
    if (rack == CountIndex::none) rack = free_by_rack_.greatest();
    const std::uint32_t count = std::min(nodes, free_by_rack_.count_of(rack));
    pick_lowest(nodes_of_rack(rack), count,
                [&](NodeBits taken, std::uint32_t many) { add_piece(job, taken, many); });
    nodes -= count;
  }
}

void NodePool::place_in_segments(JobId job, const Request& request) {
  const DomainCounts& counts = domains(request.locality);
  std::uint32_t domain = 0;
  for (std::uint32_t nodes = request.nodes; nodes > 0; ++domain) {
    domain = counts.next_room(domain).value();
    const std::uint32_t count = std::min(nodes, counts.segment());
    pick_lowest(counts.nodes_of(domain), count,
                [&](NodeBits taken, std::uint32_t many) { add_piece(job, taken, many); });
    nodes -= count;
  }
}

void NodePool::place_on_shared_node(JobId job, std::uint32_t gpus) {
  std::uint32_t node = node_with_room(gpus);
  if (node == no_node) {
    pick_lowest(nodes_of_rack(free_by_rack_.tightest(1)), 1, [&](NodeBits taken, std::uint32_t) {
      for_each_node(taken, [&](std::uint32_t only) { node = only; });
      words_[taken.word].shared |= taken.mask;
    });
    idle_shared_gpus_ += gpus_per_node_;
  } else {
    reactivated_.note(node);
  }
  holdings_[job] = {.shared_node = node,
                    .shared_gpus = gpus,
                    .next_on_node = std::exchange(shared_[node].first_job, job)};
  set_used_gpus(node, shared_[node].used_gpus + gpus);
}

void NodePool::leave_shared_node(JobId job) {
  const Holding holding = std::exchange(holdings_[job], {});
  const std::uint32_t node = holding.shared_node;
  JobId* link = &shared_[node].first_job;
  while (*link != job) link = &holdings_[*link].next_on_node;
  *link = holding.next_on_node;
  set_used_gpus(node, shared_[node].used_gpus - holding.shared_gpus);
  if (shared_[node].used_gpus > 0) return;
  const NodeBits bits = bits_of(node);
  idle_shared_gpus_ -= gpus_per_node_;
  words_[bits.word].shared &= ~bits.mask;
  take_back(bits, 1);
}

void NodePool::set_used_gpus(std::uint32_t node, std::uint32_t gpus) {
  idle_shared_gpus_ += std::exchange(shared_[node].used_gpus, gpus) - gpus;
  const NodeBits bits = bits_of(node);
  const bool takes_jobs = gpus > 0 && (words_[bits.word].down & bits.mask) == 0;
  shared_room_.set(node, takes_jobs ? gpus_per_node_ - gpus : 0);
}

void NodePool::take_among(JobId job, NodeSet among, std::uint32_t count,
                          std::vector<std::uint32_t>& taken) {
  pick_lowest(among, count, [&](NodeBits nodes, std::uint32_t /*count*/) {
    add_to_piece(job, nodes);
    for_each_node(nodes, [&](std::uint32_t node) { taken.push_back(node); });
  });
}

void NodePool::take_beside(JobId job, std::uint32_t count) {
  std::uint32_t rack = 0;
  for_each_held(job, [&](NodeBits held) {
    for_each_group(held, rack_size_, [&](std::uint32_t index, std::uint32_t) { rack = index; });
  });
  pick_lowest(nodes_of_rack(rack), std::min(count, free_by_rack_.count_of(rack)),
              [&](NodeBits nodes, std::uint32_t /*count*/) { add_to_piece(job, nodes); });
}

std::uint32_t NodePool::take_replacement(JobId job) {
  const auto idle_for_long = [](const Word& word) { return word.free & ~word.repaired; };
  std::uint32_t node = no_node;
  if (const auto word = std::ranges::find_if(words_, idle_for_long); word != words_.end()) {
    node = static_cast<std::uint32_t>(word - words_.begin()) * nodes_per_word +
           static_cast<std::uint32_t>(std::countr_zero(idle_for_long(*word)));
  }
  for (; node == no_node; repaired_in_order_.pop_front()) {
    const NodeBits first = bits_of(repaired_in_order_.front());
    if ((words_[first.word].repaired & first.mask) != 0) node = repaired_in_order_.front();
  }
  hand_over(bits_of(node));
  add_to_piece(job, bits_of(node));
  return node;
}

void NodePool::release(JobId job) {
  Holding& holding = holdings_[job];
  if (holding.shared_node != no_node) return leave_shared_node(job);
  held_ -= std::exchange(holding.nodes, 0);
  if (holding.spread != no_spread) {
    Spread& spread = spreads_[std::exchange(holding.spread, no_spread)];
    --spread.jobs_by_rack[holding.rack];
    --spread.jobs;
  }
  while (holding.first_piece != none) {
    take_back(pieces_[holding.first_piece].nodes, 0);
    drop_piece(holding.first_piece);
  }
}

/// `link` is the entry of its job's list that leads to the piece, and then leads to the next.
void NodePool::drop_piece(std::uint32_t& link) {
  const std::uint32_t index = link;
  Piece& piece = pieces_[index];
  (piece.previous_in_word == none ? words_[piece.nodes.word].first_piece
                                  : pieces_[piece.previous_in_word].next_in_word) =
      piece.next_in_word;
  if (piece.next_in_word != none) {
    pieces_[piece.next_in_word].previous_in_word = piece.previous_in_word;
  }
  link = std::exchange(piece.next_of_job, std::exchange(unused_piece_, index));
}

void NodePool::exchange(JobId job, std::uint32_t held, std::uint32_t free) {
  exchanged_.clear();
  release_among(job, {held, held + 1}, exchanged_);
  take_among(job, {free, free + 1}, 1, exchanged_);
  Holding& holding = holdings_[job];
  if (holding.spread == no_spread) return;
  std::vector<std::uint32_t>& jobs_by_rack = spreads_[holding.spread].jobs_by_rack;
  --jobs_by_rack[std::exchange(holding.rack, free / rack_size_)];
  ++jobs_by_rack[holding.rack];
}

void NodePool::release_among(JobId job, NodeSet among, std::vector<std::uint32_t>& released) {
  if (const std::uint32_t node = shared_node_of(job); node != no_node) {
    if (node < among.first || node >= among.end) return;
    released.push_back(node);
    return leave_shared_node(job);
  }
  among.for_each_word([&](NodeBits nodes) {
    for_each_piece(job, nodes.word, [&](std::uint32_t at) {
      const NodeBits lost{nodes.word, pieces_[at].nodes.mask & nodes.mask};
      pieces_[at].nodes.mask ^= lost.mask;
      holdings_[job].nodes -= count_nodes(lost.mask);
      take_back(lost, count_nodes(lost.mask));
      for_each_node(lost, [&](std::uint32_t node) { released.push_back(node); });
    });
  });
  // Replicas would otherwise leave an empty piece in each word that they have ever been in.
  if (holdings_[job].nodes > few_nodes) return;
  for (std::uint32_t* link = &holdings_[job].first_piece; *link != none;) {
    if (pieces_[*link].nodes.mask == 0) {
      drop_piece(*link);
    } else {
      link = &pieces_[*link].next_of_job;
    }
  }
}

void NodePool::list_holders(NodeSet nodes, std::vector<JobId>& holders) const {
  const auto first = std::ssize(holders);
  nodes.for_each_word([&](NodeBits part) {
    const Word& word = words_[part.word];
    std::uint64_t sought = part.mask & ~word.free & ~word.shared;
    for (std::uint32_t at = word.first_piece; at != none && sought != 0;
         at = pieces_[at].next_in_word) {
      if ((pieces_[at].nodes.mask & sought) == 0) continue;
      holders.push_back(pieces_[at].job);
      sought &= ~pieces_[at].nodes.mask;
    }
    for_each_node({part.word, word.shared & part.mask}, [&](std::uint32_t node) {
      for_each_job_on(node, [&](JobId job) { holders.push_back(job); });
    });
  });
  std::sort(holders.begin() + first, holders.end());
  holders.erase(std::unique(holders.begin() + first, holders.end()), holders.end());
}

bool NodePool::holds(JobId job, NodeSet nodes) const {
  if (const std::uint32_t node = shared_node_of(job); node != no_node) {
    return node >= nodes.first && node < nodes.end;
  }
  bool found = false;
  nodes.for_each_word([&](NodeBits part) {
    for_each_piece(job, part.word,
                   [&](std::uint32_t at) { found |= (pieces_[at].nodes.mask & part.mask) != 0; });
  });
  return found;
}

JobId NodePool::job_on(std::uint32_t node, std::uint32_t gpu) const {
  const NodeBits bits = bits_of(node);
  if ((words_[bits.word].shared & bits.mask) != 0) {
    JobId job = shared_[node].first_job;
    for (; job != no_job && gpu >= holdings_[job].shared_gpus; job = holdings_[job].next_on_node) {
      gpu -= holdings_[job].shared_gpus;
    }
    return job;
  }
  for (std::uint32_t at = words_[bits.word].first_piece; at != none;
       at = pieces_[at].next_in_word) {
    if ((pieces_[at].nodes.mask & bits.mask) != 0) return pieces_[at].job;
  }
  return no_job;
}

void NodePool::list_nodes(JobId job, std::vector<std::uint32_t>& nodes) const {
  const auto first = std::ssize(nodes);
  for_each_held(job, [&](NodeBits held) {
    for_each_node(held, [&](std::uint32_t node) { nodes.push_back(node); });
  });
  std::sort(nodes.begin() + first, nodes.end());
}

}  // namespace faultline
