#pragma once

#include "ir/loop_nest.h"
#include "ir/target.h"

namespace braze::passes::scheduling {

/// For a kernel with `attention`. No score leaves the cache.
ir::LoopNest schedule_attention(const ir::Kernel& kernel, const ir::Target& target);

}  // namespace braze::passes::scheduling
