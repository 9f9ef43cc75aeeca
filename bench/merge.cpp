// Prints the bytes of a result's tally, and the seconds for one level of the merge tree: packing
// the tally on one rank, then unpacking and merging it on another.

#include <cstdio>

#include "faultline/store/result_file.hpp"
#include "timing.hpp"

int main(int argc, char** argv) {
  using faultline::Tally;
  if (argc != 2) {
    std::fputs("usage: faultline-bench-merge RESULT.h5\n", stderr);
    return 2;
  }
  const Tally sent = faultline::read_saved_run(argv[1]).tally;
  Tally held = sent;
  const double seconds = seconds_each(20, [&] { held.merge(Tally::from_bytes(sent.to_bytes())); });
  std::printf("%zu %g\n", sent.to_bytes().size(), seconds);
}
