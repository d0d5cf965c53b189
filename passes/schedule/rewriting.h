#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "ir/free_indices.h"
#include "ir/kernel.h"

/// The parts of `schedule` and `pack_right`.
namespace braze::passes::scheduling {

using ir::Axes;
using ir::Axis;
using ir::Expr;
using ir::ExprNode;
using ir::Sym;
using ir::Syms;
using Exprs = std::vector<Expr>;
using Stores = std::vector<ir::Store>;
using Replacements = std::unordered_map<Expr, Expr, Expr::Hash>;

Exprs roots_of(const Stores& stores);
Exprs bodies_of(const Exprs& reductions);
bool holds_reduce(const Exprs& roots);
Sym points_of(const Axes& axes);
/// A guess at `extent`, taken in the first trip of any loops that it depends on.
std::int64_t typical(const Sym& extent);

/// Gives out indices that a kernel does not have yet.
class FreshAxes {
 public:
  explicit FreshAxes(const ir::Kernel& kernel);
  Axis make(const Sym& extent) { return {next_id_++, extent}; }

 private:
  int next_id_ = 0;
};

/// Puts values in the place of indices, except within a Reduce that binds the index itself.
class Substitution {
 public:
  Substitution(ir::FreeIndices& free, Syms indices, Syms values);
  /// Of the indices of `axes` by the digits of `position`, a row-major position among them.
  static Substitution unflatten(ir::FreeIndices& free, const Axes& axes, const Sym& position);

  Sym operator()(const Sym& value) const;
  Expr operator()(const Expr& value);
  ir::Store operator()(const ir::Store& store);
  Stores operator()(const Stores& stores);

 private:
  Expr in_reduce(ExprNode node) const;

  ir::FreeIndices& free_;
  Syms indices_;
  Syms values_;
  Replacements done_;
};

/// The row-major position of a point of `axes`.
Sym flat_position(const Axes& axes);

void replace(Stores& stores, Replacements replacements);
Expr replaced(const Expr& value, Replacements replacements);

/// Joins neighbouring axes wherever every index counts through the pair as through one axis: in
/// reductions, and in the kernel's own axes or else in its contraction's depth.
ir::Kernel with_merged_axes(ir::Kernel kernel, FreshAxes& fresh);

/// The same kernel without a contraction.
ir::Kernel with_product_as_sum(ir::Kernel kernel);

}  // namespace braze::passes::scheduling
