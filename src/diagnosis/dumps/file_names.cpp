// A dump does not hold its rank. PyTorch appends it to a prefix that the user may choose.

#include <algorithm>
#include <charconv>

#include "diagnosis/dumps/job.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

constexpr const char* decimal_digits = "0123456789";

std::optional<std::uint32_t> leading_rank(std::string_view text) {
  std::uint32_t rank = 0;
  const bool read = std::from_chars(text.data(), text.data() + text.size(), rank).ec == std::errc{};
  return read && rank <= highest_rank ? std::optional(rank) : std::nullopt;
}

/// Users may add to the name, so a number next to "rank" wins over the last one.
std::optional<std::uint32_t> rank_in_name(const std::string& name) {
  const std::size_t word = lowercase(name).rfind("rank");
  std::size_t first = name.find_first_of(decimal_digits, word);
  if (first == std::string::npos || first > word + 5) {
    first = name.find_last_not_of(decimal_digits, name.find_last_of(decimal_digits)) + 1;
  }
  return leading_rank(std::string_view(name).substr(first));
}

/// What follows the prefix that all names share, if that is a number in each; or else nothing.
std::vector<std::uint32_t> ranks_after_prefix(const std::vector<std::string>& names) {
  std::string_view prefix = names.front();
  for (const std::string& name : names) {
    const auto ends = std::mismatch(prefix.begin(), prefix.end(), name.begin(), name.end());
    prefix = prefix.substr(0, static_cast<std::size_t>(ends.first - prefix.begin()));
  }
  std::vector<std::uint32_t> ranks;
  for (const std::string& name : names) {
    const std::string_view rest = std::string_view(name).substr(prefix.size());
    const std::optional<std::uint32_t> rank = leading_rank(rest);
    if (!rank || std::to_string(*rank) != rest.substr(0, rest.find('.'))) return {};
    ranks.push_back(*rank);
  }
  return ranks;
}

/// True if the ranks are distinct, and the job can have them. Gloo lists no ranks, so its job is
/// taken to be at most about twice as large as the count of dumps.
bool are_plausible(std::vector<std::uint32_t> ranks, const std::vector<Recording>& recordings) {
  std::set<RankList> lists;
  for (const Recording& recording : recordings) {
    for (const Recording::GroupState& group : recording.groups) {
      if (group.ranks && !group.name.empty()) lists.insert(group.ranks);
    }
  }
  std::size_t highest = lists.empty() ? 2 * ranks.size() + 8 : 0;
  for (const RankList& list : lists) {
    highest = std::max<std::size_t>(highest, *std::max_element(list->begin(), list->end()));
  }
  std::sort(ranks.begin(), ranks.end());
  return ranks.size() == recordings.size() && ranks.back() <= highest &&
         std::adjacent_find(ranks.begin(), ranks.end()) == ranks.end();
}

}  // namespace

/// A prefix that ends in a digit, as a job's id does, runs into the rank.
void number_ranks(std::vector<Recording>& recordings) {
  std::vector<std::string> names;
  std::vector<std::uint32_t> ranks;
  for (const Recording& recording : recordings) {
    const auto rank = rank_in_name(names.emplace_back(recording.path.filename().string()));
    if (rank) ranks.push_back(*rank);
  }
  if (!are_plausible(ranks, recordings)) {
    if (auto others = ranks_after_prefix(names); are_plausible(others, recordings)) ranks = others;
  }
  for (std::size_t i = 0; i < recordings.size(); ++i) {
    if (ranks.size() == recordings.size()) {
      recordings[i].rank = ranks[i];
    } else if (!rank_in_name(names[i])) {
      throw InputError({{recordings[i].path.string()},
                        "",
                        "the name of a dump must hold its rank",
                        "name it as in rank_12.json"});
    }
  }
}

}  // namespace faultline::diagnosis
