#pragma once

#include <string_view>

namespace faultline {

std::string_view version();

}  // namespace faultline
