#include "faultline/store/workspace.hpp"

#include <fmt/format.h>

#include <set>
#include <system_error>
#include <thread>

#include "faultline/core/input_error.hpp"
#include "faultline/core/text.hpp"
#include "faultline/store/snapshot_file.hpp"

namespace faultline {
namespace {

namespace fs = std::filesystem;

InputError bad_output(const fs::path& output, const std::string& what, const std::string& remedy) {
  return InputError({{output.string()}, "", what, remedy});
}

}  // namespace

Workspace::Workspace(fs::path output, OutputGuard& guard)
    : output_(std::move(output)),
      target_(target_of(output_)),
      folder_(target_.string() + ".resume") {
  guard.claim(output_);
  try {
    if (!output_.has_filename() || (fs::exists(output_) && !fs::is_regular_file(output_))) {
      throw bad_output(output_, "the output is not a regular file",
                       "name one with -o, as in -o result.h5");
    }
    if (lowercase(output_.extension().string()) == ".toml") {
      throw bad_output(output_, "the output is named like a scenario",
                       "name it as in -o result.h5");
    }
    guard.claim_folder(folder_, output_);
    lock();
  } catch (const std::system_error& error) {
    throw bad_output(output_, "the output cannot be written: " + error.code().message(),
                     "create its folder, or choose another with -o");
  }
}

Workspace::~Workspace() {
  tidy();
  std::error_code ignored;
  // The lock is removed while it is held, so that nobody takes it meanwhile. NFS and FUSE keep it
  // under a hidden name until it is closed, and only then is the folder empty.
  fs::remove(folder_ / "lock", ignored);
  lock_.reset();
  fs::remove(folder_, ignored);
}

/// A killed run may take a moment to let go, and one that ends removes the lock and the folder.
void Workspace::lock() {
  for (int tries = 0; tries < 30; ++tries) {
    fs::create_directory(folder_);
    try {
      File file = File::open_or_create(folder_ / "lock");
      const File::Lock answer = file.try_lock();
      if (answer == File::Lock::held) lock_ = std::move(file);
      if (answer != File::Lock::busy) return;
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::no_such_file_or_directory) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  throw bad_output(output_, "another run is writing this output",
                   "wait for it, or choose another with -o");
}

void Workspace::refuse_existing_output(const std::string& other_way) const {
  if (!fs::exists(output_)) return;
  throw bad_output(output_, "the output exists",
                   fmt::format("choose another with -o, {}or replace it with --force",
                               other_way.empty() ? "" : other_way + ", "));
}

fs::path Workspace::snapshot_path(Kind kind) const {
  return folder_ / (kind == Kind::run ? "snapshot" : "journal");
}

bool Workspace::has_snapshot(Kind kind) const {
  std::error_code ignored;
  return fs::exists(snapshot_path(kind), ignored);
}

std::string Workspace::load_snapshot(Kind kind) const {
  const File file = File::open(snapshot_path(kind));
  std::string bytes(file.stamp().size, '\0');
  file.read_at(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void Workspace::save_snapshot(Kind kind, std::string_view bytes) {
  Draft draft(new_path("draft"));
  write_new_file(draft.path(), bytes);
  draft.publish(snapshot_path(kind), true);
}

fs::path Workspace::new_path(const std::string& kind) {
  fs::create_directory(folder_);  // without locks, another run may have removed it
  return own_.emplace_back(folder_ / fmt::format("{}.{}", unique_token(), kind));
}

void Workspace::tidy() noexcept {
  try {
    std::set<fs::path> unwanted(own_.begin(), own_.end());
    // Without a lock, a file may be that of a live run.
    if (lock_ || finished_) {
      for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
        const fs::path extension = entry.path().extension();
        if (extension == ".rows" || extension == ".draft") unwanted.insert(entry.path());
      }
    }
    if (has_snapshot(Kind::run)) {
      for (const RowPiece& piece : read_snapshot(*this).rows) unwanted.erase(piece.file);
    }
    for (const fs::path& file : unwanted) fs::remove(file);
  } catch (const std::exception&) {
    return;  // what cannot be judged stays, and costs only space
  }
}

void Workspace::drop_snapshot() noexcept {
  std::error_code ignored;
  for (const Kind kind : {Kind::run, Kind::study}) fs::remove(snapshot_path(kind), ignored);
}

void Workspace::publish(const std::function<void(const fs::path&)>& write, bool replace) {
  Draft draft(new_path("draft"));
  try {
    write(draft.path());
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", output_.string(), error.what()));
  }
  finished_ = draft.publish(target_, replace);
  if (finished_) return;
  const fs::path other = fmt::format("{}.{}.h5", target_.string(), unique_token());
  draft.publish(other, false);
  throw std::runtime_error(
      fmt::format("another {} appeared during the run, so this result is in {}", output_.string(),
                  other.string()));
}

}  // namespace faultline
