#pragma once

#include <functional>

#include "passes/schedule/nest_builder.h"
#include "passes/schedule/tile.h"

namespace braze::passes::scheduling {

/// One panel of a product's right operand, or one slice of its depth, as a block of rows meets it.
struct Piece {
  Sym batch;
  Sym row_block;
  Sym number;  ///< Among those that the block meets.
  Sym panel;
  Sym slice;
};

/// A tile of rows, as it meets a piece.
struct Corner {
  Piece piece;
  Sym block_tile;
  Sym row_tile;
  Sym sums;  ///< Where in the task's scratch memory they are.
};

/// Some of a product's depth: loops of its own, and what they make of the product's indices.
struct Slice {
  Axes loops;
  Substitution indices;
  Sym start;  ///< Its row-major position in the depth.
};

/// The order of a product's tiles, which keeps its operands in the second-level cache. A block of
/// rows stays there while the panels pass by, and each panel while the block's tiles do.
///
/// Mostly a task is one tile. If the depth is too long for that, or if each piece has to be copied
/// first, a task takes a whole block through a few panels, slice by slice.
class Blocking {
 public:
  Blocking(NestBuilder& builder, const ir::Contraction& product, const Tile& tile);

  /// Whether the right operand is copied to scratch memory, piece by piece.
  [[nodiscard]] bool copies_pieces() const { return copies_pieces_; }
  /// Whether the right operand stays in the cache instead, and more rows pass by than would.
  [[nodiscard]] bool streams_rows() const { return streams_rows_; }
  [[nodiscard]] std::int64_t slices() const { return slices_; }
  [[nodiscard]] std::int64_t slice_steps() const;
  [[nodiscard]] const Sym& block_tiles() const { return block_tiles_; }
  /// How many sums a task holds.
  [[nodiscard]] std::int64_t task_sums() const;

  /// Opens the loops. `begin` comes before a piece's tiles, where a task has them all.
  void walk(const std::function<void(const Piece&)>& begin,
            const std::function<void(const Corner&)>& multiply) const;
  [[nodiscard]] Slice slice_of(const Piece& piece) const;
  /// What a thread that goes on in order needs next. It may lie past the end.
  [[nodiscard]] Piece after(const Piece& piece) const;

 private:
  [[nodiscard]] bool has_block_tasks() const { return slices_ > 1 || copies_pieces_; }
  [[nodiscard]] Sym groups() const { return ceil_div(panels_, group_panels_); }
  void cut_depth(std::int64_t most_steps);
  void cut_rows(std::int64_t most_rows, bool prefers_halves);

  NestBuilder& builder_;
  const ir::Contraction& product_;
  const Tile tile_;
  const bool copies_pieces_;
  const Sym row_tiles_;
  const Sym panels_;
  bool streams_rows_ = false;
  Sym row_blocks_;
  Sym block_tiles_ = 1;  ///< The last block may have fewer.
  /// A bound on that, which its own range may have lost as it was simplified.
  std::int64_t most_block_tiles_ = 1;
  std::int64_t group_panels_ = 1;
  std::int64_t slices_ = 1;
  std::size_t sliced_axis_ = 0;  ///< A slice has one step of each axis before it.
  std::int64_t slice_length_ = 0;
};

/// Whether the tiles are better off with a copy of a right operand that is not packed.
bool wants_copy_of_right(const ir::Contraction& product);
/// Whether a kernel had best make that copy itself, in its cache.
bool copies_right_in_pieces(const ir::Contraction& product);

}  // namespace braze::passes::scheduling
