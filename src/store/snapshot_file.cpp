#include "faultline/store/snapshot_file.hpp"

#include <boost/crc.hpp>

#include "faultline/store/result_file.hpp"

namespace faultline {
namespace {

constexpr std::string_view snapshot_signature = "faultline snapshot";

std::uint32_t checksum(std::string_view bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

bool rows_are_whole(const Snapshot& snapshot) {
  std::uint64_t next = snapshot.run.first;
  for (const RowPiece& piece : snapshot.rows) {
    if (piece.range.first != next || piece.range.end < next) return false;
    next = piece.range.end;
  }
  return snapshot.rows.empty() || next == snapshot.run.done().end;
}

}  // namespace

std::string snapshot_bytes(const Snapshot& snapshot) {
  ByteWriter body;
  body.put_text(snapshot.run.to_bytes());
  body.put(snapshot.wall_seconds);
  body.put(snapshot.replaces);
  body.put<std::uint64_t>(snapshot.rows.size());
  for (const RowPiece& piece : snapshot.rows) {
    body.put(piece.range);
    body.put_text(piece.in_result ? "" : piece.file.filename().string());
  }
  const std::string bytes = body.take();
  ByteWriter out;
  out.put_text(snapshot_signature);
  out.put<std::int32_t>(format_version);
  out.put(checksum(bytes));
  out.put_text(bytes);
  return out.take();
}

Snapshot read_snapshot(const Workspace& workspace) {
  const std::string whole = workspace.load_snapshot(Workspace::Kind::run);
  ByteReader in(whole);
  if (in.get_text() != snapshot_signature) throw std::runtime_error("it is not a snapshot");
  check_format_version(workspace.folder(), in.get<std::int32_t>());
  const auto expected = in.get<std::uint32_t>();
  const std::string_view bytes = in.get_text();
  if (checksum(bytes) != expected) throw std::runtime_error("its checksum is wrong");

  ByteReader body(bytes);
  Snapshot snapshot{.run = SavedRun::from_bytes(body.get_text()),
                    .wall_seconds = body.get<double>(),
                    .replaces = body.get<FileStamp>()};
  for (auto left = body.get<std::uint64_t>(); left > 0; --left) {
    const auto range = body.get<Range>();
    const std::filesystem::path name = std::filesystem::path(body.get_text()).filename();
    snapshot.rows.push_back({.range = range,
                             .file = name.empty() ? workspace.output() : workspace.folder() / name,
                             .in_result = name.empty()});
  }
  if (!rows_are_whole(snapshot)) throw std::runtime_error("its samples do not match its tally");
  return snapshot;
}

}  // namespace faultline
