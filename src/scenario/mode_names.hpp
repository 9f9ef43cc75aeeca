#pragma once

#include <string>

#include "scenario/node.hpp"

namespace faultline {

/// Whether the names differ at most in letter case, spaces, hyphens and underscores.
bool is_same_mode(const std::string& name, const std::string& other);

/// Returns the mode's name as the document spells it, or `name` if the document has no such mode.
std::string spelling_of_mode(const std::string& name, const Node& document);

/// Gives the modes of a later layer the spellings that they have in the document.
void respell_modes(Node& layer, const Node& document);

/// Respells the modes in today.failures likewise. Two spellings of one mode are left to be refused.
void respell_counts(Node& document);

/// Throws InputError if one layer has a mode under two spellings.
void check_mode_names(const Node& layer);

}  // namespace faultline
