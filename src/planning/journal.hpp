#pragma once

#include <array>
#include <deque>

#include "faultline/planning/question.hpp"
#include "planning/earlier_samplers.hpp"
#include "planning/old_journal.hpp"
#include "planning/pass.hpp"

namespace faultline::planning {

/// All that a study has sampled. A question asks for the same designs whenever it has been given
/// the same readings, so it is resumed by asking it again.
struct Journal {
  std::string question;             // its kind and terms
  std::vector<std::string> runs{};  // an empty SavedRun of each base, to tell whether it changed
  std::uint64_t trajectories = 0;   // the -n that the latest pass leads to
  Shard shard{};
  std::string recipe{};  // in a shard: the question, for the merge to ask
  std::deque<DesignState> designs{};
  EarlierSamplers earlier_samplers{};

  // These two are not stored.
  int sampler = 0;                  // the version that sampled what was read
  std::optional<OldJournal> old{};  // what was read of format 1, and is not yet in `designs`

  /// A journal with nothing sampled.
  static Journal of(const Question& question, Shard shard);

  /// It grows with every task.
  [[nodiscard]] std::array<std::uint64_t, 3> progress() const;

  /// Why it is not of this question. Its shard and its number of trajectories do not count.
  [[nodiscard]] std::optional<Mismatch> mismatch(const Question& other) const;

  /// Takes over the descriptions of a question that fits, whose title, say, may differ.
  void continue_for(const Question& other);

  [[nodiscard]] std::string to_bytes() const;

  /// Throws std::runtime_error if the bytes are damaged.
  static Journal from_bytes(std::string_view bytes);
};

/// Asks the question of a shard's recipe again, without any of its files. Throws
/// std::runtime_error if the bytes are damaged.
Question question_from(std::string_view recipe);

}  // namespace faultline::planning
