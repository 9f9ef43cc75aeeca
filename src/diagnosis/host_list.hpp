#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace faultline::diagnosis {

// Slurm's host lists, as in gpu[03-04,17],login1.

/// True if the name means one host, both to Slurm and to a shell.
bool is_host_name(std::string_view name);

/// True for what host_list could have written.
bool is_host_list(std::string_view text);

std::string host_list(const std::vector<std::string>& names);

/// The names that one item of a list stands for. Brackets that hold no ranges are text. Throws
/// BadValue for a range that runs backwards, or for over `most` names.
std::vector<std::string> expanded_hosts(std::string_view item, std::size_t most);

}  // namespace faultline::diagnosis
