#pragma once

#include "ir/kernel.h"
#include "ir/loop_nest.h"
#include "ir/target.h"

namespace braze::passes {

/// Chooses the loops, vectors, tiles and division among parts that compute `kernel` on a CPU.
ir::LoopNest schedule(const ir::Kernel& kernel, const ir::Target& target);

}  // namespace braze::passes
