#include "cli/summary_money.hpp"

#include <fmt/format.h>

#include <cmath>

#include "cli/terminal.hpp"
#include "faultline/core/text.hpp"
#include "faultline/measures/measure.hpp"

namespace faultline::cli {
namespace {

class MoneyTable {
 public:
  explicit MoneyTable(const Summary& summary) : summary_(summary) {}

  void add(const std::string& path, const std::string& label) {
    const MeasureSummary* measure = summary_.find(path);
    if (measure == nullptr || measure->count == 0) return;
    auto& row = rows_.emplace_back(std::vector{label, cell(measure->mean.value)});
    if (!measure->spread) return;
    for (std::size_t column = row.size(); column < rows_[0].size(); ++column) {
      row.push_back(cell(measure->spread->quantile(rows_[0][column]).value));
    }
  }

  /// A lone part would only repeat the total.
  void add_parts(const std::string& prefix) {
    const std::vector<MeasureSummary> parts =
        summary_.group(prefix + std::string(cost_parts_group));
    if (parts.size() < 2) return;
    for (const MeasureSummary& part : parts) add(part.path(), "  " + part.name);
  }

  [[nodiscard]] std::string text() const {
    return rows_.size() == 1 ? "" : "\nWhat it costs\n" + table(rows_);
  }

 private:
  [[nodiscard]] std::string cell(double amount) const {
    return std::isnan(amount) ? "-" : money_text(amount, summary_.currency);
  }

  const Summary& summary_;
  std::vector<std::vector<std::string>> rows_{{"", "mean", "p05", "p50", "p95", "p99"}};
};

std::string note_on_credits(const CostSpec& prices, const Summary& summary) {
  if (summary.find("sla_credit") == nullptr) return "";
  if (summary.find("sla_refund") == nullptr) return "  For credits in money, set cost.currency.\n";
  if (!prices.credits) return "  The cost leaves out the credits; see cost.credits.\n";
  return prices.credits == CreditSide::paid ? "  The cost includes the credits that are paid.\n"
                                            : "  The cost is net of the credits received.\n";
}

}  // namespace

std::string money_section(const Scenario& scenario, const Summary& summary) {
  if (!scenario.cost) return "";
  const std::string bound = summary.censored > 0 ? ", at least*" : "";
  MoneyTable costs(summary);
  costs.add("cost", (scenario.is_shared() ? "cost of the job" : "total cost") + bound);
  costs.add_parts("");
  costs.add("remaining_cost", "cost from today" + bound);
  costs.add("cost_per_million_tokens", "per million tokens");
  costs.add("cluster.cost", "all nodes, in the measured time");
  costs.add_parts("cluster.");
  costs.add("sla_refund", "credits of the contract");
  std::string text = costs.text() + note_on_credits(*scenario.cost, summary);
  if (summary.censored > 0) {
    text += fmt::format(
        "  * In {} of {} trajectories the job was unfinished, and is billed only to the horizon.\n",
        with_commas(summary.censored), with_commas(summary.trajectories));
  }
  return text;
}

}  // namespace faultline::cli
