#pragma once

#include <set>
#include <span>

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

/// The tile that takes the fewest cycles, by a model of a core. If the right operand is packed, it
/// is as wide as one or more panels.
Tile choose_tile(const ir::Kernel& kernel, const ir::Target& target);

/// The width of panel with which these products, of one dtype, take the fewest cycles in all.
/// The widths `at_hand` get a discount.
int choose_panel(std::span<const ir::Kernel* const> kernels, const ir::Target& target,
                 const std::set<int>& at_hand);

/// Whether all the loads in `value` that depend on `index` go up by one element with it.
bool is_contiguous_along(const ir::Expr& value, const ir::Sym& index);

/// Whether each element is better computed as a sum that is vectorised along the depth: there are
/// hardly any columns, or too few rows to pay for turning the right operand round.
bool prefers_dot_products(const ir::Contraction& contraction);

}  // namespace braze::passes::scheduling
