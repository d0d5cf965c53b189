#pragma once

#include <optional>

#include "ir/loop_nest.h"
#include "ir/target.h"

namespace braze::passes::scheduling {

/// For a depthwise convolution or a pooling whose channels are innermost: neighbouring pixels are
/// reduced together, so that they share their loads. Nothing, for any other kernel.
std::optional<ir::LoopNest> schedule_window(const ir::Kernel& kernel, const ir::Target& target);

}  // namespace braze::passes::scheduling
