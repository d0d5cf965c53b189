#pragma once

#include <cstdint>
#include <string>

#include "braze/tensor.h"

/// The sizes of tiles, and how a block's threads share them. The types named here are those of
/// device/*.cuh.
namespace braze::codegen::cuda {

/// What multiplies tiles of `element`: tensor cores for halves, else fused multiply-adds.
struct Multiplier {
  [[nodiscard]] bool uses_tensor_cores() const { return is_half(element); }
  [[nodiscard]] DType sum() const { return uses_tensor_cores() ? DType::Float32 : element; }

  DType element;
  int architecture;
};

/// A `Tile`.
struct TileShape {
  [[nodiscard]] std::string type() const;
  [[nodiscard]] int bytes() const;

  DType element;
  int outer;
  int depth;
  bool is_along_depth = true;
  int width = 1;  ///< Of a chunk.
};

/// An `FmaProduct` or an `MmaProduct`.
struct TileProduct {
  /// Shares out the product of two tiles among at most `threads`.
  TileProduct(const Multiplier& multiplier, const TileShape& left, const TileShape& right,
              int threads);

  /// Given the names of its tiles' types.
  [[nodiscard]] std::string type(const std::string& left_type, const std::string& right_type) const;
  /// Of a `Sums` with so many rows.
  [[nodiscard]] int bytes_of_sums(int count) const;
  /// How many rows of sums pass through shared memory at once.
  [[nodiscard]] int slab() const;

  Multiplier multiplier;
  TileShape left;
  TileShape right;
  int rows;  ///< Of one thread, or of one warp on tensor cores.
  int columns;
  int slices = 1;
};

/// Estimates of a contraction's sizes, or those of its tiles.
template <class Size>
struct Extents {
  Size rows;
  Size columns;
  Size depth;
};

constexpr int kProductThreads = 256;
constexpr int kAttentionThreads = 128;
/// What a block may have on sm_75.
constexpr int kMostSharedBytes = 64 << 10;

Extents<int> tile_product(const Multiplier& multiplier, double batch,
                          const Extents<std::int64_t>& extents);

/// The tiles to try first for attention, whose depth is the keys. They span all columns.
Extents<int> tile_attention(const Multiplier& multiplier, double batch,
                            const Extents<std::int64_t>& extents, int features);
/// The next smaller tiles for attention.
Extents<int> shrunk(Extents<int> tile, const Multiplier& multiplier);

}  // namespace braze::codegen::cuda
