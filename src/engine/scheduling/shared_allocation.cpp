#include "engine/scheduling/shared_allocation.hpp"

namespace faultline {
namespace {

bool recovers_by_replica(const JobKind& kind) {
  return kind.model.elastic.policy == Elasticity::replica_local;
}

std::uint32_t segment_size_of(const JobKind& kind) {
  const DomainPlan& domains = kind.model.domains;
  return !domains.local ? 0 : domains.segment > 0 ? domains.segment : domains.job_nodes;
}

}  // namespace

SharedNodes::SharedNodes(const Model& of, Cluster& its_cluster, NodePool& its_pool)
    : model(of), cluster(its_cluster), pool(its_pool), nodes_out_by_mode(of.cluster.modes.size()) {
  for (const JobKind& kind : model.shared->kinds) {
    const std::uint32_t segment = segment_size_of(kind);
    locality_of_moves.push_back(segment > 0 ? pool.locality_for(kind.model.domains.size, segment)
                                            : no_locality);
    if (segment > 0 || recovers_by_replica(kind)) seat_of_node.resize(model.cluster.nodes);
  }
}

SlowdownCause SharedNodes::throttling_of(JobId job) {
  SlowdownCause worst;
  if (!model.cluster.heat) return worst;
  Cooling& cooling = cluster.cooling();
  const auto weigh = [&](double pace, std::optional<std::uint32_t> mode) {
    const double factor = pace / model.shared->coolest_pace;
    if (factor > worst.factor) worst = {factor, mode};
  };
  pool.for_each_held(job, [&](NodeBits held) {
    for_each_node(held, [&](std::uint32_t node) {
      weigh(cooling.pace_of(node, 0), std::nullopt);
      for (const std::uint32_t mode : cooling.modes()) {
        if (!cooling.failed(mode, node)) continue;
        weigh(cooling.pace_of(node, model.cluster.modes[mode].first_point), mode);
      }
    });
  });
  return worst;
}

SharedAllocation::SharedAllocation(SharedNodes& shared, std::uint32_t kind)
    : shared_(shared),
      pool_(shared.pool),
      kind_(shared.model.shared->kinds[kind]),
      locality_(shared.locality_of_moves[kind]),
      spread_(kind_.spreads_over_racks ? pool_.spread_for(kind) : no_spread),
      segment_size_(segment_size_of(kind_)),
      vacancies_(recovers_by_replica(kind_) ? kind_.model.elastic.replicas : 0) {}

void SharedAllocation::adopt(JobId job) {
  job_ = job;
  has_news_ = has_changed_ = !is_whole();
  released_.clear();
  lift_confinement();
  if (!has_seats()) return;
  for (auto* list : {&node_at_, &changed_replicas_, &short_, &homeless_, &vacated_}) list->clear();
  vacant_seats_.clear();
  segments_in_.clear();
  std::ranges::fill(vacancies_, 0U);
  pool_.list_nodes(job, node_at_);
  node_at_.resize(kind_.nodes, no_node);
  domain_of_.resize(segment_size_ > 0 ? divide_up(kind_.nodes, segment_size_) : 0);
  for (std::uint32_t seat = 0; seat < kind_.nodes; ++seat) {
    const std::uint32_t node = node_at_[seat];
    const bool begins_segment = segment_size_ > 0 && seat % segment_size_ == 0;
    if (node != no_node) {
      shared_.seat_of_node[node] = seat;
      if (begins_segment)
        ++segments_in_[domain_of_[seat / segment_size_] = node / kind_.model.domains.size];
      continue;
    }
    count_vacancy(seat);
    if (segment_size_ == 0) vacant_seats_.push(seat);
    if (begins_segment) homeless_.push_back(seat / segment_size_);
  }
}

void SharedAllocation::seat(std::uint32_t node, std::uint32_t seat) {
  node_at_[seat] = node;
  shared_.seat_of_node[node] = seat;
  if (!vacancies_.empty())
    --vacancies_[changed_replicas_.emplace_back(kind_.model.elastic.replica_at(seat))];
}

void SharedAllocation::vacate(std::uint32_t node) {
  node_at_[shared_.seat_of_node[node]] = no_node;
  count_vacancy(shared_.seat_of_node[node]);
}

void SharedAllocation::count_vacancy(std::uint32_t seat) {
  if (!vacancies_.empty())
    ++vacancies_[changed_replicas_.emplace_back(kind_.model.elastic.replica_at(seat))];
}

void SharedAllocation::lose(NodeSet unit) {
  const std::size_t first = released_.size();
  pool_.release_among(job_, unit, released_);
  for (std::size_t i = first; i < released_.size(); ++i) {
    const std::uint32_t node = released_[i];
    has_news_ = has_changed_ = true;
    unused_.erase(node);
    if (!has_seats()) continue;
    vacate(node);
    const std::uint32_t seat = shared_.seat_of_node[node];
    if (segment_size_ == 0) {
      vacant_seats_.push(seat);
    } else if (std::ranges::find(short_, seat / segment_size_) == short_.end()) {
      short_.push_back(seat / segment_size_);
    }
  }
}

bool SharedAllocation::uses(NodeSet unit) {
  if (unused_.empty()) return true;
  for (std::uint32_t node = unit.first; node < unit.end; ++node) {
    if (!unused_.contains(node) && pool_.holds(job_, {node, node + 1})) return true;
  }
  return false;
}

void SharedAllocation::note_taken(std::uint32_t node) {
  has_changed_ = true;
  if (is_confined_) unused_.insert(node);
}

bool SharedAllocation::top_up(double /*now*/) {
  has_news_ = false;
  if (is_whole()) return true;
  if (kind_.nodes == 0) {
    has_changed_ = has_changed_ || pool_.fits(replacement());
    if (pool_.fits(replacement())) pool_.place(job_, replacement());
  } else if (segment_size_ == 0) {
    if (kind_.is_replica && pool_.free_nodes() > 0) top_up_service_replica();
    top_up_anywhere();
  } else {
    top_up_segments();
  }
  return is_whole();
}

/// A service's replica keeps to its rack, or a year of faults would scatter it. One that has lost
/// all its nodes is placed anew.
void SharedAllocation::top_up_service_replica() {
  const Request lacking = replacement();
  has_changed_ = true;
  if (lacking.nodes < kind_.nodes) return pool_.take_beside(job_, lacking.nodes);
  if (!pool_.fits(lacking)) return;
  pool_.release(job_);
  pool_.place(job_, lacking);
}

void SharedAllocation::top_up_anywhere() {
  while (!is_whole() && pool_.free_nodes() > 0) {
    const std::uint32_t node = pool_.take_replacement(job_);
    note_taken(node);
    if (has_seats()) seat(node, vacant_seats_.pop());
  }
}

void SharedAllocation::top_up_segments() {
  for (const std::uint32_t segment : short_) {
    if (!complete(segment)) break_up(segment);
  }
  short_.clear();
  const DomainCounts& domains = pool_.domains(locality_);
  for (auto room = domains.next_room(0); room && !homeless_.empty();) {
    if (has_its_share_of(*room)) {
      room = domains.next_room(*room + 1);
      continue;
    }
    const std::uint32_t segment = homeless_.front();
    homeless_.erase(homeless_.begin());
    ++segments_in_[domain_of_[segment] = *room];
    complete(segment);
    room = domains.next_room(*room);
  }
}

bool SharedAllocation::has_its_share_of(std::uint32_t domain) const {
  const auto segments = segments_in_.find(domain);
  return segments != segments_in_.end() &&
         segments->second * segment_size_ >= kind_.model.domains.job_nodes;
}

/// False, with no change, if the segment's domain has too few free nodes.
bool SharedAllocation::complete(std::uint32_t segment) {
  const NodeSet seats = seats_of(segment);
  const auto lacking = static_cast<std::uint32_t>(
      std::count(node_at_.begin() + seats.first, node_at_.begin() + seats.end, no_node));
  const DomainCounts& domains = pool_.domains(locality_);
  if (domains.count_in(domain_of_[segment]) < lacking) return false;
  scratch_.clear();
  pool_.take_among(job_, domains.nodes_of(domain_of_[segment]), lacking, scratch_);
  std::uint32_t vacant = seats.first;
  for (const std::uint32_t node : scratch_) {
    while (node_at_[vacant] != no_node) ++vacant;
    seat(node, vacant);
    note_taken(node);
  }
  return true;
}

void SharedAllocation::break_up(std::uint32_t segment) {
  const NodeSet seats = seats_of(segment);
  for (std::uint32_t seat = seats.first; seat < seats.end; ++seat) {
    const std::uint32_t node = node_at_[seat];
    if (node == no_node) continue;
    pool_.release_among(job_, {node, node + 1}, released_);
    unused_.erase(node);
    vacate(node);
    has_changed_ = true;
  }
  --segments_in_[vacated_.emplace_back(domain_of_[segment])];
  homeless_.push_back(segment);
}

Request SharedAllocation::replacement() const {
  if (segment_size_ == 0) {
    return {.nodes = kind_.nodes - pool_.whole_nodes_of(job_),
            .gpus = kind_.gpus - pool_.gpus_of(job_),
            .spread = spread_};
  }
  return {.nodes = segment_size_,
          .gpus = segment_size_ * pool_.gpus_per_node(),
          .locality = locality_,
          .segments = 1,
          .excludes = [this](std::uint32_t domain) { return has_its_share_of(domain); }};
}

AllocationPace SharedAllocation::pace() {
  has_news_ = false;
  AllocationPace pace{.cooling = shared_.throttling_of(job_)};
  pace.product = pace.cooling.factor;
  return pace;
}

/// The lowest nodes are those that are left over, as on a cluster with one job.
void SharedAllocation::confine(std::uint32_t nodes) {
  is_confined_ = true;
  scratch_.clear();
  if (usable_nodes() > nodes) pool_.list_nodes(job_, scratch_);
  unused_ = {scratch_.begin(), scratch_.begin() + (usable_nodes() - nodes)};
}

void SharedAllocation::lift_confinement() {
  if (std::exchange(is_confined_, false)) unused_.clear();
}

void SharedAllocation::list_replicas_in(const Fault& fault, std::vector<std::uint32_t>& replicas) {
  const NodeSet unit = shared_.cluster.nodes_of(fault);
  for (std::uint32_t node = unit.first; node < unit.end; ++node) {
    const std::uint32_t seat = shared_.seat_of_node[node];
    if (seat < kind_.nodes && node_at_[seat] == node)
      replicas.push_back(kind_.model.elastic.replica_at(seat));
  }
}

void SharedAllocation::update_replicas(std::vector<std::uint32_t>& stopped) {
  stopped.insert(stopped.end(), changed_replicas_.begin(), changed_replicas_.end());
  changed_replicas_.clear();
}

}  // namespace faultline
