#include "store/stored_json.hpp"

#include <stdexcept>
#include <vector>

#include "faultline/core/limits.hpp"

namespace faultline {

std::string read_stored_json(const hdf5::Dataset& dataset) {
  constexpr std::size_t widest = 10 * limits::modes;
  std::string json = dataset.read_text();
  std::vector<std::size_t> widths{0};  // the names and objects in each open object or list
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char symbol = json[at];
    if (symbol == '\\') ++at;
    if (symbol == '"') in_string = !in_string;
    if (in_string) continue;
    if (symbol == ':' || symbol == '{') ++widths.back();
    if (widths.back() > widest || widths.size() > limits::nesting) {
      throw std::runtime_error("its summary is nested too deeply, or is too wide");
    }
    if (symbol == '{' || symbol == '[') widths.push_back(0);
    if ((symbol == '}' || symbol == ']') && widths.size() > 1) widths.pop_back();
  }
  return json;
}

}  // namespace faultline
