#pragma once

#include <cstdint>
#include <functional>

namespace faultline {

enum class Traffic { tensor, context, expert, pipeline, data };

/// The part of a collective that leaves NVLink. Ranks fill the nodes in the order tensor, context,
/// data, pipeline, and all groups of a kind talk at once. The layers with experts divide the same
/// ranks of a stage in the order expert tensor, expert, data.
struct Crossing {
  Traffic traffic = Traffic::data;
  std::int64_t members = 0;      // NVLink domains in one group
  std::int64_t nodes_apart = 0;  // from one of them to the next
};

/// The share of its NIC's bandwidth that the network leaves a GPU, above 0 and at most 1. This is
/// all that the step model knows of the network between nodes.
using FabricShare = std::function<double(const Crossing&)>;

inline double non_blocking(const Crossing& /*crossing*/) { return 1; }

}  // namespace faultline
