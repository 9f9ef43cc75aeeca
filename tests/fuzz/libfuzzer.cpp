// FUZZ_TARGET=NAME faultline-fuzz [libFuzzer's options] [CORPUS_FOLDER | INPUT_FILE]
// Without a name it lists them. An empty corpus folder is given the target's seeds.

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "fuzz/harness.hpp"

namespace {

using faultline::fuzz::Target;

const Target& chosen_target() {
  static const Target chosen = [] {
    const char* name = std::getenv("FUZZ_TARGET");
    const std::vector<Target> targets = faultline::fuzz::all_targets();
    for (const Target& target : targets) {
      if (name != nullptr && target.name == name) return target;
    }
    for (const Target& target : targets) fmt::print("{}\n", target.name);
    std::exit(name == nullptr ? 0 : 2);
  }();
  return chosen;
}

const faultline::fuzz::Inputs& chosen_seeds() {
  static const faultline::fuzz::Inputs seeds = chosen_target().seeds();
  return seeds;
}

}  // namespace

// libFuzzer chose these names and parameters.
// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter)
extern "C" {

std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const faultline::fuzz::Inputs& seeds = chosen_seeds();
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  if (!is_directory(corpus) || !is_empty(corpus)) return 0;
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    std::ofstream(corpus / fmt::format("seed-{}", i), std::ios::binary) << seeds[i];
  }
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most, unsigned seed) {
  if (seed % 3 == 0) return LLVMFuzzerMutate(data, size, most);
  const std::string& other = chosen_seeds()[seed / 3 % chosen_seeds().size()];
  return faultline::fuzz::mutated({data, size}, other, seed).copy(data, most);
}

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  chosen_target().accepts({data, size});
  return 0;
}
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
