#include "planning/pass.hpp"

#include <algorithm>

namespace faultline::planning {

void OpenPoint::add_sums(std::uint64_t batch, std::string_view sums) {
  const std::vector<Batch> more = ByteReader(sums).get_all<Batch>();
  batches.resize(std::max(batches.size(), more.size()));
  for (std::size_t i = 0; i < more.size(); ++i) {
    if (batch >= batches[i].size()) batches[i].resize(batch + 1);
    batches[i][batch].sum += more[i].sum;
    batches[i][batch].count += more[i].count;
  }
}

void Pass::close(std::uint64_t point, FinishedPoint result) {
  std::vector<std::vector<Batch>>& batches = open[point].batches;
  std::vector<Figure>& figures = result.reading.figures;
  for (std::size_t i = 0; i < std::min(figures.size(), batches.size()); ++i) {
    figures[i].batches = std::move(batches[i]);
  }
  finished.insert_or_assign(point, std::move(result));
  open.erase(point);
}

void Pass::append(const Tasks& layout, Pass next) {
  std::vector<std::string> pooled;
  for (std::string* each : {&pool, &next.pool}) {
    if (!each->empty()) pooled.push_back(std::move(*each));
  }
  finished.merge(next.finished);
  tasks.end = next.tasks.end;
  for (auto& [point, more] : next.open) {
    const auto [place, is_new] = open.try_emplace(point, more);
    if (is_new) continue;
    OpenPoint& own = place->second;
    own.tally = merged_tallies({own.tally, more.tally});
    for (std::size_t i = 0; i < more.sums_to_add.size() && layout.design().batches > 0; ++i) {
      own.add_sums(layout.batch_of(next.tasks.first + i), more.sums_to_add[i]);
    }
    if (!layout.complete(tasks, point)) continue;
    FinishedPoint result = finish_point(layout, point, own.tally);
    if (layout.design().of_draws && result.reading.valid()) pooled.push_back(own.tally);
    close(point, std::move(result));
  }
  pool = pooled.empty() ? "" : merged_tallies(std::move(pooled));
}

void Pass::write(ByteWriter& out) const {
  out.put(trajectories);
  out.put(tasks);
  out.put<std::uint64_t>(finished.size());
  for (const auto& [point, result] : finished) {
    out.put(point);
    result.write(out);
  }
  out.put<std::uint64_t>(open.size());
  for (const auto& [point, part] : open) {
    out.put(point);
    out.put_text(part.tally);
    out.put<std::uint64_t>(part.batches.size());
    for (const std::vector<Batch>& batches : part.batches) out.put_all<Batch>(batches);
    put_texts(out, part.sums_to_add);
  }
  out.put_text(pool);
}

Pass Pass::read(ByteReader& in) {
  Pass pass{.trajectories = in.get<Range>(), .tasks = in.get<Range>()};
  for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
    const auto point = in.get<std::uint64_t>();
    pass.finished.emplace(point, FinishedPoint::read(in));
  }
  for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
    OpenPoint& part = pass.open[in.get<std::uint64_t>()];
    part.tally = in.get_text();
    for (auto measures = in.get<std::uint64_t>(); measures > 0; --measures) {
      part.batches.push_back(in.get_all<Batch>());
    }
    part.sums_to_add = get_texts(in);
  }
  pass.pool = in.get_text();
  return pass;
}

}  // namespace faultline::planning
