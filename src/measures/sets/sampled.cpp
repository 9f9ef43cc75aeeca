#include <algorithm>
#include <array>

#include "measures/measure_list.hpp"

namespace faultline {
namespace {

struct AccountText {
  const char* name;
  const char* long_name;
};

constexpr std::array<AccountText, account_count> account_texts{{
    {"productive", "work that was kept"},
    {"slowdown", "extra time that running slowly added to kept work"},
    {"checkpoint", "time spent writing checkpoints that were kept"},
    {"lost", "work and partial checkpoints that were rolled back"},
    {"detect", "time until faults were noticed"},
    {"diagnose", "time spent finding faulty units"},
    {"wait", "time spent waiting for nodes"},
    {"restart", "time spent restarting"},
}};

}  // namespace

/// Adds the measures that /samples holds for each trajectory.
void add_sampled_measures(MeasureList& list) {
  Measures measures{
      {{},
       "wall_time",
       "time until completion or the horizon",
       Quantity::time,
       Better::less,
       Report::mean,
       [](const Outcome& o) { return o.wall_time; }},
      {{},
       "completed",
       "the work was done by the horizon",
       Quantity::flag,
       Better::more,
       Report::probability,
       [](const Outcome& o) { return as_flag(o.completed); }},
      {{},
       "goodput",
       "productive time over wall time",
       Quantity::fraction,
       Better::more,
       Report::distribution,
       [](const Outcome& o) { return o.goodput(); },
       Prominence::headline},
      {{},
       "interruptions",
       "faults that stopped the job",
       Quantity::count,
       Better::less,
       Report::distribution,
       [](const Outcome& o) { return static_cast<double>(o.interruptions); }},
      {{},
       "peak_nodes_out",
       "most nodes out of service at once",
       Quantity::count,
       Better::less,
       Report::distribution,
       [](const Outcome& o) { return o.peak_nodes_out; }},
  };
  for (std::size_t account = 0; account < account_count; ++account) {
    const Better better =
        static_cast<Account>(account) == Account::productive ? Better::more : Better::less;
    measures.push_back({{std::string(ledger_group)},
                        account_texts[account].name,
                        account_texts[account].long_name,
                        Quantity::time,
                        better,
                        Report::distribution,
                        [account](const Outcome& o) { return o.ledger.hours[account]; }});
  }
  for (Measure& measure : measures) {
    measure.in_samples = true;
    list.add(std::move(measure));
  }
}

std::vector<std::string> account_names() {
  std::vector<std::string> names(account_count);
  std::transform(account_texts.begin(), account_texts.end(), names.begin(),
                 [](const AccountText& text) { return text.name; });
  return names;
}

}  // namespace faultline
