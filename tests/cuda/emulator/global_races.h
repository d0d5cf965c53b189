#pragma once

#include "tests/cuda/emulator/block.h"

namespace emulator {

/// Stops the kernel if another thread of the launch reads what this one writes, or writes what it
/// reads, with nothing to order the two. It remembers only recent addresses, so it may miss a race.
void check_order(const Range& access, Use use);

}  // namespace emulator
