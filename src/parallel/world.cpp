#include "faultline/parallel/world.hpp"

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <deque>
#include <list>
#include <numeric>
#include <stdexcept>
#include <thread>

// MPI's default error handler ends all ranks, so return codes need no checks.

namespace faultline {
namespace {

constexpr int posted_tag = 1;
constexpr int direct_tag = 2;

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

std::optional<World::Message> try_receive(MPI_Comm ranks, int from, int tag) {
  int arrived = 0;
  MPI_Message handle = MPI_MESSAGE_NULL;
  MPI_Status status;
  // A probe that finds nothing may itself bring a message in, for the next one to find.
  for (int probes = 0; probes < 2 && arrived == 0; ++probes) {
    MPI_Improbe(from, tag, ranks, &arrived, &handle, &status);
  }
  if (arrived == 0) return std::nullopt;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  World::Message message{status.MPI_SOURCE, std::string(static_cast<std::size_t>(size), '\0')};
  await([&](auto* request) { MPI_Imrecv(message.bytes.data(), size, MPI_BYTE, &handle, request); });
  return message;
}

class Library {
 public:
  Library() {
    int started = 0;
    MPI_Initialized(&started);
    owned_ = started == 0;
    int provided = 0;
    if (owned_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  }
  ~Library() {
    if (owned_) MPI_Finalize();
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

 private:
  bool owned_ = false;
};

struct Communicator {
  Communicator() = default;
  ~Communicator() {
    if (handle != MPI_COMM_NULL) MPI_Comm_free(&handle);
  }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  MPI_Comm handle = MPI_COMM_NULL;
};

struct Outgoing {
  std::string bytes;
  MPI_Request request = MPI_REQUEST_NULL;
};

}  // namespace

struct World::State {
  std::optional<Library> library;
  Communicator all;
  Communicator node;
  std::list<Outgoing> outgoing;
  std::deque<std::string> to_self;

  void forget_sent() {
    for (auto message = outgoing.begin(); message != outgoing.end();) {
      message = is_done(message->request) ? outgoing.erase(message) : std::next(message);
    }
  }
};

World::World(Alone /*tag*/) : state_(std::make_unique<State>()) {}

World::World() : World(Alone{}) {
  state_->library.emplace();
  await([&](auto* request) { MPI_Comm_idup(MPI_COMM_WORLD, &state_->all.handle, request); });
  MPI_Comm_rank(state_->all.handle, &rank_);
  MPI_Comm_size(state_->all.handle, &size_);
  MPI_Comm_split_type(state_->all.handle, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL,
                      &state_->node.handle);
}

World::~World() = default;

std::string World::broadcast(std::string bytes) {
  if (size_ == 1) return bytes;
  int size = size_of(bytes);
  await([&](auto* request) { MPI_Ibcast(&size, 1, MPI_INT, 0, state_->all.handle, request); });
  bytes.resize(static_cast<std::size_t>(size));
  await([&](auto* request) {
    MPI_Ibcast(bytes.data(), size, MPI_BYTE, 0, state_->all.handle, request);
  });
  return bytes;
}

World::NodeShare World::share_on_node(const std::string& bytes) {
  if (size_ == 1) return {{bytes}, 0};
  MPI_Comm node = state_->node.handle;
  int own = 0;
  int count = 0;
  MPI_Comm_rank(node, &own);
  MPI_Comm_size(node, &count);
  const int size = size_of(bytes);
  std::vector<int> sizes(static_cast<std::size_t>(count));
  await([&](auto* request) {
    MPI_Iallgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, node, request);
  });
  std::vector<int> offsets(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), offsets.begin() + 1);
  std::string joined(static_cast<std::size_t>(offsets.back()), '\0');
  await([&](auto* request) {
    MPI_Iallgatherv(bytes.data(), size, MPI_BYTE, joined.data(), sizes.data(), offsets.data(),
                    MPI_BYTE, node, request);
  });
  NodeShare share{{}, static_cast<std::size_t>(own)};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    share.all.emplace_back(joined.begin() + offsets[i], joined.begin() + offsets[i + 1]);
  }
  return share;
}

int World::greatest(int value) {
  if (size_ == 1) return value;
  int result = value;
  await([&](auto* request) {
    MPI_Iallreduce(&value, &result, 1, MPI_INT, MPI_MAX, state_->all.handle, request);
  });
  return result;
}

void World::post(int to, std::string bytes) {
  if (to == rank_) {
    state_->to_self.push_back(std::move(bytes));
    return;
  }
  Outgoing& message = state_->outgoing.emplace_back(Outgoing{std::move(bytes)});
  MPI_Isend(message.bytes.data(), size_of(message.bytes), MPI_BYTE, to, posted_tag,
            state_->all.handle, &message.request);
  if (is_done(message.request)) state_->outgoing.pop_back();
}

std::optional<World::Message> World::poll() {
  if (!state_->to_self.empty()) {
    Message message{rank_, std::move(state_->to_self.front())};
    state_->to_self.pop_front();
    return message;
  }
  if (size_ == 1) return std::nullopt;
  std::optional<Message> message = try_receive(state_->all.handle, MPI_ANY_SOURCE, posted_tag);
  if (!message) state_->forget_sent();
  return message;
}

bool World::sending() const { return !state_->outgoing.empty(); }

void World::finish_sending() {
  sleep_until_ready([&] {
    state_->forget_sent();
    return !sending();
  });
}

void World::send(int to, const std::string& bytes) {
  await([&](auto* request) {
    MPI_Isend(bytes.data(), size_of(bytes), MPI_BYTE, to, direct_tag, state_->all.handle, request);
  });
}

std::string World::receive(int from) {
  std::optional<Message> message;
  sleep_until_ready([&] {
    message = try_receive(state_->all.handle, from, direct_tag);
    return message.has_value();
  });
  return std::move(message->bytes);
}

void World::abort(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace faultline
