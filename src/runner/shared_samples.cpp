#include "runner/shared_samples.hpp"

#include <algorithm>
#include <system_error>

#include "faultline/runner/shards.hpp"

namespace faultline {
namespace {

/// Ranks may have different working folders.
void put_path(ByteWriter& out, const std::filesystem::path& path) {
  out.put_text(std::filesystem::absolute(path).string());
}

/// A small result is left to few ranks, as a share must be worth opening the files for.
int copying_ranks(const World& world, Range rows) {
  constexpr std::uint64_t least_share = 1 << 16;
  return static_cast<int>(std::clamp<std::uint64_t>(rows.size() / least_share, 1,
                                                    static_cast<std::uint64_t>(world.size())));
}

Range share_of(int rank, const World& world, Range rows) {
  const int count = copying_ranks(world, rows);
  if (rank >= count) return {};
  return Shard{static_cast<std::uint64_t>(rank), static_cast<std::uint64_t>(count)}.of(rows);
}

/// The ranks other than the root on which `failed` is true. All ranks call it together.
std::vector<int> ranks_that_failed(World& world, bool failed) {
  std::vector<int> ranks;
  while (const int rank = world.greatest(failed ? world.rank() : 0)) {
    ranks.push_back(rank);
    if (rank == world.rank()) failed = false;
  }
  return ranks;
}

void copy_own_share(const World& world, ByteReader order, const std::vector<std::string>& columns) {
  const std::filesystem::path draft = order.get_text();
  const SampleLayout layout = SampleLayout::read(order);
  const auto earlier_result = order.get<FileStamp>();
  std::vector<RowPiece> pieces(order.get<std::uint64_t>());
  for (RowPiece& piece : pieces) {
    piece = {.range = order.get<Range>(), .file = order.get_text(), .in_result = order.get<bool>()};
  }
  const Range share = share_of(world.rank(), world, layout.trajectories);
  layout.fill(draft, File::Writers::many, share, join_pieces(pieces, columns));
  // Only the root holds the earlier result open, so another file may have taken its name.
  for (const RowPiece& piece : pieces) {
    if (piece.in_result && !share.empty() && share.first < piece.range.end &&
        FileStamp::of(piece.file) != earlier_result) {
      throw std::runtime_error("the earlier result has changed");
    }
  }
}

}  // namespace

std::optional<RowWriter> join_row_file(World& world, const RowWriter* of_root,
                                       std::size_t columns) {
  ByteWriter out;
  if (of_root != nullptr) {
    put_path(out, of_root->path());
    out.put(of_root->first());
  }
  const std::string bytes = world.broadcast(out.take());
  if (world.is_root() || bytes.empty()) return std::nullopt;
  ByteReader in(bytes);
  try {
    File file = File::open_to_write(in.get_text(), File::Writers::many);
    return RowWriter(std::move(file), in.get<std::uint64_t>(), columns);
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

SampleCopy::~SampleCopy() {
  if (others_wait_) world_.broadcast({});
}

void SampleCopy::fill(const std::filesystem::path& draft, const SampleLayout& layout,
                      const std::vector<RowPiece>& pieces, FileStamp earlier_result) {
  const RowReader rows = join_pieces(pieces, columns_);
  if (copying_ranks(world_, layout.trajectories) == 1) {
    return layout.fill(draft, File::Writers::one, layout.trajectories, rows);
  }
  ByteWriter order;
  put_path(order, draft);
  layout.write(order);
  order.put(earlier_result);
  order.put<std::uint64_t>(pieces.size());
  for (const RowPiece& piece : pieces) {
    order.put(piece.range);
    put_path(order, piece.file);
    order.put(piece.in_result);
  }
  others_wait_ = false;
  world_.broadcast(order.take());

  const auto copy_share = [&](int rank) {
    layout.fill(draft, File::Writers::many, share_of(rank, world_, layout.trajectories), rows);
  };
  try {
    copy_share(0);
  } catch (const std::exception&) {
    ranks_that_failed(world_, false);  // the others wait for this
    throw;
  }
  for (const int rank : ranks_that_failed(world_, false)) copy_share(rank);
}

void help_copy_samples(World& world, const std::vector<std::string>& columns) {
  const std::string order = world.broadcast({});
  if (order.empty()) return;
  bool failed = false;
  try {
    copy_own_share(world, ByteReader(order), columns);
  } catch (const std::runtime_error&) {
    failed = true;  // the root copies this share again, and reports the error if it has it too
  }
  ranks_that_failed(world, failed);
}

}  // namespace faultline
