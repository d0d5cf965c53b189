#pragma once

#include "ir/loop_nest.h"
#include "ir/target.h"

namespace braze::passes::scheduling {

/// For a contraction that is marked `winograd`. The weights stay as they were packed and are
/// transformed in the cache, since fetching four times as many would take longer than that.
///
/// The transform spreads the rounding error of each input over its whole tile. So a tile that holds
/// an infinity, a NaN, or an input far larger than those near it is computed directly.
ir::LoopNest schedule_winograd(const ir::Kernel& kernel, const ir::Target& target);

}  // namespace braze::passes::scheduling
