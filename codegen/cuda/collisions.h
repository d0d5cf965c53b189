#pragma once

#include "ir/kernel.h"

namespace braze::codegen::cuda {

/// Those of `axes` along which `store` provably never meets the same element, unless a check fails.
ir::Axes independent_axes(const ir::Store& store, const ir::Axes& axes);

}  // namespace braze::codegen::cuda
