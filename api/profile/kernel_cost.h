#pragma once

#include <cstdint>
#include <span>

#include "ir/kernel.h"

namespace braze::api {

/// See `Profile::Row`.
struct KernelCost {
  double flops = 0;
  double bytes = 0;
};

/// Of one launch, whose size parameters have these values, in order. It follows the formula and
/// not the schedule: a part counts once for each value of the indices that it mentions.
KernelCost cost_of_launch(const ir::Kernel& kernel, std::span<const std::int64_t> sizes);

}  // namespace braze::api
