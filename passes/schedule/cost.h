#pragma once

#include <optional>

#include "passes/schedule/nest_builder.h"

namespace braze::passes::scheduling {

/// Roughly how many instructions `part` takes by itself.
int own_cost(const Expr& part);
/// That of the distinct parts of `roots` that mention `index`.
int cost_along(const Exprs& roots, const Sym& index, ir::FreeIndices& free);
/// How many copies of a loop body with this cost are worth their code.
int copy_limit(int cost);

/// Which of a kernel's axes is best laid across the lanes. None, if the lanes serve its reductions
/// better, or nothing at all.
std::optional<std::size_t> vector_axis_of_map(const Stores& stores, const Axes& axes,
                                              NestBuilder& builder);
/// Likewise among the axes that `reductions` share.
std::optional<std::size_t> vector_axis_of_reductions(const Exprs& reductions, NestBuilder& builder);

}  // namespace braze::passes::scheduling
