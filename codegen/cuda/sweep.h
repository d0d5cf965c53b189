#pragma once

#include <string>

#include "codegen/cuda/schedule.h"

namespace braze::codegen::cuda {

/// Writes what a team does for its rows: the reductions in `stores`, and the stores at every point
/// within. The indices of the rows have been replaced by ones that `printer` has bound.
///
/// All the threads of a block must come here, for the sake of shuffles and barriers. A team for
/// which the bool `is_active` is false stores nothing; it may be left empty.
void sweep_rows(Printer& printer, const Schedule& schedule, const Stores& stores,
                const std::string& is_active);

}  // namespace braze::codegen::cuda
