#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "faultline/store/file.hpp"
#include "faultline/store/output_guard.hpp"

namespace faultline {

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

  /// Throws InputError if the output exists. `other_way` is one more remedy to offer.
  void refuse_existing_output(const std::string& other_way = "") const;

  /// Whose snapshot it is. That of a study is its journal.
  enum class Kind { run, study };

  [[nodiscard]] bool has_snapshot(Kind kind) const;
  [[nodiscard]] std::string load_snapshot(Kind kind) const;
  void save_snapshot(Kind kind, std::string_view bytes);

  /// A name for a new file of "rows" or a "draft", which no other run uses.
  std::filesystem::path new_path(const std::string& kind);

  /// Removes what killed runs left behind, other than the snapshot and its rows.
  void tidy() noexcept;

  /// Removes the snapshot of either kind.
  void drop_snapshot() noexcept;

  /// Has `write` fill and finish a draft, and gives that the output's name.
  void publish(const std::function<void(const std::filesystem::path&)>& write, bool replace);

 private:
  void lock();
  [[nodiscard]] std::filesystem::path snapshot_path(Kind kind) const;

  std::filesystem::path output_;
  std::filesystem::path target_;  // the same, with symbolic links followed
  std::filesystem::path folder_;
  std::vector<std::filesystem::path> own_;
  bool finished_ = false;
  std::optional<File> lock_;  // none where the file system has no locks
};

}  // namespace faultline
