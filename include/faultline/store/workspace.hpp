#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "faultline/store/file.hpp"
#include "faultline/store/output_guard.hpp"
#include "faultline/store/rows.hpp"
#include "faultline/store/saved_run.hpp"

namespace faultline {

struct Snapshot {
  SavedRun run;
  std::vector<RowPiece> rows;
  double wall_seconds = 0;
  FileStamp replaces;      // the output that the run was allowed to replace
  bool is_output = false;  // it was read from the output, and is not stored as a snapshot
};

/// The folder OUTPUT.resume, with the lock, the last snapshot, sample rows and drafts.
///
/// The lock is a courtesy. Where locks do not work, two runs still cannot corrupt anything: each
/// writes only files with names of its own, and puts them in place whole.
class Workspace {
 public:
  /// Throws InputError if `output` cannot be written, `guard` refuses it, or another run holds it.
  Workspace(std::filesystem::path output, OutputGuard& guard);

  /// Removes the folder, unless it holds a snapshot.
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  [[nodiscard]] const std::filesystem::path& output() const { return output_; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] bool has_snapshot() const;

  /// Throws InputError if the output exists. `other_way` is one more remedy to offer.
  void refuse_existing_output(const std::string& other_way = "") const;

  /// Throws InputError if it is of a newer format, and std::runtime_error if it is damaged.
  [[nodiscard]] Snapshot load() const;

  /// The rows that it names must be on disk already.
  void save(const Snapshot& snapshot);

  /// A study keeps a journal in place of a snapshot. It is empty if there is none.
  [[nodiscard]] std::string load_journal() const;
  void save_journal(std::string_view bytes);

  /// A name for a new file of "rows" or a "draft", which no other run uses.
  std::filesystem::path new_path(const std::string& kind);

  /// Removes what killed runs left behind, other than the snapshot and its rows.
  void tidy() noexcept;

  /// For when the result holds it all.
  void drop_snapshot() noexcept;

  /// Has `write` fill and finish a draft, and gives that the output's name.
  void publish(const std::function<void(const std::filesystem::path&)>& write, bool replace);

 private:
  void lock();
  void put(const std::string& name, std::string_view bytes);

  std::filesystem::path output_;
  std::filesystem::path target_;  // the same, with symbolic links followed
  std::filesystem::path folder_;
  std::vector<std::filesystem::path> own_;
  bool finished_ = false;
  std::optional<File> lock_;  // none where the file system has no locks
};

}  // namespace faultline
