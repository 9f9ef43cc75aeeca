#include "faultline/parallel/team.hpp"

#include <fmt/format.h>
#include <tbb/global_control.h>

#include "faultline/core/bytes.hpp"
#include "parallel/workers.hpp"

namespace faultline {
namespace {

constexpr int root = 0;

enum class Kind : std::uint8_t {
  // To the root.
  request,  // LeaseRequest
  done,     // Range, kept rows, reports
  pause,
  stop,     // the error, or ""
  goodbye,  // the rank's last message
  // From the root.
  lease,   // Range, prefix
  finish,  // SamplingEnd; the root's last message
};

template <class... Fields>
ByteWriter message(Kind kind, const Fields&... fields) {
  ByteWriter out;
  out.put(kind);
  (out.put(fields), ...);
  return out;
}

/// The root's part in the sampling, beside its part as a member.
class Leader {
 public:
  Leader(World& world, Range wanted, const SamplingHooks& hooks)
      : world_(world), hooks_(hooks), dispatcher_(wanted, world.size()) {}

  void handle(Kind kind, int from, ByteReader& in) {
    if (kind == Kind::goodbye) {
      ++goodbyes_;
    } else if (finish_sent_) {
      return;
    } else if (kind == Kind::request) {
      dispatcher_.request(from, in.get<LeaseRequest>());
    } else if (kind == Kind::done) {
      take_done(in);
    } else if (kind == Kind::pause) {
      dispatcher_.pause();
    } else {
      stop(std::string(in.get_text()));
    }
    answer();
  }

  void supervise() {
    if (finish_sent_) return;
    // A pause before anything is done would let a short period stall the run.
    if (hooks_.should_pause && hooks_.should_pause(dispatcher_.prefix()) && any_done_) {
      dispatcher_.pause();
    }
    answer();
  }

  [[nodiscard]] bool all_have_left() const { return goodbyes_ == world_.size(); }

 private:
  void take_done(ByteReader& in) {
    const auto range = in.get<Range>();
    try {
      const std::vector<double> rows = in.get_all<double>();
      if (hooks_.keep_rows && !rows.empty()) hooks_.keep_rows(range, rows);
      for (std::uint64_t i = range.first; hooks_.keep_report && i < range.end; ++i) {
        hooks_.keep_report(i, in.get_text());
      }
      dispatcher_.report_done(range);
      any_done_ = true;
    } catch (const std::exception& error) {
      stop(error.what());
    }
  }

  void stop(std::string error) {
    end_.stopped = true;
    end_.error = std::move(error);
    dispatcher_.stop();
  }

  void answer() {
    while (const auto lease = dispatcher_.next_lease()) {
      world_.post(lease->rank, message(Kind::lease, lease->range, dispatcher_.prefix()).take());
    }
    if (finish_sent_ || !dispatcher_.finished()) return;
    finish_sent_ = true;
    ByteWriter out = message(Kind::finish, dispatcher_.prefix(), end_.stopped);
    out.put_text(end_.error);
    const std::string bytes = out.take();
    for (int rank = 0; rank < world_.size(); ++rank) world_.post(rank, bytes);
  }

  World& world_;
  const SamplingHooks& hooks_;
  Dispatcher dispatcher_;
  SamplingEnd end_;
  bool any_done_ = false;
  bool finish_sent_ = false;
  int goodbyes_ = 0;
};

/// Every rank's part in the sampling.
class Member {
 public:
  Member(World& world, Workers& workers, const SamplingHooks& hooks)
      : world_(world), workers_(workers), hooks_(hooks) {}

  void handle(Kind kind, ByteReader& in) {
    if (kind == Kind::lease) {
      const auto range = in.get<Range>();
      workers_.accept(range, in.get<std::uint64_t>());
      return;
    }
    end_ = SamplingEnd{in.get<std::uint64_t>(), in.get<bool>(), std::string(in.get_text())};
    world_.post(root, message(Kind::goodbye).take());
  }

  void report() {
    if (end_ || asked_to_stop_) return;
    std::optional<std::string> error = report_sampled();
    if (!error) error = workers_.take_error();
    if (error) {
      ask_to_stop(world_.size() == 1 ? *error : fmt::format("rank {}: {}", world_.rank(), *error));
    } else if (hooks_.should_stop && hooks_.should_stop()) {
      ask_to_stop("");
    } else if (!asked_to_pause_ && hooks_.is_full && hooks_.is_full()) {
      asked_to_pause_ = true;
      world_.post(root, message(Kind::pause).take());
    } else {
      while (const auto request = workers_.next_request()) {
        world_.post(root, message(Kind::request, *request).take());
      }
    }
  }

  [[nodiscard]] const std::optional<SamplingEnd>& end() const { return end_; }

 private:
  /// Returns the error if the rows of a lease cannot be kept. That lease is then not done.
  std::optional<std::string> report_sampled() {
    while (auto sampled = workers_.next_sampled()) {
      if (hooks_.keep_rows) {
        try {
          hooks_.keep_rows(sampled->range, sampled->kept_rows);
        } catch (const std::exception& error) {
          return error.what();
        }
        sampled->kept_rows.clear();
      }
      ByteWriter out = message(Kind::done, sampled->range);
      out.put_all<double>(sampled->kept_rows);
      for (const std::string& report : sampled->reports) out.put_text(report);
      world_.post(root, out.take());
    }
    return std::nullopt;
  }

  void ask_to_stop(const std::string& error) {
    asked_to_stop_ = true;
    ByteWriter out = message(Kind::stop);
    out.put_text(error);
    world_.post(root, out.take());
  }

  World& world_;
  Workers& workers_;
  const SamplingHooks& hooks_;
  std::optional<SamplingEnd> end_;
  bool asked_to_stop_ = false;
  bool asked_to_pause_ = false;
};

/// Handles what has arrived. Returns false if there may be more: a flood of them must not keep
/// the root from its other duties.
bool read_messages(World& world, Member& member, std::optional<Leader>& leader) {
  constexpr int most_at_once = 256;
  for (int read = 0; read < most_at_once; ++read) {
    const std::optional<World::Message> received = world.poll();
    if (!received) return true;
    ByteReader in(received->bytes);
    const auto kind = in.get<Kind>();
    if (kind == Kind::lease || kind == Kind::finish) {
      member.handle(kind, in);
    } else {
      leader.value().handle(kind, received->from, in);
    }
  }
  return false;
}

std::chrono::microseconds poll_period(const World& world) {
  return std::chrono::microseconds(world.size() == 1 ? 50'000 : world.sending() ? 500 : 4'000);
}

/// Tallies go up a binary tree, so that no rank merges more than log2(ranks) tallies.
void merge_to_root(World& world, Tally& tally) {
  for (int step = 1; step < world.size(); step *= 2) {
    if (world.rank() % (2 * step) != 0) {
      world.send(world.rank() - step, tally.to_bytes());
      return;
    }
    if (world.rank() + step < world.size()) {
      tally.merge(Tally::from_bytes(world.receive(world.rank() + step)));
    }
  }
}

}  // namespace

Team::Team(World& world, int threads, Experiment experiment)
    : world_(world),
      experiment_(std::move(experiment)),
      workers_(std::make_unique<Workers>(threads, world.size(), experiment_)) {}

Team::~Team() = default;

SamplingEnd Team::sample(Range wanted, Tally& tally, const SamplingHooks& hooks) {
  if (!world_.is_root()) tally = experiment_.empty_tally;
  workers_->begin(tally);
  Member member(world_, *workers_, hooks);
  std::optional<Leader> leader;
  if (world_.is_root()) leader.emplace(world_, wanted, hooks);

  while (true) {
    member.report();
    if (leader) leader->supervise();
    const bool read_all = read_messages(world_, member, leader);
    if (member.end() && (!leader || leader->all_have_left())) break;
    if (!member.end()) workers_->advance();
    if (read_all) workers_->wait(poll_period(world_));
  }
  world_.finish_sending();
  workers_->end(member.end()->end);
  merge_to_root(world_, tally);
  // No rank may post anything new while the root still reads these messages.
  world_.greatest(0);
  return *member.end();
}

void Team::for_each(std::size_t count, const std::function<void(std::size_t)>& work) {
  workers_->for_each(count, work);
}

void join_idle_threads() {
  tbb::task_scheduler_handle scheduler{tbb::attach{}};
  tbb::finalize(scheduler, std::nothrow);
}

}  // namespace faultline
