#include "faultline/core/log_bins.hpp"

namespace faultline {

void LogBins::add_page(std::size_t octave) {
  // A tally holds thousands of these, so the vector must not double its memory as it grows.
  weights_.reserve(weights_.size() + per_octave);
  weights_.resize(weights_.size() + per_octave);
  page_of_[octave] = static_cast<std::uint8_t>(weights_.size() / per_octave);
}

}  // namespace faultline
