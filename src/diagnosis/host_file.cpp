#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "diagnosis/host_list.hpp"
#include "diagnosis/hosts.hpp"
#include "faultline/core/parse_number.hpp"
#include "faultline/core/text.hpp"
#include "faultline/core/text_file.hpp"

namespace faultline::diagnosis {
namespace {

constexpr std::size_t most_listed_ranks = 1 << 21;
constexpr const char* host_remedy =
    "write a host on each line, or a rank and its host, or a host and slots=N; begin a remark with "
    "#";

using Words = std::vector<std::string_view>;

/// A comma inside brackets belongs to a range of hosts.
Words host_words(std::string_view line, std::string_view separators) {
  Words words;
  bool bracketed = false;
  for (std::size_t first = 0, at = 0; at <= line.size(); ++at) {
    if (at < line.size() && (line[at] == '[' || line[at] == ']')) bracketed = line[at] == '[';
    if (at < line.size() && (bracketed || separators.find(line[at]) == std::string_view::npos)) {
      continue;
    }
    std::string_view word = line.substr(first, at - first);
    if (word.size() > 1 && word.front() == '"' && word.back() == '"') {
      word = word.substr(1, word.size() - 2);
    }
    if (!word.empty()) words.push_back(word);
    first = at + 1;
  }
  return words;
}

constexpr auto count_in = parse_number<std::uint32_t>;

bool is_host_header(const Words& words) {
  constexpr std::array names{"rank", "host",  "hosts",    "hostname", "hostnames",
                             "node", "nodes", "nodelist", "slots",    "gpus"};
  return std::all_of(words.begin(), words.end(), [&](std::string_view word) {
    return std::find(names.begin(), names.end(), lowercase(word)) != names.end();
  });
}

class HostFileReader {
 public:
  explicit HostFileReader(const std::filesystem::path& path) : file_(path) {}

  HostFile read() {
    file_.require_text();
    while (const auto line = file_.next_line()) {
      try {
        take_line(trimmed(line->substr(0, line->find('#'))));
      } catch (const BadValue& bad) {
        throw InputError(bad.at(file_.origin(), ""));
      }
    }
    if (rows_.empty())
      throw InputError({{file_.path().string()}, "", "it names no host", host_remedy});
    if (crowded_ && rows_.front().line != rows_.back().line) {
      throw InputError({*crowded_, "", "the line has several words", host_remedy});
    }
    // A number after a name counts its ranks, unless one is 0.
    const bool rank_follows = std::any_of(rows_.begin(), rows_.end(), [](auto& row) {
      return row.form == with_count && row.number == 0;
    });
    for (const Row& row : rows_) take_row(row, row.form == ranked || rank_follows);
    if (rows_.front().form == bare && rows_.size() == hosts_.names.size()) hosts_.of_rank.clear();
    return std::move(hosts_);
  }

 private:
  enum Form { bare, ranked, with_count };

  struct Row {
    std::uint32_t line = 0;
    std::uint32_t host = 0;
    Form form = bare;
    std::uint32_t number = 1;
  };

  void take_line(std::string_view line) {
    Words words = host_words(line, " \t,;");
    if (words.empty()) return;
    if (rows_.empty() && is_host_header(words)) {
      has_columns_ = words.size() > 1 || lowercase(words[0]) == "rank";
      return;
    }
    if (words.size() > 1) {
      const std::string_view label =
          words[0].substr(0, words[0].size() - (words[0].ends_with(':') ? 1 : 0));
      if (const auto rank = count_in(label); rank && words.size() == 2)
        return add(words[1], ranked, *rank);
      const std::string_view slots = words[1].substr(words[1].starts_with("slots=") ? 6 : 0);
      const bool only_options = std::all_of(words.begin() + 2, words.end(), [](auto word) {
        return word.find('=') != std::string_view::npos;
      });
      if (const auto count = count_in(slots); count && only_options)
        return add(words[0], with_count, *count);
    }
    words = host_words(line, " \t,");
    if (has_columns_) throw BadValue("the line lacks its host or its number", host_remedy);
    if (words.size() > 1 && !crowded_) crowded_ = file_.origin();
    for (const std::string_view word : words) {
      const std::size_t colon = word.rfind(':');
      const auto count =
          colon == std::string_view::npos ? std::nullopt : count_in(word.substr(colon + 1));
      count ? add(word.substr(0, colon), with_count, *count) : add(word, bare, 1);
    }
  }

  void add(std::string_view item, Form form, std::uint32_t number) {
    if (!rows_.empty() && form != rows_.front().form) {
      throw BadValue(fmt::format("the line is not of the form of line {}", rows_.front().line),
                     host_remedy);
    }
    if (rows_.size() >= most_listed_ranks) throw too_many();
    for (std::string& name : expanded_hosts(item, most_listed_ranks - rows_.size())) {
      const auto [place, is_new] =
          places_.try_emplace(name, static_cast<std::uint32_t>(places_.size()));
      if (is_new) hosts_.names.push_back(std::move(name));
      rows_.push_back({file_.origin().line, place->second, form, number});
    }
  }

  void take_row(const Row& row, bool gives_rank) {
    const Origin origin(file_.path().string(), row.line);
    std::vector<std::uint32_t>& of_rank = hosts_.of_rank;
    const std::size_t first = gives_rank ? row.number : of_rank.size();
    const std::size_t end = first + (gives_rank ? 1 : row.number);
    if (end > most_listed_ranks) throw InputError(too_many().at(origin, ""));
    of_rank.resize(std::max(of_rank.size(), end), unplaced);
    for (std::size_t rank = first; rank < end; ++rank) {
      if (of_rank[rank] != unplaced && of_rank[rank] != row.host) {
        throw InputError({origin, "", fmt::format("rank {} is on another host above", rank),
                          "give the hosts of one start of the job"});
      }
      of_rank[rank] = row.host;
    }
  }

  static BadValue too_many() {
    return {"it goes past " + with_commas(most_listed_ranks) + " ranks", host_remedy};
  }

  TextFile file_;
  HostFile hosts_;
  bool has_columns_ = false;
  std::vector<Row> rows_;
  std::map<std::string, std::uint32_t> places_;
  std::optional<Origin> crowded_;  // the first line with several names, which must be the only line
};

}  // namespace

HostFile read_host_file(const std::filesystem::path& path) { return HostFileReader(path).read(); }

}  // namespace faultline::diagnosis
