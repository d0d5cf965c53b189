#include "passes/schedule/blocking.h"

#include <algorithm>

namespace braze::passes::scheduling {
namespace {

/// A right operand of this size stays in the cache while the rows stream by. The first tile of
/// rows waits for all of it, which only many rows make up for.
constexpr std::int64_t kResidentBytes = 400 << 10;
constexpr std::int64_t kQuicklyFetchedBytes = 64 << 10;
constexpr std::int64_t kManyRows = 1024;
/// A block of rows, a panel and the one that is prefetched after it share the cache.
constexpr std::int64_t kBlockBytes = 400 << 10;
constexpr std::int64_t kMostPanelBytes = 300 << 10;
constexpr std::int64_t kSliceBytes = 150 << 10;
/// Rows a multiple of a page apart share few sets of the cache, which hold about this many.
constexpr std::int64_t kMostCopiedSteps = 256;
/// With this many rows for each panel, a core fetches the next one in time, even from memory.
constexpr std::int64_t kRowsToHideWeights = 64;
constexpr std::int64_t kGroupColumns = 96;
constexpr std::int64_t kMostTaskRows = 128;
/// More rows than this repay a launch that packs the right operand for all of them.
constexpr std::int64_t kMostRowsToCopyFor = 256;

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

}  // namespace

Blocking::Blocking(NestBuilder& builder, const ir::Contraction& product, const Tile& tile)
    : builder_(builder),
      product_(product),
      tile_(tile),
      copies_pieces_(product.panel != 0
                         ? widens_in_pieces(product)
                         : wants_copy_of_right(product) && copies_right_in_pieces(product)),
      row_tiles_(ceil_div(points_of(product.rows), tile.rows)),
      panels_(ceil_div(product.column.extent, tile.columns())),
      row_blocks_(row_tiles_) {
  const Sym depth = points_of(product.depth);
  const std::int64_t columns = typical(product.column.extent);
  const auto bytes = static_cast<std::int64_t>(size_of(widening_of(product).matrix->dtype));
  const std::int64_t column_bytes = typical(depth) * bytes;
  const std::int64_t rows = typical(points_of(product.rows));
  const auto row_bytes = typical(depth) * std::int64_t(size_of(product.left->dtype));
  if (copies_pieces_) {
    cut_depth(kMostCopiedSteps);
    cut_rows(kMostRowsToCopyFor, false);
  } else if (column_bytes <=
             (rows >= kManyRows ? kResidentBytes : kQuicklyFetchedBytes) / columns) {
    streams_rows_ = rows > 2 * kBlockBytes / row_bytes;
  } else if (column_bytes > kMostPanelBytes / tile.columns() && depth.is_constant() &&
             typical(row_tiles_) > 2 && product.panel == tile.columns()) {
    cut_depth(kSliceBytes / (tile.columns() * bytes));
    group_panels_ = std::max<std::int64_t>(kGroupColumns / tile.columns(), 1);
    cut_rows(kMostTaskRows, false);
  } else {
    cut_rows(std::max(kBlockBytes / row_bytes, kRowsToHideWeights), true);
  }
}

void Blocking::cut_depth(std::int64_t most_steps) {
  const auto extent = [&](std::size_t axis) { return product_.depth[axis].extent.constant(); };
  sliced_axis_ = product_.depth.size() - 1;
  for (; sliced_axis_ > 0 && extent(sliced_axis_) <= most_steps; --sliced_axis_) {
    most_steps /= extent(sliced_axis_);
  }
  // Whole vectors of steps can be transposed in registers.
  const std::int64_t whole = extent(sliced_axis_);
  const std::int64_t unit = whole > most_steps && most_steps >= 4 * tile_.lanes ? tile_.lanes : 1;
  slice_length_ = divide_up(divide_up(whole, divide_up(whole, most_steps)), unit) * unit;
  slices_ = divide_up(whole, slice_length_);
  for (std::size_t axis = 0; axis < sliced_axis_; ++axis) slices_ *= extent(axis);
}

/// Threads that share out the rows find the left operand in their own caches, layer after layer.
void Blocking::cut_rows(std::int64_t most_rows, bool prefers_halves) {
  const std::int64_t most_tiles = divide_up(most_rows, tile_.rows);
  const Sym has_enough = min(floor_div(points_of(product_.rows), 2 * kRowsToHideWeights), 1);
  const Sym halves = prefers_halves ? has_enough + 1 : 1;
  row_blocks_ = max(halves * ceil_div(ceil_div(row_tiles_, halves), most_tiles), 1);
  block_tiles_ = max(min(ceil_div(row_tiles_, row_blocks_), most_tiles), 1);
  most_block_tiles_ = std::min(block_tiles_.range().high, most_tiles);
}

std::int64_t Blocking::slice_steps() const {
  const Axes inner(product_.depth.begin() + std::ptrdiff_t(sliced_axis_) + 1, product_.depth.end());
  return slice_length_ * points_of(inner).constant();
}

std::int64_t Blocking::task_sums() const {
  const std::int64_t tiles = slices_ > 1 ? most_block_tiles_ * group_panels_ : 1;
  return tiles * tile_.rows * tile_.columns();
}

void Blocking::walk(const std::function<void(const Piece&)>& begin,
                    const std::function<void(const Corner&)>& multiply) const {
  const Sym block_tasks = has_block_tasks() ? 1 : block_tiles_;
  const Sym tasks = row_blocks_ * groups() * block_tasks;
  builder_.loop(points_of(product_.batch) * tasks, true, [&](const Sym& task) {
    const Sym batch = floor_div(task, tasks);
    const Sym strip = floor_div(task, block_tasks);
    const Sym row_block = mod(floor_div(strip, groups()), row_blocks_);
    const Sym group = mod(strip, groups());
    const Sym first_tile = row_block * block_tiles_;
    const bool are_blocks_whole = row_blocks_ * block_tiles_ == row_tiles_;
    const Sym tiles = are_blocks_whole ? block_tiles_ : min(row_tiles_ - first_tile, block_tiles_);
    if (!has_block_tasks()) {
      const Sym tile = mod(task, block_tasks);
      return builder_.loop(are_blocks_whole ? 1 : min(tiles - tile, 1), false, [&](const Sym&) {
        multiply({{batch, row_block, group, group}, tile, first_tile + tile});
      });
    }
    const Sym panels = min(panels_ - group * group_panels_, group_panels_);
    builder_.loop(slices_, false, [&](const Sym& slice) {
      builder_.loop(panels, false, [&](const Sym& panel) {
        const Piece piece{batch, row_block, (group * slices_ + slice) * group_panels_ + panel,
                          group * group_panels_ + panel, slice};
        begin(piece);
        builder_.loop(tiles, false, [&](const Sym& tile) {
          const Sym sums = (panel * block_tiles_ + tile) * tile_.rows * tile_.columns();
          multiply({piece, tile, first_tile + tile, slices_ > 1 ? sums : 0});
        });
      });
    });
  });
}

Slice Blocking::slice_of(const Piece& piece) const {
  Axes loops = product_.depth;
  Syms indices;
  Syms values;
  Sym start;
  Sym stride = 1;
  Sym outer = piece.slice;
  for (std::size_t i = loops.size(); i-- > 0;) {
    const Axis& axis = product_.depth[i];
    if (slices_ > 1 && i <= sliced_axis_) {
      const std::int64_t length = i == sliced_axis_ ? slice_length_ : 1;
      const Sym count = ceil_div(axis.extent, length);
      const Sym first = mod(outer, count) * length;
      outer = floor_div(outer, count);
      loops[i] = builder_.fresh().make(min(length, axis.extent - first));
      indices.push_back(axis.index);
      values.push_back(first + loops[i].index);
      start += first * stride;
    }
    stride *= axis.extent;
  }
  return {loops, Substitution(builder_.free(), indices, values), start};
}

Piece Blocking::after(const Piece& piece) const {
  const Sym pieces = groups() * slices_ * group_panels_;
  const Sym wraps = min(floor_div(piece.number + 1, pieces), row_blocks_ - 1 - piece.row_block);
  Piece next = piece;
  next.number = piece.number + 1 - wraps * pieces;
  const Sym strip = floor_div(next.number, group_panels_);
  next.panel = floor_div(strip, slices_) * group_panels_ + mod(next.number, group_panels_);
  next.slice = mod(strip, slices_);
  return next;
}

bool wants_copy_of_right(const ir::Contraction& product) {
  // Few rows read the operand only a few times, and a shallow strip of it stays in the cache.
  constexpr std::int64_t kFewRows = 32;
  constexpr std::int64_t kShallow = 256;
  if (product.panel != 0 || prefers_dot_products(product)) return false;
  const bool is_plain = product.right->kind == ExprNode::Kind::Load &&
                        is_contiguous_along(product.right, product.column.index);
  const std::int64_t rows = typical(points_of(product.rows));
  if (!is_plain) return rows > 1;
  return rows > kFewRows && !known_le(points_of(product.depth), kShallow);
}

bool copies_right_in_pieces(const ir::Contraction& product) {
  // With fewer panels than this, tasks that have all the rows would be too few.
  constexpr std::int64_t kLeastColumns = 512;
  const Sym depth = points_of(product.depth);
  return depth.is_constant() && depth != 0 && !product.depth.empty() &&
         typical(points_of(product.rows)) <= kMostRowsToCopyFor &&
         typical(points_of(product.batch)) >=
             divide_up(kLeastColumns, typical(product.column.extent));
}

}  // namespace braze::passes::scheduling
