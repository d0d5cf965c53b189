#include "passes/schedule/tile_prefetch.h"

#include <algorithm>
#include <bit>

#include "ir/products.h"

namespace braze::passes::scheduling {
namespace {

std::int64_t line_elements(DType dtype) {
  constexpr std::int64_t kCacheLineBytes = 64;
  return kCacheLineBytes / static_cast<std::int64_t>(size_of(dtype));
}

}  // namespace

void prefetch_next_piece(NestBuilder& builder, const ir::Contraction& product, const Tile& tile,
                         const Blocking& blocking, const Corner& corner, const Sym& steps,
                         const Sym& step) {
  const Expr weights = widening_of(product).matrix;
  const bool is_packed = product.panel != 0;
  if (weights->kind != ExprNode::Kind::Load || !weights->operands.empty()) return;
  if ((!is_packed && !blocking.copies_pieces()) || typical(blocking.block_tiles()) < 2) return;
  const Piece next = blocking.after(corner.piece);
  const Sym start = blocking.slice_of(next).start;
  const Sym offset =
      Substitution::unflatten(builder.free(), product.batch, next.batch)(weights->index);
  const auto at = [&](const Sym& position, const Sym& column) {
    return Substitution::unflatten(builder.free(), product.depth,
                                   position)(offset.substitute(product.column.index, column));
  };
  // Where an element of the piece is, if they are counted in the order of memory.
  const auto place_of = [&](const Sym& element) {
    const Sym first_column = next.panel * tile.columns();
    if (is_packed) return at(0, first_column) + start * tile.columns() + element;
    if (offset.coefficient_of(product.column.index) == 1) {
      return at(start + floor_div(element, tile.columns()),
                first_column + mod(element, tile.columns()));
    }
    return at(start + mod(element, blocking.slice_steps()),
              first_column + floor_div(element, blocking.slice_steps()));
  };
  const Sym share = ceil_div(tile.columns(), blocking.block_tiles());
  // A step of a product of bytes takes four at once.
  const std::int64_t stride = is_floating(product.left->dtype) ? 1 : ir::kBytesOfDot;
  for (std::int64_t i = 0; i < typical(share) * stride; i += line_elements(weights->dtype)) {
    builder.prefetch(weights->slot, place_of((corner.block_tile * steps + step) * share + i));
  }
}

void prefetch_epilogue(NestBuilder& builder, const Stores& stores, const Axis& row,
                       const Axis& column, const Sym& steps, const Sym& step) {
  // With fewer, the prefetches would take as long as the sums.
  constexpr std::int64_t kLeastStepsOfRow = 6;
  const std::int64_t steps_of_row = typical(steps) / row.extent.constant();
  if (steps_of_row < kLeastStepsOfRow) return;
  Exprs elements;
  for_each_part(roots_of(stores), [&](const Expr& part) {
    if (part->kind == ExprNode::Kind::Load) elements.push_back(part);
  });
  for (const ir::Store& store : stores) {
    elements.push_back(
        ir::expr::load(store.value->dtype, store.slot, store.offset, store.gathered));
  }
  std::erase_if(elements, [&](const Expr& element) {
    return !element->operands.empty() || !element->index.uses(row.index) ||
           element->index.coefficient_of(column.index) != 1;
  });
  if (elements.empty()) return;
  // What steps are left over go on to the next tile's rows.
  const auto interval = static_cast<std::int64_t>(std::bit_floor(std::uint64_t(steps_of_row)));
  const Sym position = floor_div(step, interval);
  builder.when(
      ir::expr::apply(ir::ScalarOp::Eq, {ir::expr::index(mod(step, interval)), ir::expr::index(0)}),
      [&] {
        for (const Expr& element : elements) {
          const Sym first =
              element->index.substitute(row.index, position).substitute(column.index, 0);
          for (std::int64_t i = 0; i < column.extent.constant();
               i += line_elements(element->dtype)) {
            builder.prefetch(element->slot, first + i);
          }
        }
      });
}

}  // namespace braze::passes::scheduling
