// The measures of inference services: what became of their requests, and why.

#include <numeric>

#include "faultline/engine/shared_model.hpp"
#include "faultline/engine/shared_outcome.hpp"
#include "measures/measure_list.hpp"

namespace faultline {
namespace {

using RequestCount = std::function<double(const ServiceOutcome&)>;

double unanswered_requests(const ServiceOutcome& service) { return service.failed + service.shed; }
double missed_requests(const ServiceOutcome& service) { return service.missed; }

/// A trace may begin with a time of no demand, in which no request is missed.
double share_of_requests(double part, double all) {
  return all > 0 ? std::clamp(part / all, 0.0, 1.0) : 0;
}

class ServiceMeasures {
 public:
  ServiceMeasures(MeasureList& list, std::size_t index)
      : list_(list), index_(index), service_(list.model.shared->services[index]) {}

  void add_all() {
    constexpr std::size_t few = 8;
    const Prominence main =
        list_.model.shared->services.size() <= few ? Prominence::headline : Prominence::normal;
    add_complement("service_reliability", "share of requests answered within the objective",
                   share_of(missed_requests), main);
    add_complement("served", "share of requests that are answered", share_of(unanswered_requests),
                   Prominence::normal);
    add_complement("availability", "share of time in which capacity is at least demand",
                   per_hour(&ServiceOutcome::hours_short), Prominence::normal);
    add_replicas();
    add_total("requests", "requests in the measured time", Quantity::number,
              &ServiceOutcome::requests);
    add_total("node_hours", "node-hours that the replicas held", Quantity::node_time,
              &ServiceOutcome::node_hours);
    add_symptoms();
    add_causes();
  }

 private:
  [[nodiscard]] std::vector<std::string> path(std::vector<std::string> inner = {}) const {
    inner.insert(inner.begin(), {"services", service_.name});
    return inner;
  }

  [[nodiscard]] Extractor share_of(RequestCount count) const {
    return [index = index_, count = std::move(count)](const Outcome& o) {
      const ServiceOutcome& service = o.shared->services[index];
      return share_of_requests(count(service), service.requests);
    };
  }

  [[nodiscard]] Extractor per_hour(RequestCount sum) const {
    return [index = index_, sum = std::move(sum)](const Outcome& o) {
      return sum(o.shared->services[index]) / o.shared->hours;
    };
  }

  void add_complement(const char* name, const char* long_name, Extractor share,
                      Prominence prominence) {
    list_.add({path(), name, long_name, Quantity::fraction, Better::more, Report::distribution,
               [share = std::move(share)](const Outcome& o) { return std::max(0.0, 1 - share(o)); },
               prominence});
  }

  void add_total(const char* name, const char* long_name, Quantity quantity,
                 double ServiceOutcome::*field) {
    list_.add(
        {path(), name, long_name, quantity, Better::less, Report::mean,
         [index = index_, field](const Outcome& o) { return o.shared->services[index].*field; }});
  }

  void add_replicas() {
    const char* long_name = "replicas that serve, on average over time";
    list_.add({path(), "replicas_up", long_name, Quantity::number, Better::more,
               Report::distribution, per_hour([](const ServiceOutcome& service) {
                 return std::accumulate(service.replica_hours.begin(), service.replica_hours.end(),
                                        0.0);
               })});
    for (std::size_t stage = 0; stage < service_.stages.size(); ++stage) {
      if (service_.stages[stage].name.empty()) continue;
      list_.add({path({"stages", service_.stages[stage].name}), "replicas_up", long_name,
                 Quantity::number, Better::more, Report::mean,
                 per_hour([stage](const ServiceOutcome& of) { return of.replica_hours[stage]; })});
    }
  }

  void add_miss(const char* group, const std::string& name, const std::string& how,
                RequestCount count, Prominence prominence = Prominence::normal) {
    list_.add({path({group}), name, "share of requests " + how, Quantity::fraction, Better::less,
               Report::mean, share_of(std::move(count)), prominence});
  }

  void add_symptoms() {
    add_miss("missed", "failed", "cut off, or sent to a replica whose fault was not yet detected",
             &ServiceOutcome::failed);
    add_miss("missed", "shed", "turned away above the capacity", &ServiceOutcome::shed);
    add_miss("missed", "backlog", "late behind a backlog, after the capacity was back",
             &ServiceOutcome::behind_backlog);
    add_miss("missed", "late", "otherwise answered late", [](const ServiceOutcome& of) {
      return of.missed - unanswered_requests(of) - of.behind_backlog - of.corrupt;
    });
    add_miss("missed", "corrupt", "answered in time, but by a node that corrupts",
             &ServiceOutcome::corrupt);
  }

  void add_causes() {
    const auto of_cause = [](std::size_t cause) {
      return [cause](const ServiceOutcome& of) { return of.missed_by_cause[cause]; };
    };
    add_miss("missed_by_cause", "demand", "missed even with all wanted replicas healthy",
             of_cause(missed_by_demand));
    add_miss("missed_by_cause", "scaling", "missed through the autoscaler's delay and cold starts",
             of_cause(missed_by_scaling));
    add_miss("missed_by_cause", "no_nodes", "missed as replicas queued or were pre-empted",
             of_cause(missed_by_no_nodes));
    add_miss("missed_by_cause", "faults", "missed through faults and maintenance",
             [](const ServiceOutcome& of) {
               return std::accumulate(of.missed_by_cause.begin() + missed_by_first_mode,
                                      of.missed_by_cause.end(), 0.0);
             });
    const std::vector<Mode>& modes = list_.model.cluster.modes;
    for (std::size_t mode = 0; mode < modes.size() && modes[mode].reported; ++mode) {
      add_miss("missed_by_mode", modes[mode].name, "missed through the mode",
               of_cause(missed_by_first_mode + mode), Prominence::detail);
    }
  }

  MeasureList& list_;
  std::size_t index_;
  const ServiceModel& service_;
};

void add_of_all_services(MeasureList& list, const char* name, const char* long_name,
                         double (*lost)(const ServiceOutcome&)) {
  list.add({{"cluster", "requests"},
            name,
            long_name,
            Quantity::fraction,
            Better::more,
            Report::distribution,
            [lost](const Outcome& o) {
              double part = 0;
              double all = 0;
              for (const ServiceOutcome& service : o.shared->services) {
                part += lost(service);
                all += service.requests;
              }
              return 1 - share_of_requests(part, all);
            }});
}

}  // namespace

void add_service_measures(MeasureList& list) {
  if (!list.model.shared || list.model.shared->services.empty()) return;
  for (std::size_t index = 0; index < list.model.shared->services.size(); ++index) {
    ServiceMeasures(list, index).add_all();
  }
  add_of_all_services(list, "service_reliability",
                      "share of all requests answered within their objectives", missed_requests);
  add_of_all_services(list, "served", "share of all requests that are answered",
                      unanswered_requests);
}

}  // namespace faultline
