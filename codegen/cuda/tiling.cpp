// The figures here come from NVIDIA's published rates and limits. None has been tuned on a GPU.
#include "codegen/cuda/tiling.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "codegen/cuda/printer.h"
#include "codegen/cuda/scalars.h"
#include "runtime/fail.h"

namespace braze::codegen::cuda {
namespace {

/// The side of what tensor cores take at once.
constexpr int kFragmentPair = 16;
/// An A100's.
constexpr double kMultiprocessors = 108;
/// Both operands' tiles for one step of a product, before padding. Threads hold as much again.
constexpr int kStepBytes = 18 << 10;
constexpr int kSlabBytes = 36 << 10;
/// Attention's keys and values on their way in, and its results: 64 registers a thread for each.
constexpr int kRegisterBytes = 32 << 10;
constexpr int kMostSlices = 32;

int size(DType dtype) { return static_cast<int>(size_of(dtype)); }

int step_of(const Multiplier& multiplier) {
  return multiplier.uses_tensor_cores() ? kFragmentPair : kVectorBytes / size(multiplier.element);
}

int narrowest_of(const Multiplier& multiplier) {
  return multiplier.uses_tensor_cores() ? kFragmentPair : 1;
}

/// The least power of two that covers `extent`, within bounds.
int covering(std::int64_t extent, int least, int most) {
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::clamp<std::int64_t>(extent, least, most))));
}

double tiles_over(std::int64_t extent, int tile) {
  return std::ceil(static_cast<double>(extent) / tile);
}

}  // namespace

std::string TileShape::type() const {
  return fmt::format("Tile<{}, {}, {}, {}, {}>", element_type(element), outer, depth,
                     is_along_depth, width);
}

int TileShape::bytes() const {
  const int line = (is_along_depth ? depth : outer) * size(element);
  const int all = (is_along_depth ? outer : depth) * (line < 32 ? line : line + kVectorBytes);
  return (all + kVectorBytes - 1) / kVectorBytes * kVectorBytes;
}

TileProduct::TileProduct(const Multiplier& multiplier, const TileShape& left,
                         const TileShape& right, int threads)
    : multiplier(multiplier), left(left), right(right), rows(left.outer), columns(right.outer) {
  const int workers = multiplier.uses_tensor_cores() ? threads / kWarpSize : threads;
  const auto are_idle = [&] {
    return left.outer / rows * (right.outer / columns) * slices < workers;
  };
  const auto shrink_to = [&](int results) {
    while (are_idle() && rows * columns > results) (rows > columns ? rows : columns) /= 2;
  };
  // Below 4 by 4 a thread would wait for shared memory, so slices of the depth come first.
  const int least = narrowest_of(multiplier) * narrowest_of(multiplier);
  shrink_to(std::max(least, 16));
  while (are_idle() && slices < kMostSlices &&
         left.depth % (2 * slices * step_of(multiplier)) == 0) {
    slices *= 2;
  }
  shrink_to(least);
}

std::string TileProduct::type(const std::string& left_type, const std::string& right_type) const {
  const std::string rest =
      fmt::format("{}, {}, {}, {}, {}", left_type, right_type, rows, columns, slices);
  if (!multiplier.uses_tensor_cores()) return fmt::format("FmaProduct<{}>", rest);
  const char* float16 = multiplier.architecture < 80 ? "TuringFloat16" : "Float16";
  return fmt::format("MmaProduct<{}, {}>",
                     multiplier.element == DType::Float16 ? float16 : "BFloat16", rest);
}

int TileProduct::bytes_of_sums(int count) const {
  const int all =
      slices * count * (right.outer + (right.outer < 32 ? 0 : 8)) * size(multiplier.sum());
  return (all + kVectorBytes - 1) / kVectorBytes * kVectorBytes;
}

int TileProduct::slab() const {
  int count = left.outer;
  while (count > 1 && bytes_of_sums(count) > kSlabBytes) count /= 2;
  return count;
}

Extents<int> tile_product(const Multiplier& multiplier, double batch,
                          const Extents<std::int64_t>& extents) {
  const int least = narrowest_of(multiplier);
  const int most = multiplier.element == DType::Float64 ? 64 : 128;
  // How many multiply-adds a multiprocessor makes while the cache gives it one element.
  const double load_cost = multiplier.uses_tensor_cores() ? 64 : 16;
  // Eight floats fill a sector of memory.
  const int narrow = std::max(least, 8);
  Extents<int> best{};
  double least_time = std::numeric_limits<double>::infinity();
  for (int rows = covering(extents.rows, least, narrow);
       rows <= covering(extents.rows, least, most); rows *= 2) {
    for (int columns = covering(extents.columns, least, narrow);
         columns <= covering(extents.columns, least, most); columns *= 2) {
      const double blocks =
          batch * tiles_over(extents.rows, rows) * tiles_over(extents.columns, columns);
      const double time =
          std::ceil(blocks / kMultiprocessors) * (rows * columns + load_cost * (rows + columns));
      if (time >= least_time) continue;
      least_time = time;
      best = {rows, columns, 0};
    }
  }
  const int step = step_of(multiplier);
  const unsigned fitting = kStepBytes / ((best.rows + best.columns) * size(multiplier.element));
  best.depth = covering(extents.depth, step, static_cast<int>(std::bit_floor(fitting)));
  // A small tile's step waits for memory, and its arithmetic on padding costs nothing.
  const auto is_wasteful = [&] {
    return best.rows * best.columns >= 64 * 64 &&
           tiles_over(extents.depth, best.depth) * best.depth >
               1.25 * static_cast<double>(extents.depth);
  };
  while (best.depth > 2 * step && is_wasteful()) best.depth /= 2;
  return best;
}

Extents<int> tile_attention(const Multiplier& multiplier, double batch,
                            const Extents<std::int64_t>& extents, int features) {
  const int least = narrowest_of(multiplier);
  Extents<int> tile{covering(extents.rows, least, 64), covering(extents.columns, least, 1 << 10),
                    covering(extents.depth, std::max(least, 8), 128)};
  while (tile.rows > kFragmentPair &&
         (batch * tiles_over(extents.rows, tile.rows) < kMultiprocessors ||
          tile.rows * std::max(tile.columns, features) * size(multiplier.sum()) > kRegisterBytes)) {
    tile.rows /= 2;
  }
  while (tile.depth * (features + tile.columns) * size(multiplier.element) > kRegisterBytes ||
         tile.depth * tile.rows * size(multiplier.sum()) > kRegisterBytes / 2) {
    tile.depth /= 2;
  }
  return tile;
}

Extents<int> shrunk(Extents<int> tile, const Multiplier& multiplier) {
  int& longer = tile.rows > tile.depth ? tile.rows : tile.depth;
  longer /= 2;
  BRAZE_ASSERT(longer >= step_of(multiplier));
  return tile;
}

}  // namespace braze::codegen::cuda
