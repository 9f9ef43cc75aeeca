#include "cli/program/streams.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "cli/program/signals.hpp"
#include "faultline/core/text.hpp"

namespace faultline::cli {
namespace {

/// Open MPI 5 forwards output in pieces, and moves an unfinished line of stdout to stderr if that
/// is written meanwhile. A pause on each side of a result keeps the two streams apart.
void let_open_mpi_catch_up() {
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr) return;
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

}  // namespace

void print_result(std::string_view text) {
  let_open_mpi_catch_up();
  // A shared file system may report a lost write only at a close, so we close a duplicate.
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0 ||
      ::close(::dup(STDOUT_FILENO)) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
  let_open_mpi_catch_up();
}

void print_message(std::string_view kind, std::string_view text) {
  std::string lines;
  for (std::size_t first = 0, end = 0; first < text.size(); first = end + 1) {
    end = std::min(text.find('\n', first), text.size());
    lines += fmt::format("{}: {}\n", kind, printable(text.substr(first, end - first)));
  }
  std::fputs(lines.c_str(), stderr);
}

void StandardStreams::reply(const Reply& reply) {
  display_.clear();
  print_result(as_json_ && reply.json ? reply.json() : reply.text());
}

void StandardStreams::message(std::string_view kind, std::string_view text) {
  display_.clear();
  print_message(kind, text);
}

void StandardStreams::progress(std::uint64_t done, std::uint64_t total,
                               const Execution& execution) {
  display_.update(done, total, execution);
}

bool StandardStreams::stop_was_asked() const { return stop_was_signalled(); }

}  // namespace faultline::cli
