#pragma once

#include <fstream>
#include <sstream>
#include <stdexcept>

#include "fuzz/target.hpp"
#include "support/scratch.hpp"

namespace faultline::fuzz {

/// Divides an input into several files.
inline constexpr char next_file = '\f';

inline void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

/// False if `read` throws a `Refusal`.
template <class Refusal, class Read>
bool passes(Read read) {
  try {
    read();
    return true;
  } catch (const Refusal& refusal) {
    require(*refusal.what() != '\0', "a refusal gives no reason");
    return false;
  }
}

inline Inputs parts_of(const std::string& input, char separator) {
  Inputs parts;
  std::istringstream stream(input);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

inline std::string contents_of(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace faultline::fuzz
