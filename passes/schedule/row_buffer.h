#pragma once

#include "passes/schedule/nest_builder.h"

namespace braze::passes::scheduling {

/// Looks in `reductions`, which are about to be lowered, for a costly part that a later pass over
/// the same row would compute again, such as a softmax's exponential. If there is one, computes
/// the row into scratch memory, has `stores` read it from there, and returns true.
bool buffer_shared_row(NestBuilder& builder, Stores& stores, const Exprs& reductions);

}  // namespace braze::passes::scheduling
