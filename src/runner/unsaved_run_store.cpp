#include "runner/unsaved_run_store.hpp"

#include <algorithm>
#include <utility>

namespace faultline {

UnsavedRunStore::UnsavedRunStore(std::shared_ptr<const Simulation> simulation, Range wanted)
    : simulation_(std::move(simulation)), run_(simulation_->new_run(wanted.first)) {
  const std::vector<std::string> columns = simulation_->sample_names();
  if (columns.empty()) return;
  // The draft takes the name away again, and the two descriptors keep the file.
  const Draft draft(std::filesystem::temp_directory_path() / (unique_token() + ".rows"));
  rows_.emplace(File::create(draft.path()), wanted.first, columns.size());
  read_rows_ = [file = std::make_shared<File>(File::open(draft.path())), first = wanted.first,
                row_bytes = columns.size() * sizeof(double)](Range range, std::span<double> rows) {
    file->read_at((range.first - first) * row_bytes, std::as_writable_bytes(rows));
  };
}

void UnsavedRunStore::publish(const Summary& summary, Execution& execution, SampleCopy& /*copy*/) {
  execution.wall_seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  summary_ = summary;
  execution_ = execution;
  if (!std::exchange(rows_, std::nullopt)) return;
  // A script may keep thousands of small runs, which is more than it may have open files.
  constexpr std::uint64_t most_values = 1 << 20;
  const Range done = run_.done();
  const std::size_t columns = simulation_->sample_names().size();
  if (done.size() * columns > most_values) return;
  std::vector<double> values(done.size() * columns);
  read_rows_(done, values);
  read_rows_ = [values = std::move(values), first = done.first, columns](Range range,
                                                                         std::span<double> rows) {
    std::copy_n(values.data() + (range.first - first) * columns, rows.size(), rows.data());
  };
}

void UnsavedRunStore::write(const std::filesystem::path& file) const {
  const SampleLayout layout = write_result(file, {.run = run_,
                                                  .model = simulation_->model,
                                                  .measures = simulation_->measures,
                                                  .summary = summary_,
                                                  .execution = execution_,
                                                  .has_samples = bool(read_rows_)});
  layout.fill(file, File::Writers::one, layout.trajectories, read_rows_);
}

}  // namespace faultline
