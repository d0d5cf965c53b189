#pragma once

#include <functional>
#include <span>

#include "passes/schedule/nest_builder.h"

namespace braze::passes::scheduling {

/// What a nest of loops does with the stores that are carried through it.
struct Pass {
  enum class Kind : std::uint8_t {
    Map,         ///< A store is made in the outermost loop that binds its indices.
    Ordered,     ///< Stores are made, and loads repeated, at every point.
    Accumulate,  ///< A "store" is a term, and its slot names an accumulator. Each copy of a vector
                 ///< loop has its own accumulators, whose slots follow those of the copy before.
  };

  Kind kind = Kind::Map;
  std::function<void(Stores)> write;
};

/// Runs `stores` through `loops`. Each part of their expressions is computed in the outermost loop
/// that binds its indices, where a reduction gets loops of its own. Nothing is loaded or checked
/// if a loop around all the stores is empty. No extent may depend on another of `loops`.
void lower(NestBuilder& builder, Stores stores, std::span<const LoopPlan> loops, const Pass& pass);
/// With the plain pass of a map.
void lower(NestBuilder& builder, Stores stores, std::span<const LoopPlan> loops);

/// Whether the open loops bind every index of `value`.
bool is_ready(NestBuilder& builder, const Expr& value);

}  // namespace braze::passes::scheduling
