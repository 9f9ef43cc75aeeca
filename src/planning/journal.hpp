#pragma once

#include <deque>

#include "faultline/planning/question.hpp"
#include "faultline/store/workspace.hpp"
#include "planning/reading.hpp"

namespace faultline::planning {

/// All that a study has sampled. A question asks for the same stages whenever it has been given
/// the same readings, so it is resumed by asking it again.
struct Journal {
  std::string question;           // its kind and terms
  std::vector<std::string> runs;  // an empty SavedRun of each base, to tell whether it changed
  std::uint64_t tasks = 0;        // of all stages, in order
  std::deque<Reading> readings{};
  Portion point{};  // that is under way
  Portion pool{};

  [[nodiscard]] std::string to_bytes() const;

  /// Throws std::runtime_error if the bytes are damaged.
  static Journal from_bytes(std::string_view bytes);
};

/// The root's files during a study.
class Records {
 public:
  /// Finds where to start. Throws InputError if starting would lose a result or a snapshot.
  Records(Workspace& workspace, const Question& question, const Request& request,
          const RunEvents& events);

  Journal& journal() { return journal_; }

  void take_snapshot();
  void take_snapshot_if_due();
  void publish(const StudyContent& content);

 private:
  void read_snapshot(const Question& question, const RunEvents& events);

  Workspace& workspace_;
  Journal journal_;
  FileStamp replaces_;  // the output that the study may replace
  bool force_;
  Duration period_;
  std::uint64_t saved_tasks_ = 0;  // that a snapshot or the output holds
  std::chrono::steady_clock::time_point last_snapshot_ = std::chrono::steady_clock::now();
};

}  // namespace faultline::planning
