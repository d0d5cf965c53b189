#pragma once

#include "ir/loop_nest.h"
#include "ir/target.h"

namespace braze::passes::scheduling {

/// The skeleton of matrix products and convolutions. Each task sums one tile in registers over the
/// whole depth, and then runs the kernel's stores over it.
ir::LoopNest schedule_contraction(const ir::Kernel& source, const ir::Target& target);

}  // namespace braze::passes::scheduling
