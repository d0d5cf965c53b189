#pragma once

#include <set>
#include <span>

#include "ir/free_indices.h"
#include "ir/kernel.h"
#include "ir/target.h"

namespace braze::passes::scheduling {

/// The block of a product that stays in registers while the depth goes by.
struct Tile {
  int rows = 1;
  int vectors = 1;
  int lanes = 1;

  [[nodiscard]] int columns() const { return vectors * lanes; }
};

int lanes_of(const ir::Contraction& product, const ir::Target& target);

/// The tile that takes the fewest cycles, by a model of a core. If the right operand is packed, it
/// is as wide as one or more panels.
Tile choose_tile(const ir::Kernel& kernel, const ir::Target& target);

/// The width of panel with which these products, of one dtype, take the fewest cycles in all.
/// The widths `at_hand` get a discount.
int choose_panel(std::span<const ir::Kernel* const> kernels, const ir::Target& target,
                 const std::set<int>& at_hand);

/// A right operand as a matrix of narrower elements, and the few operations that widen them, with
/// scales and shifts that stay the same along the innermost depth.
struct Widening {
  ir::Expr matrix;  ///< The whole operand, if it has no such form.
  int operations = 0;
  int scales = 0;
};
Widening widening_of(const ir::Contraction& product);

/// Whether so many rows meet a narrow operand that a kernel widens each piece of it once, in its
/// cache, rather than in the registers of each tile.
bool widens_in_pieces(const ir::Contraction& product);

/// The right operand in `column`, or 0 if that is past the last.
ir::Expr column_or_zero(const ir::Contraction& product, const ir::Sym& column,
                        ir::FreeIndices& free);

/// Whether all the loads in `value` that depend on `index` go up by one element with it.
bool is_contiguous_along(const ir::Expr& value, const ir::Sym& index);

/// Whether each element is better computed as a sum that is vectorised along the depth: there are
/// hardly any columns, or too few rows to pay for turning the right operand round.
bool prefers_dot_products(const ir::Contraction& contraction);

}  // namespace braze::passes::scheduling
