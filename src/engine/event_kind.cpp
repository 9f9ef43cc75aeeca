#include "faultline/engine/event_kind.hpp"

#include <array>

namespace faultline {

EventText text_of(EventKind kind) {
  static constexpr std::array<EventText, event_kind_count> texts{{
#define EVENT_KIND(name, sentence) {#name, sentence},
#include "faultline/engine/event_kinds.inc"
#undef EVENT_KIND
  }};
  return texts.at(static_cast<std::size_t>(kind));
}

}  // namespace faultline
