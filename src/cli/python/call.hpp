#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "cli/console.hpp"

namespace faultline::cli {

/// What a command has told of itself while it runs.
struct News {
  bool ended = false;
  std::uint64_t done = 0;
  std::uint64_t total = 0;
  std::vector<std::pair<std::string, std::string>> messages;  // each with its kind before it
};

/// How a command ended.
struct Ending {
  int status = 0;  // as the program's
  std::string error;
  std::string text;
  std::string json;
  std::shared_ptr<const UnsavedRun> unsaved;
};

/// One command, which runs on a thread of its own. That thread never calls into Python, so Python
/// keeps its signals and its lock, and the thread has HDF5's settings for errors to itself.
class Call {
 public:
  /// `words` are as on the command line. `texts` are those of Arguments.
  Call(std::vector<std::string> words, std::map<std::size_t, std::string> texts);

  /// Asks a command that has not ended to stop, and leaves it to that.
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /// Returns as soon as the command ends. Each message is returned once.
  News wait(std::chrono::duration<double> longest);

  void ask_to_stop();

  /// Valid once wait() has said that the command ended.
  [[nodiscard]] const Ending& ending() const;

 private:
  class Mailbox;

  std::shared_ptr<Mailbox> mailbox_;  // shared with the thread, which may outlive the call
  std::thread thread_;
};

}  // namespace faultline::cli
