#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "braze/tensor.h"

namespace braze::archive {

/// The state dict that `torch.save` wrote: alone, or under a usual key beside a training's state.
std::map<std::string, Tensor> read_checkpoint(const std::filesystem::path& path);

}  // namespace braze::archive
