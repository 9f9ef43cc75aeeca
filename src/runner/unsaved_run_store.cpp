#include "runner/unsaved_run_store.hpp"

#include <utility>

namespace faultline {

UnsavedRunStore::UnsavedRunStore(std::shared_ptr<const Simulation> simulation, Range wanted)
    : simulation_(std::move(simulation)), run_(simulation_->new_run(wanted.first)) {
  const std::vector<std::string> columns = simulation_->sample_names();
  if (columns.empty()) return;
  // The draft takes the name away again, and the two descriptors keep the file.
  const Draft draft(std::filesystem::temp_directory_path() / (unique_token() + ".rows"));
  rows_.emplace(File::create(draft.path()), wanted.first, columns.size());
  read_rows_ = open_piece({.range = wanted, .file = draft.path()}, columns);
}

void UnsavedRunStore::publish(const Summary& summary, Execution& execution, SampleCopy& /*copy*/) {
  execution.wall_seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  summary_ = summary;
  execution_ = execution;
  rows_.reset();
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
