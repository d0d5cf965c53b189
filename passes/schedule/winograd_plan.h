#pragma once

#include <optional>

#include "ir/target.h"
#include "passes/schedule/winograd_transforms.h"

namespace braze::passes::scheduling::winograd {

/// A dimension along which the left operand depends on `row + dilation * tap` alone.
struct Window {
  [[nodiscard]] int taps() const { return static_cast<int>(tap.extent.constant()); }
  /// The inputs, and the products, of a tile.
  [[nodiscard]] int points() const { return taps() == 1 ? 1 : kPoints; }
  [[nodiscard]] int outputs() const { return points() + 1 - taps(); }
  /// The outputs of a tile lie `dilation` apart, so that many tiles interleave.
  [[nodiscard]] Sym tiles() const { return ceil_div(row.extent, outputs() * dilation) * dilation; }

  Axis row{0, 1};
  Axis tap{0, 1};
  std::int64_t dilation = 1;
};

/// A contraction's axes, sorted by their part in the transform.
struct Convolution {
  [[nodiscard]] int points() const { return down.points() * across.points(); }
  [[nodiscard]] Sym tiles() const { return points_of(images) * down.tiles() * across.tiles(); }

  Window down;  ///< Has one tap, if only one dimension is transformed.
  Window across;
  Axes images;  ///< The other rows.
  Axes planes;  ///< The other depth, but for the channel.
  Axis channel{0, 1};
};

/// A block of `groups` times `rows` tiles is transformed, and then meets the weights panel by panel
/// and `chunk` channels at a time. A register tile is `rows` by `vectors`.
struct Plan {
  [[nodiscard]] int block() const { return groups * rows; }
  [[nodiscard]] int columns() const { return vectors * lanes; }
  [[nodiscard]] Sym chunks_per_plane() const { return ceil_div(shape.channel.extent, chunk); }
  [[nodiscard]] Sym chunks() const { return points_of(shape.planes) * chunks_per_plane(); }

  Convolution shape;
  int lanes = 1;
  int vectors = 1;
  int rows = 1;
  int groups = 1;
  int chunk = 1;
};

/// The fastest plan, unless the contraction is no such convolution or, not being marked
/// `winograd` yet, is faster as it stands. Its `columns` are the width of the panels, if the right
/// operand is packed already.
std::optional<Plan> plan_for(const ir::Kernel& kernel, const ir::Target& target);

}  // namespace braze::passes::scheduling::winograd
