#pragma once

#include <chrono>

/// The seconds that one call of `step` takes, over `repeats` of them.
template <class Step>
double seconds_each(long repeats, Step step) {
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < repeats; ++i) step();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(repeats);
}
