#pragma once

#include "ir/loop_nest.h"
#include "ir/target.h"

namespace braze::passes::scheduling {

/// The skeleton of every kernel without a contraction: elementwise work, and reductions along rows,
/// down columns and over windows.
ir::LoopNest schedule_map(const ir::Kernel& source, const ir::Target& target);

}  // namespace braze::passes::scheduling
