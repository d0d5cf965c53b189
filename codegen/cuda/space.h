#pragma once

#include <span>
#include <utility>
#include <vector>

#include "codegen/cuda/printer.h"

namespace braze::codegen::cuda {

using Stores = std::vector<ir::Store>;

std::vector<ir::Expr> roots_of(const Stores& stores);
ir::Sym count_of(const ir::Axes& axes);

/// A load or a store.
struct Access {
  [[nodiscard]] bool is_contiguous_along(const ir::Sym& index) const;

  ir::Sym offset;
  DType dtype;
};
/// The loads in `stores`, and with `writes` the stores themselves.
std::vector<Access> accesses_of(const Stores& stores, bool writes = true);

/// The points of some axes, numbered in row-major order. Axes along which `stores` move as along
/// one are merged, so that finding a point takes fewer divisions, and vectors may span them.
class Space {
 public:
  Space(const ir::Axes& axes, const Stores& stores);

  /// The innermost of the merged axes. There must be one.
  [[nodiscard]] const ir::Axis& innermost() const { return axes_.back(); }
  /// The merged axes with indices of their own, and `stores` in terms of those.
  [[nodiscard]] std::pair<ir::Axes, Stores> merged(Stores stores) const;
  /// The most points, up to `width`, that go evenly into a vector.
  int fitting_width(int width, Printer& printer) const;
  [[nodiscard]] ir::Sym vectors(int width) const;
  /// Copies of `stores` for each point of the vector `number`.
  [[nodiscard]] Stores at(const Stores& stores, const ir::Sym& number, int width = 1) const;

 private:
  ir::Axes axes_;
  ir::Syms absorbed_;  ///< Indices that are 0, as that of the next axis runs on for them.
};

}  // namespace braze::codegen::cuda
