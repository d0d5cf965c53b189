#pragma once

#include <filesystem>

namespace braze::tools {

/// Where the environment says that compiled kernels are kept. Empty for nowhere.
std::filesystem::path cache_folder();

}  // namespace braze::tools
