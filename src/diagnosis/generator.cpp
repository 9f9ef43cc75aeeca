// Nothing here writes a symptom. A fault only stretches a rank's computing or a connection's
// transfers, to infinity if it is a hang. A collective ends when its last member has come and its
// slowest transfer is done, and all waiting follows from that.

#include "faultline/diagnosis/generator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "faultline/random/batch.hpp"

namespace faultline::diagnosis {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

// These make a healthy job irregular, beside its jitter.
constexpr double gpu_spread = 0.01;  // lasting differences in speed
constexpr Chance hiccup(0.001);      // a step then takes three times as long
constexpr double exit_lag_seconds = 2e-4;

constexpr double within_node_time = 0.2;  // relative to the same transfer between nodes

// Buckets of gradients that are reduced during the backward pass.
constexpr std::uint32_t early_buckets = 4;

struct Traffic {
  float bytes;
  double seconds;  // between nodes
  bool blocks = true;
};

bool affects_traffic(const Injection& fault, const Training& job, RankId from, RankId to) {
  if (fault.part == Part::connection) return from == fault.target && to == fault.destination;
  if (job.node_of(from) == job.node_of(to)) return false;
  if (fault.part == Part::node) {
    return job.node_of(from) == fault.target || job.node_of(to) == fault.target;
  }
  return (from == fault.target && fault.part != Part::receiver) ||
         (to == fault.target && fault.part != Part::sender);
}

class Simulation {
 public:
  Simulation(const Training& job, const std::vector<Injection>& faults, TrajectoryKey key)
      : job_(job), faults_(faults), stream_(key, Purpose("training")), clocks_(job.ranks()) {
    for (RankId rank = 0; rank < job.ranks(); ++rank) {
      truth_.ranks.push_back({.number = rank, .node = job.node_of(rank)});
      const bool last = job.pipeline > 1 && rank / stage_size() == job.pipeline - 1;
      paces_.push_back((1 + gpu_spread * normal()) * (last ? 1 + job.last_stage : 1));
    }
    for (std::uint32_t node = 0; node <= job.node_of(job.ranks() - 1); ++node) {
      truth_.nodes.push_back(fmt::format("node-{}", node));
    }
    add_communicators("tp", job.ranks() / job.tensor);
    first_data_ = add_communicators("dp", job.ranks() / job.data);
    first_pair_ = add_communicators("pp", job.ranks() - stage_size());
  }

  Telemetry run(std::uint32_t iterations) {
    const std::size_t passes = std::size_t{2} * job_.micro_batches;
    truth_.collectives.reserve((3 * passes + 1) * job_.ranks() * iterations);
    truth_.transfers.reserve((2 * passes + 1) * job_.ranks() * iterations);
    for (std::uint32_t i = 0; i < iterations; ++i) iterate();
    return std::move(truth_);
  }

 private:
  [[nodiscard]] std::uint32_t stage_size() const { return job_.tensor * job_.data; }

  std::uint32_t add_communicators(const char* kind, std::uint32_t count) {
    const auto first = static_cast<std::uint32_t>(sequences_.size());
    for (std::uint32_t i = 0; i < count; ++i) {
      truth_.communicators.push_back({.name = fmt::format("{}-{}", kind, i)});
    }
    sequences_.resize(first + count);
    busy_until_.resize(first + count);
    return first;
  }

  /// Runs all micro-batches forward through the stages, then backward, and reduces the gradients.
  void iterate() {
    const double slot = 0.25 * iteration_seconds / (job_.micro_batches + job_.pipeline - 1);
    for (const bool forward : {true, false}) {
      for (std::uint32_t i = 0; i < job_.micro_batches * job_.pipeline; ++i) {
        const std::uint32_t place = i % job_.pipeline;
        const bool is_last = !forward && i / job_.pipeline + 1 == job_.micro_batches;
        pass(forward ? place : job_.pipeline - 1 - place, forward, is_last, slot);
      }
    }
    for (RankId rank = 0; rank < job_.ranks(); ++rank) compute(rank, 0.02 * iteration_seconds);
    for (std::uint32_t stage = 0; stage < job_.pipeline; ++stage) {
      reduce_gradients(stage, 1 - job_.overlap, /*blocks=*/true);
    }
  }

  void reduce_gradients(std::uint32_t stage, double share, bool blocks) {
    for (std::uint32_t i = 0; i < job_.tensor; ++i) {
      all_reduce(first_data_ + stage * job_.tensor + i, stage * stage_size() + i, job_.tensor,
                 job_.data,
                 {static_cast<float>(0x1p33 * share), 0.06 * iteration_seconds * share, blocks});
    }
  }

  /// The last pass of an iteration sends off each bucket of gradients as soon as it is ready.
  void pass(std::uint32_t stage, bool forward, bool is_last, double slot) {
    const RankId first = stage * stage_size();
    const std::uint32_t pieces = is_last && job_.overlap > 0 ? early_buckets + 1 : 1;
    for (std::uint32_t piece = 0; piece < pieces; ++piece) {
      if (piece > 0) reduce_gradients(stage, job_.overlap / early_buckets, /*blocks=*/false);
      for (RankId rank = first; rank < first + stage_size(); ++rank) {
        compute(rank, (forward ? slot : 2 * slot) / pieces);
      }
    }
    for (RankId rank = first; rank < first + stage_size(); rank += job_.tensor) {
      all_reduce(rank / job_.tensor, rank, 1, job_.tensor,
                 {.bytes = 0x1p31F, .seconds = 0.5 * slot});
    }
    if (stage == (forward ? job_.pipeline - 1 : 0)) return;
    for (RankId rank = first; rank < first + stage_size(); ++rank) {
      const RankId next = forward ? rank + stage_size() : rank - stage_size();
      members_ = {rank, next};
      run_collective(first_pair_ + std::min(rank, next), 1,
                     {.bytes = 0x1p28F, .seconds = 0.06 * slot});
    }
  }

  void all_reduce(std::uint32_t communicator, RankId first, std::uint32_t stride,
                  std::uint32_t size, Traffic traffic) {
    if (size == 1) return;
    members_.clear();
    for (std::uint32_t i = 0; i < size; ++i) members_.push_back(first + i * stride);
    run_collective(communicator, size, traffic);
  }

  /// Each of the first `senders` members sends to the next one, in a ring.
  void run_collective(std::uint32_t communicator, std::size_t senders, Traffic traffic) {
    double all_in = busy_until_[communicator];
    for (const RankId rank : members_) all_in = std::max(all_in, clocks_[rank]);
    double end = all_in;
    for (std::size_t i = 0; i < senders; ++i) {
      end = std::max(end, send(members_[i], members_[(i + 1) % members_.size()], all_in, traffic));
    }
    busy_until_[communicator] = end;
    const std::int64_t sequence = ++sequences_[communicator];
    for (const RankId rank : members_) {
      const double left = end + exit_lag_seconds * open_uniform(stream_.next());
      if (clocks_[rank] < never) {
        truth_.collectives.push_back({.rank = rank,
                                      .communicator = communicator,
                                      .sequence = sequence,
                                      .start = clocks_[rank],
                                      .end = left,
                                      .bytes = traffic.bytes,
                                      .finished = left < never});
      }
      if (traffic.blocks) clocks_[rank] = left;
    }
  }

  /// On entering, a receiver first tells its sender that it is ready. That message is too small
  /// to be timed, so it has a record only if it never arrives.
  double send(RankId from, RankId to, double start, Traffic traffic) {
    if (clocks_[to] < never && traffic_factor(to, from, clocks_[to]) == never) {
      truth_.transfers.push_back({.source = to,
                                  .destination = from,
                                  .start = clocks_[to],
                                  .seconds = static_cast<float>(never),
                                  .bytes = 64});
      return never;
    }
    if (start == never) return never;
    const double seconds =
        traffic.seconds * noise() * traffic_factor(from, to, start) * link_time(from, to);
    truth_.transfers.push_back({from, to, start, static_cast<float>(seconds), traffic.bytes});
    return start + seconds;
  }

  [[nodiscard]] double link_time(RankId from, RankId to) const {
    if (job_.node_of(from) == job_.node_of(to)) return within_node_time;
    const std::uint32_t pod = job_.nodes_per_pod;
    return pod > 0 && job_.node_of(from) / pod != job_.node_of(to) / pod ? 1 + job_.between_pods
                                                                         : 1;
  }

  void compute(RankId rank, double seconds) {
    const auto affects = [&](const Injection& fault) {
      return (fault.syndrome == Syndrome::slow_computation ||
              fault.syndrome == Syndrome::non_communication_hang) &&
             fault.target == (fault.part == Part::node ? job_.node_of(rank) : rank);
    };
    clocks_[rank] += seconds * paces_[rank] * noise() * factor(clocks_[rank], affects);
  }

  [[nodiscard]] double traffic_factor(RankId from, RankId to, double time) const {
    return factor(time, [&](const Injection& fault) {
      return (fault.syndrome == Syndrome::slow_communication ||
              fault.syndrome == Syndrome::communication_hang) &&
             affects_traffic(fault, job_, from, to);
    });
  }

  template <class Affects>
  [[nodiscard]] double factor(double time, Affects affects) const {
    double product = 1;
    for (const Injection& fault : faults_) {
      if (time < fault.onset || !affects(fault)) continue;
      product *= is_hang(fault.syndrome) ? never : 1 + fault.slowdown;
    }
    return product;
  }

  double normal() {
    std::array<double, batch::smallest> values{};
    batch::normal(stream_, values);
    return values.front();
  }

  double noise() {
    if (used_ == noises_.size()) {
      batch::normal(stream_, noises_);
      batch::scaled_exp(1, job_.jitter, noises_);
      used_ = 0;
    }
    return noises_[used_++] * (hiccup.happens(stream_.next()) ? 3 : 1);
  }

  const Training& job_;
  const std::vector<Injection>& faults_;
  Stream stream_;
  std::vector<double> clocks_;  // when each rank is free for its next step
  std::vector<double> paces_;
  std::vector<std::int64_t> sequences_;
  std::vector<double> busy_until_;  // by communicator, which runs its collectives in turn
  std::vector<RankId> members_;
  std::uint32_t first_data_ = 0;
  std::uint32_t first_pair_ = 0;
  std::array<double, batch::largest> noises_{};
  std::size_t used_ = batch::largest;
  Telemetry truth_;
};

}  // namespace

Telemetry simulate(const Training& training, const std::vector<Injection>& faults,
                   std::uint32_t iterations, TrajectoryKey key) {
  return Simulation(training, faults, key).run(iterations);
}

}  // namespace faultline::diagnosis
