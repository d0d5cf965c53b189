#pragma once

#include <functional>

#include "passes/schedule/nest_builder.h"

namespace braze::passes::scheduling {

/// The innermost loops of a product: the sums over `depth` of each of `lefts` times each of
/// `rights`, which all stay in registers.
struct RegisterTile {
  Axes depth;
  Exprs lefts;   ///< Scalars, one for each row.
  Exprs rights;  ///< Vectors.
  Exprs start;   ///< What the sums start from, row by row. If empty, 0.
  /// Adds prefetches to each step, given its row-major position in `depth`.
  std::function<void(const Sym&)> prefetch;
};

/// Returns the sums, row by row. Within a `routine`, nothing else competes for their registers.
Exprs accumulate(NestBuilder& builder, const RegisterTile& tile);

/// Stores the rows of `sums`, of `vectors` each, in buffer `slot` from `first` on, `stride` apart.
void store_rows(NestBuilder& builder, const Exprs& sums, int vectors, int slot, const Sym& first,
                const Sym& stride);

}  // namespace braze::passes::scheduling
