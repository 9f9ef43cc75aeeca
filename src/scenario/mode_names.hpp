#pragma once

#include <string>

#include "scenario/node.hpp"

namespace faultline {

/// The names differ at most in letter case, spaces, hyphens and underscores.
bool is_same_mode(const std::string& name, const std::string& other);

/// As the document spells the mode, if it has it.
std::string spelling_of_mode(const std::string& name, const Node& document);

/// Gives the modes of a later layer the spellings that they have in the document.
void respell_modes(Node& layer, const Node& document);

/// The same for the modes that today.failures counts. Two spellings of one stay, and are refused.
void respell_counts(Node& document);

/// Throws InputError if one layer has a mode under two spellings.
void check_mode_names(const Node& layer);

}  // namespace faultline
