#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/duration.hpp"
#include "faultline/core/input_error.hpp"
#include "faultline/core/parse_number.hpp"
#include "faultline/core/text.hpp"
#include "faultline/diagnosis/generator.hpp"

namespace faultline::diagnosis {
namespace {

/// Returns the text before `mark`, and leaves what follows it in `text`.
std::string_view cut_at(std::string_view& text, char mark) {
  const std::size_t end = std::min(text.find(mark), text.size());
  const std::string_view before = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return trimmed(before);
}

template <class Choices>
auto choice_named(std::string_view word, const Choices& choices, const std::string& or_else) {
  std::vector<std::string> names;
  for (const auto choice : choices) {
    if (names.emplace_back(name_of(choice)) == lowercase(word)) return choice;
  }
  throw BadValue(in_quotes(word) + " is unknown", "use " + listed(names) + or_else);
}

std::uint32_t index_below(std::string_view text, std::uint32_t count) {
  if (const auto index = parse_number<std::uint32_t>(text); index && *index < count) return *index;
  throw BadValue(in_quotes(text) + " is not in the job",
                 fmt::format("use a number from 0 to {}", count - 1));
}

void set_target(Injection& fault, std::string_view value, const Training& training) {
  const std::uint32_t nodes = training.node_of(training.ranks() - 1) + 1;
  const bool computes = fault.syndrome == Syndrome::slow_computation ||
                        fault.syndrome == Syndrome::non_communication_hang;
  if (computes && fault.part != Part::rank && fault.part != Part::node) {
    throw BadValue(fmt::format("a {} does not compute", name_of(fault.part)), "use rank or node");
  }
  if (fault.part != Part::connection) {
    fault.target = index_below(value, fault.part == Part::node ? nodes : training.ranks());
    const bool mute = fault.part == Part::sender && network_peers(training, fault.target).empty();
    if (computes || (nodes > 1 && !mute)) return;
    throw BadValue("it sends nothing to another node", "choose another, or a larger --layout");
  }
  fault.target = index_below(cut_at(value, '-'), training.ranks());
  fault.destination = index_below(value, training.ranks());
  std::vector<std::string> others;
  for (const RankId peer : network_peers(training, fault.target)) {
    if (peer == fault.destination) return;
    others.push_back(fmt::format("{}-{}", fault.target, peer));
  }
  throw BadValue("the job has no such connection between nodes",
                 others.empty() ? "choose another source" : "use " + listed(others));
}

}  // namespace

std::vector<RankId> network_peers(const Training& training, RankId source) {
  const auto next_in_ring = [&](std::uint32_t stride, std::uint32_t size) {
    return source / stride % size == size - 1 ? source - (size - 1) * stride : source + stride;
  };
  const std::uint32_t stage_size = training.tensor * training.data;
  std::vector<RankId> peers{next_in_ring(1, training.tensor),
                            next_in_ring(training.tensor, training.data)};
  if (source >= stage_size) peers.push_back(source - stage_size);
  if (source + stage_size < training.ranks()) peers.push_back(source + stage_size);
  std::erase_if(peers,
                [&](RankId peer) { return training.node_of(peer) == training.node_of(source); });
  return peers;
}

double parse_share(std::string_view text, double least, double most) {
  std::string_view digits = trimmed(text);
  const bool percent = digits.ends_with('%');
  if (percent) digits = trimmed(digits.substr(0, digits.size() - 1));
  if (const auto number = parse_number<double>(digits)) {
    const double share = percent ? *number / 100 : *number;
    if (share >= least && share <= most) return share;
  }
  throw BadValue(in_quotes(text) + " is not allowed",
                 fmt::format("use {:g}% to {:g}%", 100 * least, 100 * most));
}

Injection parse_injection(std::string_view text, const Training& training) {
  constexpr std::array parts{Part::rank, Part::node, Part::sender, Part::receiver,
                             Part::connection};
  Injection fault;
  fault.syndrome = choice_named(cut_at(text, ','), syndromes, "");
  if (is_hang(fault.syndrome)) fault.onset = 5 * iteration_seconds;
  int targets = 0;
  while (!text.empty()) {
    std::string_view value = cut_at(text, ',');
    const std::string key = lowercase(cut_at(value, '='));
    if (key == "by") {
      fault.slowdown = parse_share(value, 0, 10);
    } else if (key == "at") {
      fault.onset = std::chrono::duration<double>(parse_duration(value)).count();
    } else {
      fault.part = choice_named(key, parts, ", and perhaps by and at");
      set_target(fault, trimmed(value), training);
      ++targets;
    }
  }
  if (targets == 1) return fault;
  throw BadValue("a fault needs one target", "write it as in slow_computation,rank=5,by=30%");
}

}  // namespace faultline::diagnosis
