#pragma once

#include <span>
#include <string>

#include "diagnosis/dumps/dump.hpp"

namespace faultline::diagnosis {

/// One call of the program: an entry, or the parts of a batch and then the entry that ends it.
using Call = std::span<const Dump::Entry>;

/// Divides the entries into calls, and gives each entry the progress that its call truly has.
std::vector<Call> resolve_calls(Dump& dump);

/// True if no member can finish the call before all have begun it. A broadcast's root can.
bool synchronises(const Dump::Entry& entry);

/// A hash that is equal for calls that fit together, and never 0.
std::uint32_t signature_of(Call call, PlainData& data);

/// Describes a call, as in: all_reduce of [4, 8] Float at train.py:40 in step
std::string call_text(const Dump::Entry& entry, PlainData& data);

}  // namespace faultline::diagnosis
