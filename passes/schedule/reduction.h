#pragma once

#include "passes/schedule/nest_builder.h"

namespace braze::passes::scheduling {

/// One more step of a reduction that finds no position.
Expr combine(ir::ReduceOp op, const Expr& total, const Expr& term);

/// Computes `reductions`, which are ready and have the same axes, in one nest of loops, and returns
/// what stands for them. It may instead restate some of them, so that the caller has to try again:
/// a short one as plain arithmetic, and a long sum as a sum of blocks.
Replacements lower_reductions(NestBuilder& builder, const Exprs& reductions);

}  // namespace braze::passes::scheduling
