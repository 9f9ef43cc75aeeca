#include "faultline/mpi/mpi_world.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <list>
#include <numeric>
#include <stdexcept>
#include <thread>

// MPI's default error handler ends all ranks, so return codes need no checks.

namespace faultline {
namespace {

constexpr int posted_tag = 1;
constexpr int direct_tag = 2;

/// MPI's own waits spin, and would take a core from the workers.
template <class Ready>
void sleep_until_ready(Ready ready) {
  using std::chrono::microseconds;
  constexpr int eager_tries = 50;
  for (int tries = 0; !ready(); ++tries) {
    if (tries > eager_tries) std::this_thread::sleep_for(microseconds(std::min(tries, 2000)));
  }
}

bool is_done(MPI_Request& request) {
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

/// Starts a nonblocking call, which is given its request, and waits for it.
template <class Start>
void await(Start start) {
  MPI_Request request = MPI_REQUEST_NULL;
  start(&request);
  sleep_until_ready([&] { return is_done(request); });
}

int size_of(const std::string& bytes) {
  if (bytes.size() > INT_MAX) throw std::length_error("a message is too long for MPI");
  return static_cast<int>(bytes.size());
}

std::optional<World::Message> try_receive(int from, int tag) {
  int arrived = 0;
  MPI_Message handle = MPI_MESSAGE_NULL;
  MPI_Status status;
  // A probe that finds nothing may itself bring a message in, for the next one to find.
  for (int probes = 0; probes < 2 && arrived == 0; ++probes) {
    MPI_Improbe(from, tag, MPI_COMM_WORLD, &arrived, &handle, &status);
  }
  if (arrived == 0) return std::nullopt;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  World::Message message{.from = status.MPI_SOURCE,
                         .bytes = std::string(static_cast<std::size_t>(size), '\0')};
  await([&](auto* request) { MPI_Imrecv(message.bytes.data(), size, MPI_BYTE, &handle, request); });
  return message;
}

class MpiWorld final : public World {
 public:
  MpiWorld() {
    int provided = 0;
    // A second run in one job step finds the launcher's socket closed. MPI can say so only if
    // the write to it does not kill the process.
    const auto on_broken_pipe = std::signal(SIGPIPE, SIG_IGN);
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    std::signal(SIGPIPE, on_broken_pipe);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    // Ranks that are early sleep here, where the split would make them spin.
    await([](auto* request) { MPI_Ibarrier(MPI_COMM_WORLD, request); });
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node_);
  }

  ~MpiWorld() override {
    MPI_Comm_free(&node_);
    MPI_Finalize();
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  std::string broadcast(std::string bytes) override {
    int size = size_of(bytes);
    await([&](auto* request) { MPI_Ibcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD, request); });
    bytes.resize(static_cast<std::size_t>(size));
    await([&](auto* request) {
      MPI_Ibcast(bytes.data(), size, MPI_BYTE, 0, MPI_COMM_WORLD, request);
    });
    return bytes;
  }

  NodeShare share_on_node(const std::string& bytes) override {
    int own = 0;
    int count = 0;
    MPI_Comm_rank(node_, &own);
    MPI_Comm_size(node_, &count);
    const int size = size_of(bytes);
    std::vector<int> sizes(static_cast<std::size_t>(count));
    await([&](auto* request) {
      MPI_Iallgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, node_, request);
    });
    std::vector<int> offsets(sizes.size() + 1);
    std::partial_sum(sizes.begin(), sizes.end(), offsets.begin() + 1);
    std::string joined(static_cast<std::size_t>(offsets.back()), '\0');
    await([&](auto* request) {
      MPI_Iallgatherv(bytes.data(), size, MPI_BYTE, joined.data(), sizes.data(), offsets.data(),
                      MPI_BYTE, node_, request);
    });
    NodeShare share{.all = {}, .own = static_cast<std::size_t>(own)};
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      share.all.emplace_back(joined.begin() + offsets[i], joined.begin() + offsets[i + 1]);
    }
    return share;
  }

  int greatest(int value) override {
    int result = value;
    await([&](auto* request) {
      MPI_Iallreduce(&value, &result, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, request);
    });
    return result;
  }

  void post(int to, std::string bytes) override {
    if (to == rank_) {
      to_self_.post(0, std::move(bytes));
      return;
    }
    Outgoing& message = outgoing_.emplace_back(Outgoing{.bytes = std::move(bytes)});
    MPI_Isend(message.bytes.data(), size_of(message.bytes), MPI_BYTE, to, posted_tag,
              MPI_COMM_WORLD, &message.request);
    if (is_done(message.request)) outgoing_.pop_back();
  }

  std::optional<Message> poll() override {
    if (auto own = to_self_.poll()) return Message{.from = rank_, .bytes = std::move(own->bytes)};
    std::optional<Message> message = try_receive(MPI_ANY_SOURCE, posted_tag);
    if (!message) forget_sent();
    return message;
  }

  [[nodiscard]] bool sending() const override { return !outgoing_.empty(); }

  void finish_sending() override {
    sleep_until_ready([&] {
      forget_sent();
      return !sending();
    });
  }

  void send(int to, const std::string& bytes) override {
    await([&](auto* request) {
      MPI_Isend(bytes.data(), size_of(bytes), MPI_BYTE, to, direct_tag, MPI_COMM_WORLD, request);
    });
  }

  std::string receive(int from) override {
    std::optional<Message> message;
    sleep_until_ready([&] {
      message = try_receive(from, direct_tag);
      return message.has_value();
    });
    return std::move(message->bytes);
  }

  void abort(int status) override {
    MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
  }

 private:
  struct Outgoing {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  void forget_sent() {
    for (auto message = outgoing_.begin(); message != outgoing_.end();) {
      message = is_done(message->request) ? outgoing_.erase(message) : std::next(message);
    }
  }

  int rank_ = 0;
  int size_ = 1;
  MPI_Comm node_ = MPI_COMM_NULL;
  std::list<Outgoing> outgoing_;  // MPI holds pointers into these, so they must not move
  SingleRank to_self_;
};

}  // namespace

std::unique_ptr<World> start_mpi() { return std::make_unique<MpiWorld>(); }

std::string mpi_library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

}  // namespace faultline
