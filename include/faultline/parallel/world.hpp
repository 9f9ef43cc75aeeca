#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace faultline {

/// The ranks of a run, and the messages between them. Only the main thread uses it.
/// `SingleRank` is one process, and the library `mpi` implements it for several.
class World {
 public:
  struct Message {
    int from;
    std::string bytes;
  };

  struct NodeShare {
    std::vector<std::string> all;  // in order of rank
    std::size_t own;               // this rank's index in `all`
  };

  World() = default;
  virtual ~World() = default;
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  [[nodiscard]] bool is_root() const { return rank() == 0; }

  // The next three are collective: all ranks call them together.

  /// Returns the root's `bytes` on every rank.
  virtual std::string broadcast(std::string bytes) = 0;

  /// Returns the `bytes` of all ranks on this node.
  virtual NodeShare share_on_node(const std::string& bytes) = 0;

  /// Returns the maximum of all ranks' values.
  virtual int greatest(int value) = 0;

  /// Sends without waiting. Messages from one rank to another arrive in order, and a rank may
  /// send to itself.
  virtual void post(int to, std::string bytes) = 0;
  virtual std::optional<Message> poll() = 0;

  /// True while a posted message needs this rank to keep polling.
  [[nodiscard]] virtual bool sending() const = 0;
  virtual void finish_sending() = 0;

  /// These two wait, and `poll` never sees their messages.
  virtual void send(int to, const std::string& bytes) = 0;
  virtual std::string receive(int from) = 0;

  /// Ends every rank and does not return. It is for errors that the others cannot be told of.
  virtual void abort(int status) = 0;
};

/// A world of this process alone, which needs no MPI.
class SingleRank final : public World {
 public:
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  std::string broadcast(std::string bytes) override { return bytes; }
  NodeShare share_on_node(const std::string& bytes) override { return {.all = {bytes}, .own = 0}; }
  int greatest(int value) override { return value; }
  void post(int to, std::string bytes) override;
  std::optional<Message> poll() override;
  [[nodiscard]] bool sending() const override { return false; }
  void finish_sending() override {}
  void send(int to, const std::string& bytes) override;
  std::string receive(int from) override;
  void abort(int status) override;

 private:
  std::deque<std::string> posted_;
};

}  // namespace faultline
