#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "diagnosis/context.hpp"
#include "diagnosis/grouped.hpp"
#include "diagnosis/phrases.hpp"

namespace faultline::diagnosis {
namespace {

using Cells = std::vector<const Cell*>;

/// Once one cell is known to be slow, its neighbours need only be nearer to it than to normal.
bool shares_delay(const Cell& cell, const Cell& slow) {
  const auto capped_mean = [&](const Cell& of) {
    const std::span<const float> tail = of.series.tail(slow.judgement.halvings);
    double sum = 0;
    for (const double value : tail) sum += std::min(value, 1.5 * slow.judgement.level);
    return sum / static_cast<double>(tail.size());
  };
  return cell.judgement.slow || capped_mean(cell) > capped_mean(slow) / 2;
}

/// The cells of one row or column that are comparable with the slow cell.
struct Line {
  Line(std::span<const Cell* const> cells, const Cell& slow) {
    for (const Cell* cell : cells) {
      if (cell->local != slow.local || cell->series.size == 0) continue;
      ++size;
      if (shares_delay(*cell, slow)) delayed.push_back(cell);
    }
    if (2 * delayed.size() <= size) delayed.clear();
  }

  std::size_t size = 0;
  Cells delayed;  // empty unless most of the cells are delayed
};

/// The slow cells that one faulty part would account for.
struct Explanation {
  Suspect suspect;
  Cells cells;
  std::string pattern;
};

class Explainer {
 public:
  Explainer(const Telemetry& telemetry, const Cells& cells)
      : telemetry_(telemetry),
        rows_(cells, telemetry.ranks.size(), [](const Cell* c) { return c->source; }),
        columns_(cells, telemetry.ranks.size(), [](const Cell* c) { return c->destination; }),
        node_rows_(cells, telemetry.nodes.size(), [&](const Cell* c) { return node(c->source); }),
        node_columns_(cells, telemetry.nodes.size(),
                      [&](const Cell* c) { return node(c->destination); }) {}

  /// The explanation that accounts for most cells. A tie goes to the smaller part.
  [[nodiscard]] Explanation best(const Cell& slow) const {
    Explanation best = as_connection(slow);
    for (const Part part : {Part::rank, Part::node}) {
      for (const bool sending : {true, false}) {
        Explanation other = as_end(slow, part, sending);
        if (other.cells.size() > best.cells.size()) best = std::move(other);
      }
    }
    return best;
  }

 private:
  [[nodiscard]] std::uint32_t node(RankId rank) const { return telemetry_.ranks[rank].node; }

  [[nodiscard]] Explanation as_connection(const Cell& slow) const {
    Explanation one{{Part::connection, {slow.source, slow.destination}},
                    {&slow},
                    "one cell of the delay matrix is slow, and not its row or column"};
    for (const Cell* back : rows_[slow.destination]) {
      if (back == &slow || back->destination != slow.source || !back->judgement.slow) continue;
      one.cells.push_back(back);
      one.pattern = "the connection is slow in both directions";
    }
    if (Line(rows_[slow.source], slow).size == 1 ||
        Line(columns_[slow.destination], slow).size == 1) {
      one.pattern += "; one end has no other connection like it, so that end may be the cause";
    }
    return one;
  }

  [[nodiscard]] Explanation as_end(const Cell& slow, Part part, bool sending) const {
    const bool whole = part == Part::node;
    const RankId rank = sending ? slow.source : slow.destination;
    const Line row(whole ? node_rows_[node(rank)] : rows_[rank], slow);
    const Line column(whole ? node_columns_[node(rank)] : columns_[rank], slow);
    if ((sending ? row : column).delayed.empty()) return {};

    std::set<const Cell*> cells(row.delayed.begin(), row.delayed.end());
    cells.insert(column.delayed.begin(), column.delayed.end());
    std::set<RankId> own;
    std::set<std::uint32_t> far;
    const auto note = [&](RankId near_end, RankId far_end) {
      own.insert(near_end);
      far.insert(whole && !slow.local ? node(far_end) : far_end);
    };
    for (const Cell* cell : row.delayed) note(cell->source, cell->destination);
    for (const Cell* cell : column.delayed) note(cell->destination, cell->source);
    if (far.size() < 2) return {};  // then the far end would explain it as well

    if (!whole && column.delayed.empty()) part = Part::sender;
    if (!whole && row.delayed.empty()) part = Part::receiver;
    return {{part, {own.begin(), own.end()}},
            {cells.begin(), cells.end()},
            pattern_of(row, column, slow.local)};
  }

  static std::string pattern_of(const Line& row, const Line& column, bool local) {
    const auto share = [&](const Line& line, const char* name, const char* way) {
      return fmt::format("its {} of the delay matrix is slow: {} of {} {} connections {}", name,
                         line.delayed.size(), line.size, way,
                         local ? "within the node" : "between nodes");
    };
    if (column.delayed.empty()) return share(row, "row", "outgoing");
    if (row.delayed.empty()) return share(column, "column", "incoming");
    return share(row, "row", "outgoing") + "; " + share(column, "column", "incoming");
  }

  const Telemetry& telemetry_;
  Grouped<const Cell*> rows_;
  Grouped<const Cell*> columns_;
  Grouped<const Cell*> node_rows_;
  Grouped<const Cell*> node_columns_;
};

}  // namespace

std::size_t find_slow_connections(Context& context) {
  Cells all;
  Cells slow;
  std::size_t decided = 0;
  for (const Cell& cell : context.matrix) {
    all.push_back(&cell);
    if (cell.judgement.slow) slow.push_back(&cell);
    if (cell.judgement.decided) ++decided;
  }
  if (slow.empty()) return decided;
  std::stable_sort(slow.begin(), slow.end(), [](const Cell* a, const Cell* b) {
    return a->judgement.level > b->judgement.level;
  });

  const Explainer explainer(context.telemetry, all);
  std::set<const Cell*> explained;
  for (const Cell* cell : slow) {
    if (explained.contains(cell)) continue;
    const Explanation best = explainer.best(*cell);
    explained.insert(best.cells.begin(), best.cells.end());
    const std::string worst = fmt::format(
        "transfers {} take {}", connection_text(context.telemetry, cell->source, cell->destination),
        longer_text(cell->judgement, "those of like connections"));
    context.findings.push_back({Syndrome::slow_communication,
                                best.suspect,
                                {worst, best.pattern},
                                cell->judgement.slowdown()});
  }
  return decided;
}

}  // namespace faultline::diagnosis
