#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace faultline {

/// What the mechanisms do, beside faults, repairs and phases. Each is counted, and shows in traces.
enum class EventKind : std::uint8_t {
#define EVENT_KIND(name, sentence) name,
#include "faultline/engine/event_kinds.inc"
#undef EVENT_KIND
  end_of_list
};
inline constexpr auto event_kind_count = static_cast<std::size_t>(EventKind::end_of_list);

/// The kind that stands `steps` places after `first` in event_kinds.inc.
constexpr EventKind after(EventKind first, std::size_t steps) {
  return static_cast<EventKind>(static_cast<std::size_t>(first) + steps);
}

struct LoggedEvent {
  double time;
  EventKind what;
  std::optional<std::uint32_t> subject;  // most often a node
};

/// Time that running slowly added to kept work, evenly between two instants.
struct Slowdown {
  double start;
  double end;
  double hours;
  std::optional<std::uint32_t> mode;  // none if no fault is to blame
};

struct EventText {
  std::string_view name;
  std::string_view sentence;  // with {} for its subject
};

EventText text_of(EventKind kind);

}  // namespace faultline
