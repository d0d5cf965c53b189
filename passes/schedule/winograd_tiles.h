#pragma once

#include "passes/schedule/nest_builder.h"
#include "passes/schedule/winograd_plan.h"

namespace braze::passes::scheduling::winograd {

constexpr DType kFloat = DType::Float32;
constexpr int kLineElements = 16;

/// Where a tile lies along one window.
struct Span {
  Span(const Window& window, const Sym& tile);

  [[nodiscard]] Sym output(const Sym& i) const { return first + i * window.dilation; }
  /// Past the last input there is the last again, which only outputs that do not exist depend on.
  [[nodiscard]] Sym input(const Sym& i) const;
  /// Inputs of which each output's window holds one.
  [[nodiscard]] Syms centre() const;

  Window window;
  Sym first;
  Sym outputs;
};

struct ImageTile {
  Sym batch;
  Sym image;
  Span down;
  Span across;
};

/// Tiles that are transformed together.
struct Block {
  Sym batch;
  Sym first;
  Sym count;
  Sym groups;
};

/// The side of the skeleton that deals with images: it cuts them into tiles, and holds the
/// transformed inputs of one block in scratch memory.
class Tiles {
 public:
  Tiles(NestBuilder& builder, const ir::Contraction& product, const Plan& plan);

  [[nodiscard]] Sym blocks() const;
  [[nodiscard]] Block block(const Sym& number) const;
  [[nodiscard]] ImageTile tile(const Block& block, const Sym& i) const;
  /// Fixes the batch and the rows at a pixel of the tile's image, and the taps at 0.
  Substitution at_pixel(const ImageTile& tile, const Sym& y, const Sym& x);

  void transform(const Block& block);
  /// What that left, for a channel of a chunk.
  [[nodiscard]] Expr transformed(const Sym& chunk, const Sym& point, const Sym& tile,
                                 const Sym& channel) const;
  /// Whether the tile's inputs are finite, and none would drown the outputs that do not read it.
  [[nodiscard]] Expr is_balanced(const Sym& tile) const;

  /// Copies the tile's inputs, with their padding. Returns those under the window of each output in
  /// its row `y`, in terms of the depth.
  Exprs copy_inputs(const ImageTile& tile, const Sym& y);

 private:
  /// A vector of channels, and where it lies at the first point of the first tile.
  struct Channels {
    Sym plane;
    Sym channel;
    Sym place;
  };

  void for_each_channels(const std::function<void(const Channels&)>& body);
  Expr input(const ImageTile& tile, const Sym& i, const Sym& j, const Channels& channels);
  [[nodiscard]] Sym place_of(const Sym& chunk, const Sym& point, const Sym& tile) const;
  void store_transform(const Exprs& values, const Sym& first, const Sym& stride);
  Expr transform_rows(const ImageTile& tile, const Sym& i);
  void transform_columns(const Sym& i);
  Expr has_balance(const ImageTile& tile, const Expr& energy);
  Expr new_sum();
  void add_squares(const Expr& sum, const Exprs& values);

  NestBuilder& builder_;
  const ir::Contraction& product_;
  const Plan& plan_;
  const Convolution& shape_;
  const int point_stride_;
  // The slots of scratch memory.
  const int transformed_;  ///< [chunk][point][tile][channel]
  const int balanced_;     ///< [tile]
  const int copy_;         ///< [point][plane][channel]
};

}  // namespace braze::passes::scheduling::winograd
