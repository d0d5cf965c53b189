#pragma once

#include "ir/source_graph.h"

namespace braze::frontend {

/// Fills in `live_after` and `live_inside`, for this function but not for those nested in it.
/// A Delete counts as a read, since it fails if the variable is unbound.
void compute_liveness(ir::source::Function& function);

}  // namespace braze::frontend
