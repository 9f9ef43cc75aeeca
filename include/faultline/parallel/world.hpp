#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace faultline {

/// The ranks of a run. It hides MPI, and is used from the main thread only. Whatever waits here
/// sleeps, because MPI's own waits spin and would take a core from the workers.
class World {
 public:
  struct Message {
    int from;
    std::string bytes;
  };

  /// Starts MPI, unless the program has done so. Works with or without a launcher.
  World();

  /// One rank that does not use MPI at all.
  struct Alone {};
  explicit World(Alone /*tag*/);

  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }

  // All ranks call these together.

  /// The root's `bytes`.
  std::string broadcast(std::string bytes);

  /// The `bytes` of the ranks on this node, in order of rank, and this rank's place among them.
  struct NodeShare {
    std::vector<std::string> all;
    std::size_t own;
  };
  NodeShare share_on_node(const std::string& bytes);

  /// Of all ranks' values.
  int greatest(int value);

  // Messages from one rank to another arrive in order. A rank may send to itself.

  /// Returns at once.
  void post(int to, std::string bytes);
  std::optional<Message> poll();

  /// Something posted still needs this rank to poll.
  [[nodiscard]] bool sending() const;
  void finish_sending();

  // These wait, and do not mix with posted messages.

  void send(int to, const std::string& bytes);
  std::string receive(int from);

  /// Ends every rank, for an error that the others cannot be told of.
  [[noreturn]] static void abort(int status);

 private:
  struct State;

  std::unique_ptr<State> state_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace faultline
