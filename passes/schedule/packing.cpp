#include "passes/schedule/packing.h"

#include "passes/schedule/rewriting.h"
#include "passes/schedule/tile.h"

namespace braze::passes {
namespace {

using namespace scheduling;

Expr column_or_zero(const ir::Contraction& product, const Sym& column, ir::FreeIndices& free) {
  const auto& [index, extent] = product.column;
  const auto at = [&](const Sym& position) {
    return Substitution(free, {index}, {position})(product.right);
  };
  const Expr exists =
      ir::expr::apply(ir::ScalarOp::Lt, {ir::expr::index(column), ir::expr::index(extent)});
  const Expr zero = ir::expr::real(product.right->dtype, 0);
  if (is_contiguous_along(product.right, index)) return ir::expr::guard(exists, at(column), zero);
  // Loads that no guard masks can be transposed in registers.
  return ir::expr::apply(ir::ScalarOp::Where, {exists, at(min(column, extent - 1)), zero});
}

/// Numbers the indices from 0, whichever others the product had.
void renumber_axes(ir::Kernel& pack, ir::FreeIndices& free) {
  Syms old_indices;
  Syms new_indices;
  for (Axis& axis : pack.axes) {
    old_indices.push_back(axis.index);
    axis = Axis(static_cast<int>(new_indices.size()), axis.extent);
    new_indices.push_back(axis.index);
  }
  pack.stores = Substitution(free, old_indices, new_indices)(pack.stores);
}

}  // namespace

bool is_worth_packing(const ir::Contraction& product, bool is_constant) {
  // Few rows read the operand only a few times, and a shallow strip of it stays in the cache.
  constexpr std::int64_t kFewRows = 32;
  constexpr std::int64_t kShallow = 256;
  if (product.panel != 0 || known_le(product.column.extent, 2)) return false;
  if (is_constant) return true;
  if (prefers_dot_products(product)) return false;
  const bool is_plain = product.right->kind == ExprNode::Kind::Load &&
                        is_contiguous_along(product.right, product.column.index);
  const std::int64_t rows = typical(points_of(product.rows));
  if (!is_plain) return rows > 1;
  return rows > kFewRows && !known_le(points_of(product.depth), kShallow);
}

int panel_width(std::span<const ir::Kernel* const> kernels, const ir::Target& target,
                const std::set<int>& at_hand) {
  return choose_panel(kernels, target, at_hand);
}

Packing pack_right(const ir::Kernel& kernel, int width) {
  const ir::Contraction& product = *kernel.contraction;
  const DType dtype = product.right->dtype;
  const int slot = static_cast<int>(kernel.parameters.size());
  ir::FreeIndices free;
  FreshAxes fresh(kernel);

  // The layout is [batch][panel][depth][column within the panel].
  const Axis panel = fresh.make(ceil_div(product.column.extent, width));
  const Axis within = fresh.make(width);
  Axes layout = product.batch;
  std::erase_if(layout, [&](const Axis& axis) { return !free.uses(product.right, axis.index); });
  layout.push_back(panel);
  layout.insert(layout.end(), product.depth.begin(), product.depth.end());
  layout.push_back(within);
  const Sym offset = flat_position(layout);

  Packing packing{.contract = kernel, .elements = points_of(layout)};
  packing.contract.parameters.push_back({.dtype = dtype});
  const Sym& column = product.column.index;
  const Substitution to_panels(free, {panel.index, within.index},
                               {floor_div(column, width), mod(column, width)});
  packing.contract.contraction->right = ir::expr::load(dtype, slot, to_panels(offset));
  packing.contract.contraction->panel = width;

  const Expr value = column_or_zero(product, panel.index * width + within.index, free);
  packing.pack = {.parameters = packing.contract.parameters,
                  .axes = layout,
                  .stores = {{.slot = slot, .offset = offset, .value = value}}};
  renumber_axes(packing.pack, free);
  return packing;
}

}  // namespace braze::passes
