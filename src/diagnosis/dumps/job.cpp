#include "diagnosis/dumps/job.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>

namespace faultline::diagnosis {
namespace {

/// Files are taken in order, so the error is that of the first bad one however many threads run.
std::vector<Recording> record_all(std::span<const std::filesystem::path> files, TextFile& first,
                                  unsigned threads) {
  std::vector<Recording> recordings(files.size());
  std::vector<std::exception_ptr> errors(files.size());
  RankLists lists;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    PlainData data;
    for (std::size_t i = next++; i < files.size(); i = next++) {
      try {
        std::optional<TextFile> opened;
        TextFile& file = i == 0 ? first : opened.emplace(files[i]);
        refuse_empty_or_binary(file);
        if (!looks_like_dump(file.ahead())) throw mixed_with_dumps(file);
        recordings[i] = record_dump(file, data, lists);
      } catch (...) {
        errors[i] = std::current_exception();
        next = files.size();
      }
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<std::size_t>(threads, files.size())) {
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  return recordings;
}

}  // namespace

std::vector<DumpedJob::Window> DumpedJob::windows() const {
  std::vector<std::size_t> longest(groups.size());
  std::vector<std::int64_t> earliest(groups.size(), std::numeric_limits<std::uint32_t>::max());
  for (const Recording& recording : recordings) {
    std::vector<std::size_t> counts(recording.groups.size());
    for (const Recording::Entry& entry : recording.entries) {
      if (entry.p2p) continue;
      ++counts[entry.group];
      std::int64_t& least = earliest[recording.groups[entry.group].joined];
      least = std::min<std::int64_t>(least, entry.sequence);
    }
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] == 0) continue;
      std::size_t& most = longest[recording.groups[i].joined];
      most = std::max(most, counts[i]);
    }
  }
  std::vector<Window> all;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const std::int64_t span = std::max<std::int64_t>(groups[i].latest + 1 - earliest[i], 0);
    const std::size_t size = std::min(2 * longest[i], static_cast<std::size_t>(span));
    all.push_back({groups[i].latest + 1 - static_cast<std::int64_t>(size), size});
  }
  return all;
}

Telemetry read_dumps(std::span<const std::filesystem::path> files, TextFile& first,
                     const Hosts& hosts, unsigned threads) {
  std::vector<Recording> recordings = record_all(files, first, threads);
  number_ranks(recordings);
  DumpedJob job = join_dumps(std::move(recordings), hosts);
  match_transfers(job);
  reconcile_groups(job);
  list_waits(job);
  find_mismatches(job);
  time_collectives(job);
  job.telemetry.dumps = std::make_shared<const DumpEvidence>(std::move(job.evidence));
  return std::move(job.telemetry);
}

}  // namespace faultline::diagnosis
