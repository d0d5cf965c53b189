#include "passes/schedule/register_tile.h"

#include "ir/products.h"

namespace braze::passes::scheduling {
namespace {

namespace expr = ir::expr;

void for_each_step(NestBuilder& builder, const Axes& depth, Syms steps,
                   const std::function<void(const Syms&)>& body) {
  if (steps.size() == depth.size()) return body(steps);
  builder.loop(depth[steps.size()].extent, false, [&](const Sym& step) {
    steps.push_back(step);
    for_each_step(builder, depth, steps, body);
  });
}

}  // namespace

Exprs accumulate(NestBuilder& builder, const RegisterTile& tile) {
  const DType dtype = tile.rights.front()->dtype;
  const std::size_t vectors = tile.rights.size();
  std::vector<ir::Assignment> updates;
  Exprs sums;
  for (std::size_t i = 0; i < tile.lefts.size() * vectors; ++i) {
    sums.push_back(builder.local(dtype, true));
    updates.push_back({sums.back(), tile.start.empty() ? expr::integer(dtype, 0) : tile.start[i]});
  }
  builder.assign(updates);
  Syms indices;
  for (const Axis& axis : tile.depth) indices.push_back(axis.index);
  // The back end makes one instruction of the steps through the bytes of a dot.
  const bool are_bytes = !is_floating(dtype) && tile.depth.back().extent == ir::kBytesOfDot;
  const Axes loops(tile.depth.begin(), tile.depth.end() - (are_bytes ? 1 : 0));
  for_each_step(builder, loops, {}, [&](Syms steps) {
    steps.resize(indices.size());
    if (tile.prefetch) {
      tile.prefetch(Substitution(builder.free(), indices, steps)(flat_position(tile.depth)));
    }
    for (std::size_t i = 0; i < sums.size(); ++i) updates[i].value = sums[i];
    for (int byte = 0; byte < (are_bytes ? ir::kBytesOfDot : 1); ++byte) {
      if (are_bytes) steps.back() = byte;
      Substitution at_step(builder.free(), indices, steps);
      for (std::size_t i = 0; i < sums.size(); ++i) {
        updates[i].value = expr::apply(ir::ScalarOp::MulAdd,
                                       {at_step(tile.lefts[i / vectors]),
                                        at_step(tile.rights[i % vectors]), updates[i].value});
      }
    }
    builder.assign(updates);
  });
  return sums;
}

void store_rows(NestBuilder& builder, const Exprs& sums, int vectors, int slot, const Sym& first,
                const Sym& stride) {
  Stores stores;
  for (int i = 0; i < std::ssize(sums); ++i) {
    const Sym offset = first + stride * (i / vectors) + i % vectors * builder.lanes();
    stores.push_back({slot, offset + builder.lane().index, {}, sums[i]});
  }
  builder.store(std::move(stores));
}

}  // namespace braze::passes::scheduling
