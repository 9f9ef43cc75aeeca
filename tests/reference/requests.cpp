#include "reference/requests.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <queue>
#include <utility>

namespace faultline::reference {
namespace {

double in_seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

/// With an hour for each token, a distribution of times can draw the count.
RandomTime law_of_tokens(const TokenCount& count, bool varies) {
  const auto hours = [](std::optional<double> tokens) {
    return tokens ? std::optional(Duration{*tokens}) : std::nullopt;
  };
  DistributionSpec law;
  if (const auto* mean = std::get_if<double>(&count)) {
    law.mean = Duration{*mean};
    return varies ? RandomTime(law) : RandomTime(*law.mean);
  }
  const auto& spec = std::get<DistributionOf<double>>(count);
  law = {spec.dist,          spec.shape,      spec.sigma,      hours(spec.mean), hours(spec.scale),
         hours(spec.median), hours(spec.min), hours(spec.max), std::nullopt};
  if (spec.values) law.values.emplace(spec.values->begin(), spec.values->end());
  return law;
}

struct SingleRequest {
  double arrived;
  double reached_stage = 0;
  double work = 0;  // output tokens, or seconds of `request`
  double decode_began = 0;
  double ends_at = 0;  // a time while it prefills, and then a reading of its replica's progress
  bool is_late = false;

  bool operator>(const SingleRequest& other) const { return ends_at > other.ends_at; }
};

struct ServingReplica {
  std::uint32_t id;
  ReplicaChange::State state = ReplicaChange::off;
  double slowdown = 1;
  std::deque<SingleRequest> prefilling{};
  std::priority_queue<SingleRequest, std::vector<SingleRequest>, std::greater<>> decoding{};
  std::int64_t in_use = 0;
  double progress = 0;  // the work that each decoding request has got since the start
  double updated = 0;
  double pace = 1;  // seconds for a unit of work
  double next_event = HUGE_VAL;
};

struct ServingStage {
  ServiceStageSpec spec;
  double gives_up_after = 0;
  std::deque<SingleRequest> queue{};
  std::vector<ServingReplica> replicas{};
  int on = 0;
  int undetected = 0;
};

class RequestSimulation {
 public:
  RequestSimulation(const ServiceSpec& service, RequestWindow window, Random& random)
      : window_(window), random_(random), now_(window.start) {
    const ObjectiveSpec objective = service.objective.value_or(ObjectiveSpec{});
    if (objective.first_token) first_token_ = in_seconds(*objective.first_token);
    if (objective.per_token) per_token_ = in_seconds(*objective.per_token);
    if (service.tokens) {
      input_ = law_of_tokens(service.tokens->input, false);
      output_ = law_of_tokens(service.tokens->output, true);
    }
    for (const ServiceStageSpec& spec : service.pipeline()) {
      const Duration allowed = spec.max_wait.value_or(objective.first_token.value_or(Duration{}));
      stages_.push_back(
          {.spec = spec, .gives_up_after = in_seconds(std::max(service.patience, 2 * allowed))});
    }
    const double cv = service.arrival_cv.value_or(1);
    gaps_ = std::gamma_distribution<double>(1 / (cv * cv), cv * cv);
  }

  RequestCounts run(const std::vector<DemandChange>& demand,
                    const std::vector<ReplicaChange>& replicas) {
    auto next_demand = demand.begin();
    auto next_change = replicas.begin();
    double rate = 0;
    double gap = gaps_(random_);  // in mean gaps
    while (now_ < window_.to || open_ > 0) {
      const auto [stage, replica] = next_to_finish();
      const double finish = replica != nullptr ? replica->next_event : HUGE_VAL;
      const double arrival = rate > 0 ? now_ + gap / rate : HUGE_VAL;
      const double step = next_demand != demand.end() ? next_demand->time : HUGE_VAL;
      const double change = next_change != replicas.end() ? next_change->time : HUGE_VAL;
      const double time = std::min({finish, arrival, step, change});
      if (time == HUGE_VAL) break;
      if (time > now_) gap -= rate * (time - std::exchange(now_, time));
      if (time == change) {
        apply(*next_change++);
      } else if (time == step) {
        rate = next_demand++->rate;
      } else if (time == finish) {
        finish_next(stage, *replica);
      } else {
        gap = gaps_(random_);
        arrive();
      }
    }
    counts_.unanswered += open_;
    return counts_;
  }

 private:
  std::pair<std::size_t, ServingReplica*> next_to_finish() {
    std::pair<std::size_t, ServingReplica*> next{0, nullptr};
    double first = HUGE_VAL;
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      for (ServingReplica& replica : stages_[stage].replicas) {
        if (replica.next_event >= first) continue;
        first = replica.next_event;
        next = {stage, &replica};
      }
    }
    return next;
  }

  [[nodiscard]] bool is_counted(const SingleRequest& request) const {
    return request.arrived >= window_.from && request.arrived < window_.to;
  }

  void leave(const SingleRequest& request, double* count) {
    if (!is_counted(request)) return;
    --open_;
    if (count != nullptr) ++*count;
  }

  void arrive() {
    const SingleRequest request{.arrived = now_};
    if (is_counted(request)) {
      ++counts_.requests;
      ++open_;
    }
    enter(0, request);
  }

  void enter(std::size_t index, SingleRequest request) {
    if (index == stages_.size())
      return leave(request, request.is_late ? nullptr : &counts_.on_time);
    ServingStage& stage = stages_[index];
    if (stage.undetected > 0 &&
        std::uniform_int_distribution(1, stage.on + stage.undetected)(random_) > stage.on) {
      return leave(request, &counts_.unanswered);
    }
    request.reached_stage = now_;
    stage.queue.push_back(request);
    dispatch(stage);
  }

  /// Of replicas that are equally empty, it takes the first from a random place on.
  ServingReplica* emptiest_of(ServingStage& stage) {
    ServingReplica* emptiest = nullptr;
    std::int64_t fewest =
        stage.spec.prefill && !stage.spec.token_time ? 1 : stage.spec.slots.value_or(1);
    const std::size_t count = stage.replicas.size();
    for (std::size_t left = count, at = count > 0 ? random_() % count : 0; left > 0; --left) {
      ServingReplica& replica = stage.replicas[at];
      at = at + 1 < count ? at + 1 : 0;
      if (replica.state != ReplicaChange::on || replica.in_use >= fewest) continue;
      fewest = replica.in_use;
      emptiest = &replica;
    }
    return emptiest;
  }

  void dispatch(ServingStage& stage) {
    for (; !stage.queue.empty(); stage.queue.pop_front()) {
      SingleRequest& request = stage.queue.front();
      const double waited = now_ - request.reached_stage;
      if (waited > stage.gives_up_after) {
        leave(request, &counts_.unanswered);
        continue;
      }
      ServingReplica* replica = emptiest_of(stage);
      if (replica == nullptr) return;
      request.is_late |= stage.spec.max_wait && waited > in_seconds(*stage.spec.max_wait);
      catch_up(*replica);
      ++replica->in_use;
      if (stage.spec.prefill) {
        const double free = replica->prefilling.empty() ? now_ : replica->prefilling.back().ends_at;
        request.ends_at = free + replica->slowdown * draw(input_, random_) / *stage.spec.prefill;
        replica->prefilling.push_back(request);
      } else {
        begin_decoding(stage, *replica, request);
      }
      plan(stage, *replica);
    }
  }

  void begin_decoding(const ServingStage& stage, ServingReplica& replica, SingleRequest request) {
    request.is_late |= now_ - request.arrived > first_token_;
    request.work = stage.spec.request      ? 3600 * draw(*stage.spec.request, random_)
                   : stage.spec.token_time ? draw(output_, random_)
                                           : 0;
    request.decode_began = now_;
    request.ends_at = replica.progress + request.work;
    replica.decoding.push(request);
  }

  void catch_up(ServingReplica& replica) const {
    replica.progress += (now_ - std::exchange(replica.updated, now_)) / replica.pace;
  }

  void plan(const ServingStage& stage, ServingReplica& replica) const {
    replica.pace = replica.slowdown;
    if (const auto& time = stage.spec.token_time) {
      const double others = std::max(0.0, static_cast<double>(replica.in_use - 1));
      const double fullness = others / std::max(1.0, static_cast<double>(*stage.spec.slots - 1));
      replica.pace *= in_seconds(time->alone + fullness * (time->full - time->alone));
    }
    replica.next_event = replica.prefilling.empty() ? HUGE_VAL : replica.prefilling.front().ends_at;
    if (replica.decoding.empty()) return;
    const double left = std::max(0.0, replica.decoding.top().ends_at - replica.progress);
    replica.next_event = std::min(replica.next_event, now_ + left * replica.pace);
  }

  void finish_next(std::size_t index, ServingReplica& replica) {
    ServingStage& stage = stages_[index];
    catch_up(replica);
    if (!replica.prefilling.empty() && replica.prefilling.front().ends_at <= now_) {
      begin_decoding(stage, replica, replica.prefilling.front());
      replica.prefilling.pop_front();
      return plan(stage, replica);
    }
    SingleRequest request = replica.decoding.top();
    replica.decoding.pop();
    --replica.in_use;
    plan(stage, replica);
    request.is_late |=
        stage.spec.token_time && now_ - request.decode_began > per_token_ * request.work;
    enter(index + 1, request);
    dispatch(stage);
  }

  void apply(const ReplicaChange& change) {
    ServingStage& stage = stages_[change.stage];
    std::erase_if(stage.replicas, [](const ServingReplica& replica) {
      return replica.state == ReplicaChange::off && replica.in_use == 0;
    });
    const auto known = std::ranges::find(stage.replicas, change.replica, &ServingReplica::id);
    ServingReplica& replica =
        known != stage.replicas.end()
            ? *known
            : stage.replicas.emplace_back(ServingReplica{.id = change.replica, .updated = now_});
    catch_up(replica);
    replica.state = change.state;
    replica.slowdown = change.slowdown;
    if (change.crashes) crash(replica);
    plan(stage, replica);
    const auto count = [&](ReplicaChange::State state) {
      return static_cast<int>(std::ranges::count(stage.replicas, state, &ServingReplica::state));
    };
    stage.on = count(ReplicaChange::on);
    stage.undetected = count(ReplicaChange::undetected);
    dispatch(stage);
  }

  void crash(ServingReplica& replica) {
    for (; !replica.decoding.empty(); replica.decoding.pop()) {
      replica.prefilling.push_back(replica.decoding.top());
    }
    for (const SingleRequest& request : std::exchange(replica.prefilling, {})) {
      leave(request, &counts_.unanswered);
      counts_.cut_off += is_counted(request) ? 1 : 0;
    }
    replica.in_use = 0;
  }

  RequestWindow window_;
  Random& random_;
  double now_;
  double first_token_ = HUGE_VAL;
  double per_token_ = HUGE_VAL;
  RandomTime input_;
  RandomTime output_;
  std::gamma_distribution<double> gaps_;
  std::vector<ServingStage> stages_;
  RequestCounts counts_;
  double open_ = 0;  // counted requests that are still there
};

}  // namespace

RequestCounts simulate_requests(const ServiceSpec& service, const std::vector<DemandChange>& demand,
                                const std::vector<ReplicaChange>& replicas, RequestWindow window,
                                Random& random) {
  return RequestSimulation(service, window, random).run(demand, replicas);
}

}  // namespace faultline::reference
