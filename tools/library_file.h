#pragma once

#include <string>

#include "braze/abi.h"

namespace braze::tools {

using LoadFunction = braze_status (*)(const braze_options*, braze_model**, braze_error**);

/// Loads what `braze compile` wrote, for good, and gives its `NAME_load`. Any other file is
/// refused before any of its code runs.
LoadFunction open_library(const std::string& path);

}  // namespace braze::tools
