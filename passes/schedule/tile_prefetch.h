#pragma once

#include "passes/schedule/blocking.h"

/// What a product's tiles fetch ahead, since from the second-level cache they run at a core's peak.
/// Each function adds the prefetches for one `step` of the `steps` that a tile takes through the
/// depth. Spread out like that, they never wait for each other.
namespace braze::passes::scheduling {

/// Weights mostly come from far away, so the tiles that meet one piece take turns to fetch the
/// next.
void prefetch_next_piece(NestBuilder& builder, const ir::Contraction& product, const Tile& tile,
                         const Blocking& blocking, const Corner& corner, const Sym& steps,
                         const Sym& step);

/// Fetches, a row at a time, what `stores` write in a tile and what they read there, such as a
/// residual. They are in terms of `row` and `column`, which span the tile.
void prefetch_epilogue(NestBuilder& builder, const Stores& stores, const Axis& row,
                       const Axis& column, const Sym& steps, const Sym& step);

}  // namespace braze::passes::scheduling
