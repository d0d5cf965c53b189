#pragma once

#include "passes/schedule/nest_builder.h"

namespace braze::passes::scheduling {

/// Looks in `reductions`, which are about to be lowered, for costly parts that a later pass over
/// the same row would compute again, such as a softmax's exponential. If there are any, computes
/// them into scratch memory, has `stores` read them from there, and returns true.
bool buffer_shared_rows(NestBuilder& builder, Stores& stores, const Exprs& reductions);

}  // namespace braze::passes::scheduling
