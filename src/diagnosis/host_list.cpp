#include "diagnosis/host_list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "faultline/core/input_error.hpp"
#include "faultline/core/parse_number.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

constexpr std::size_t most_host_digits = 9;

bool is_host_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' ||
         c == '_' || c == '-';
}

/// Numbers are keyed by their width first, so that 9 comes before 10, and 07 stays apart from 7.
using HostNumbers = std::set<std::pair<std::size_t, std::string>>;

std::string ranges_text(const HostNumbers& numbers) {
  std::vector<std::string> ranges;
  for (auto next = numbers.begin(); next != numbers.end();) {
    const auto& [width, first] = *next;
    std::string last = first;
    for (++next; next != numbers.end(); last = next++->second) {
      if (next->second != fmt::format("{:0{}}", std::stoul(last) + 1, width)) break;
    }
    ranges.push_back(last == first ? first : fmt::format("{}-{}", first, last));
  }
  return fmt::format("{}", fmt::join(ranges, ","));
}

/// Expands ranges such as "03-04,17", and keeps their zero padding.
std::vector<std::string> numbers_in(std::string_view ranges, std::size_t most) {
  const auto bad = [all = ranges] {
    return BadValue(in_quotes(all) + " is no range of hosts, or too long a one",
                    "write it as in gpu[03-04,17]");
  };
  const auto number = [&](std::string_view text) {
    const auto value = parse_number<std::uint64_t>(text);
    if (!value || text.size() > most_host_digits) throw bad();
    return *value;
  };
  std::vector<std::string> numbers;
  while (!ranges.empty()) {
    const std::string_view range = ranges.substr(0, ranges.find(','));
    ranges.remove_prefix(std::min(range.size() + 1, ranges.size()));
    const std::string_view low = range.substr(0, range.find('-'));
    const std::uint64_t first = number(low);
    const std::uint64_t last = number(range.substr(range.find('-') + 1));
    if (last < first || numbers.size() + (last - first) >= most) throw bad();
    for (std::uint64_t each = first; each <= last; ++each) {
      numbers.push_back(fmt::format("{:0{}}", each, low.size()));
    }
  }
  return numbers;
}

}  // namespace

bool is_host_name(std::string_view name) {
  return !name.empty() && name.front() != '-' &&
         std::all_of(name.begin(), name.end(), is_host_letter);
}

/// A CSV header looks like a host list too, but it names the columns that a reader needs.
bool is_host_list(std::string_view text) {
  const std::string lower = lowercase(text);
  const auto has = [&](const char* word) { return lower.find(word) != std::string::npos; };
  const bool is_header = has("start") || has("duration") || has("seconds");
  const bool is_row = !text.empty() && text.front() >= '0' && text.front() <= '9' && has(",");
  return !is_header && !is_row && std::all_of(text.begin(), text.end(), [](char c) {
    return is_host_letter(c) || c == '[' || c == ']' || c == ',';
  });
}

std::string host_list(const std::vector<std::string>& names) {
  std::map<std::string, HostNumbers> by_stem;
  std::set<std::string> items;
  for (const std::string& name : names) {
    const std::size_t stem = name.find_last_not_of("0123456789") + 1;
    const std::size_t digits = name.size() - stem;
    if (stem == 0 || digits == 0 || digits > most_host_digits) {
      items.insert(name);
    } else {
      by_stem[name.substr(0, stem)].emplace(digits, name.substr(stem));
    }
  }
  for (const auto& [stem, numbers] : by_stem) {
    items.insert(numbers.size() == 1 ? stem + numbers.begin()->second
                                     : fmt::format("{}[{}]", stem, ranges_text(numbers)));
  }
  return fmt::format("{}", fmt::join(items, ","));
}

std::vector<std::string> expanded_hosts(std::string_view item, std::size_t most) {
  constexpr std::size_t longest = 255;
  const auto too_long = [whole = item] {
    return BadValue(in_quotes(whole) + " is too long for a host's name", "give one on each line");
  };
  std::vector<std::string> names{""};
  for (;;) {
    const std::size_t open = item.find('[');
    const std::size_t close = item.find_first_not_of("0123456789,-", open + 1);
    if (open == std::string_view::npos || close == std::string_view::npos || close == open + 1 ||
        item[close] != ']') {
      break;
    }
    if (names.back().size() + open + item.size() - close > longest) throw too_long();
    const auto numbers = numbers_in(item.substr(open + 1, close - open - 1), most / names.size());
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& number : numbers) {
        longer.push_back(fmt::format("{}{}{}", name, item.substr(0, open), number));
      }
    }
    names = std::move(longer);
    item.remove_prefix(close + 1);
  }
  if (item.size() > longest) throw too_long();
  for (std::string& name : names) name += item;
  return names;
}

}  // namespace faultline::diagnosis
