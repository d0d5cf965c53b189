#include "passes/schedule/contraction.h"

#include <algorithm>

#include "passes/schedule/blocking.h"
#include "passes/schedule/cost.h"
#include "passes/schedule/lowering.h"
#include "passes/schedule/register_tile.h"
#include "passes/schedule/tile_prefetch.h"

namespace braze::passes::scheduling {
namespace {

namespace expr = ir::expr;
using enum ir::ScalarOp;

/// A tile that is no deeper gains by an epilogue on its registers, if that is no costlier.
constexpr std::int64_t kMostDirectDepth = 512;
constexpr int kMostDirectCost = 8;

Expr is_less(const Sym& a, const Sym& b) {
  return expr::apply(Lt, {expr::index(a), expr::index(b)});
}

class ContractionLowering {
 public:
  ContractionLowering(NestBuilder& builder, const ir::Kernel& kernel, const Tile& tile)
      : builder_(builder),
        kernel_(kernel),
        product_(*kernel.contraction),
        tile_(tile),
        blocking_(builder, product_, tile),
        dtype_(product_.left->dtype),
        rows_(points_of(product_.rows)),
        has_whole_tiles_(known_le(tile.rows, rows_)),
        is_direct_(suits_direct_epilogue()) {
    if (!is_direct_) spilled_ = builder.scratch(dtype_, blocking_.task_sums());
    if (blocking_.copies_pieces()) {
      copied_ = builder.scratch(dtype_, blocking_.slice_steps() * tile.columns());
    }
  }

  void run() {
    blocking_.walk([&](const Piece& piece) { copy(piece); },
                   [&](const Corner& corner) { run_tile(corner); });
  }

 private:
  bool suits_direct_epilogue() {
    const int cost = cost_along(roots_of(kernel_.stores), product_.column.index, builder_.free());
    const auto is_in_rows = [&](const ir::Store& store) {
      return store.offset.coefficient_of(product_.column.index) == 1;
    };
    return blocking_.slices() == 1 && tile_.rows > 1 && cost <= kMostDirectCost &&
           typical(points_of(product_.depth)) <= kMostDirectDepth &&
           exact_div(product_.column.extent, tile_.columns()) &&
           std::ranges::all_of(kernel_.stores, is_in_rows);
  }

  template <class T>
  T at(const Piece& piece, const Sym& row, const Sym& column, const T& value) {
    ir::FreeIndices& free = builder_.free();
    return Substitution::unflatten(free, product_.batch, piece.batch)(Substitution::unflatten(
        free, product_.rows, row)(Substitution(free, {product_.column.index}, {column})(value)));
  }

  /// Of the rows whose results are the tile's to store.
  [[nodiscard]] Sym top(const Corner& corner) const { return corner.row_tile * tile_.rows; }

  /// The last tile is moved back to end with the last row, if there are sure to be enough rows. So
  /// its rows lie as those of any other tile do.
  [[nodiscard]] Sym first_row(const Corner& corner) const {
    return has_whole_tiles_ ? min(top(corner), rows_ - tile_.rows) : top(corner);
  }

  /// Of one vector of a tile. Where a tile spans more panels than are left, it repeats the last.
  [[nodiscard]] Sym first_column(const Piece& piece, int vector) const {
    const int width = product_.panel;
    const int within = vector * tile_.lanes;
    if (width == 0 || within < width) return piece.panel * tile_.columns() + within;
    const Sym panel = piece.panel * (tile_.columns() / width) + within / width;
    return min(panel, ceil_div(product_.column.extent, width) - 1) * width + within % width;
  }

  /// One vector of the right operand, from where it lies.
  Expr right_vector(const Piece& piece, Slice& slice, int vector) {
    const Sym column = first_column(piece, vector) + builder_.lane().index;
    const Expr operand = slice.indices(at(piece, 0, column, product_.right));
    if (product_.panel != 0) return operand;
    return expr::guard(is_less(column, product_.column.extent), operand, expr::integer(dtype_, 0));
  }

  Sym place_in_copy(const Slice& slice, const Sym& vector) {
    return flat_position(slice.loops) * tile_.columns() + vector * tile_.lanes +
           builder_.lane().index;
  }

  void copy(const Piece& piece) {
    if (!blocking_.copies_pieces()) return;
    Slice slice = blocking_.slice_of(piece);
    LoopPlans loops;
    for (const Axis& axis : slice.loops) loops.push_back({axis});
    if (product_.panel != 0 || is_contiguous_along(product_.right, product_.column.index)) {
      Stores stores;
      for (int i = 0; i < tile_.vectors; ++i) {
        stores.push_back({copied_, place_in_copy(slice, i), {}, right_vector(piece, slice, i)});
      }
      return lower(builder_, std::move(stores), loops);
    }
    // In squares, which are transposed in registers.
    loops.back().copies = tile_.lanes;
    builder_.loop(tile_.vectors, false, [&](const Sym& vector) {
      const Sym column =
          piece.panel * tile_.columns() + vector * tile_.lanes + builder_.lane().index;
      const Expr value = at(piece, 0, 0, column_or_zero(product_, column, builder_.free()));
      lower(builder_, {{copied_, place_in_copy(slice, vector), {}, slice.indices(value)}}, loops);
    });
  }

  void run_tile(const Corner& corner) {
    // Rows whose number is known only at run time are often one, as in each step of decoding, or
    // leave the last tile half empty.
    std::vector<int> heights{tile_.rows};
    if (!has_whole_tiles_ && tile_.rows > 3) heights.push_back(tile_.rows / 2);
    if (!has_whole_tiles_ && tile_.rows > 1) heights.push_back(1);
    const Sym rest = min(rows_ - top(corner), tile_.rows);
    for (std::size_t i = 0; i < heights.size(); ++i) {
      const Sym fits = i == 0 ? 1 : min(heights[i] + 1 - rest, 1);
      const Sym is_needed = i + 1 == heights.size() ? 1 : min(rest - heights[i + 1], 1);
      builder_.loop(min(fits, is_needed), false, [&](const Sym&) {
        // What the stores keep in registers from task to task would push out the sums.
        builder_.routine([&] { multiply(corner, heights[i]); });
      });
    }
    const Sym is_last = max(corner.piece.slice + 2 - blocking_.slices(), 0);
    if (!is_direct_) builder_.loop(is_last, false, [&](const Sym&) { finish_spilled(corner); });
  }

  void prefetch(const Corner& corner, const Sym& steps, const Sym& step) {
    prefetch_next_piece(builder_, product_, tile_, blocking_, corner, steps, step);
    // The stores of a sliced product are too rare to matter.
    if (blocking_.slices() > 1) return;
    const Axis row = builder_.fresh().make(tile_.rows);
    const Axis column = builder_.fresh().make(tile_.columns());
    const Sym left = corner.piece.panel * tile_.columns();
    const Stores stores =
        at(corner.piece, top(corner) + row.index, left + column.index, kernel_.stores);
    prefetch_epilogue(builder_, stores, row, column, steps, step);
    if (!blocking_.streams_rows() || product_.left->kind != ExprNode::Kind::Load) return;
    // The next tile's rows, if they lie end to end, as most do.
    const Expr next = at(corner.piece, top(corner) + tile_.rows, 0, product_.left);
    const Sym first = Substitution::unflatten(builder_.free(), product_.depth, 0)(next->index);
    builder_.prefetch(next->slot, first + step * tile_.rows);
  }

  /// Of the tile's first `height` rows.
  void multiply(const Corner& corner, int height) {
    Slice slice = blocking_.slice_of(corner.piece);
    RegisterTile tile{.depth = slice.loops, .prefetch = [&](const Sym& step) {
                        if (height > 1) prefetch(corner, points_of(slice.loops), step);
                      }};
    for (int i = 0; i < height; ++i) {
      const Sym row = has_whole_tiles_ ? first_row(corner) + i : min(top(corner) + i, rows_ - 1);
      tile.lefts.push_back(slice.indices(at(corner.piece, row, 0, product_.left)));
    }
    for (int i = 0; i < tile_.vectors; ++i) {
      tile.rights.push_back(blocking_.copies_pieces()
                                ? expr::load(dtype_, copied_, place_in_copy(slice, i))
                                : right_vector(corner.piece, slice, i));
    }
    const Exprs sums = accumulate(builder_, tile);
    is_direct_ ? finish_directly(corner, sums) : spill(corner, sums);
  }

  void finish_directly(const Corner& corner, const Exprs& sums) {
    for (int i = 0; i < std::ssize(sums) / tile_.vectors; ++i) {
      const Sym row = first_row(corner) + i;
      Stores stores;
      for (int j = 0; j < tile_.vectors; ++j) {
        const Sym column = first_column(corner.piece, j) + builder_.lane().index;
        Stores some = at(corner.piece, row, column, kernel_.stores);
        replace(some, {{expr::product(dtype_), sums[i * tile_.vectors + j]}});
        stores.insert(stores.end(), some.begin(), some.end());
      }
      const Sym is_own = min(has_whole_tiles_ ? row + 1 - top(corner) : rows_ - row, 1);
      builder_.loop(is_own, false, [&](const Sym&) { builder_.store(stores); });
    }
  }

  void spill(const Corner& corner, Exprs sums) {
    const Expr is_later = is_less(0, corner.piece.slice);
    for (int i = 0; blocking_.slices() > 1 && i < std::ssize(sums); ++i) {
      const Sym place = corner.sums + i * tile_.lanes + builder_.lane().index;
      const Expr earlier = expr::load(dtype_, spilled_, place);
      sums[i] =
          expr::apply(Add, {sums[i], expr::guard(is_later, earlier, expr::integer(dtype_, 0))});
    }
    store_rows(builder_, sums, tile_.vectors, spilled_, corner.sums, tile_.columns());
  }

  /// Loops over the spilled tile, so that the code of the stores is not repeated for each sum.
  void finish_spilled(const Corner& corner) {
    const Sym left = corner.piece.panel * tile_.columns();
    const Axis row = builder_.fresh().make(min(tile_.rows, rows_ - top(corner)));
    const Axis column = builder_.fresh().make(min(tile_.columns(), product_.column.extent - left));
    const Sym offset = corner.sums +
                       (top(corner) - first_row(corner) + row.index) * tile_.columns() +
                       column.index;
    Stores stores = at(corner.piece, top(corner) + row.index, left + column.index, kernel_.stores);
    replace(stores, {{expr::product(dtype_), expr::load(dtype_, spilled_, offset)}});
    const int cost = cost_along(roots_of(stores), column.index, builder_.free());
    const LoopPlans loops{{row}, {column, true, largest_divisor(tile_.vectors, copy_limit(cost))}};
    lower(builder_, std::move(stores), loops);
  }

  NestBuilder& builder_;
  const ir::Kernel& kernel_;
  const ir::Contraction& product_;
  const Tile tile_;
  const Blocking blocking_;
  const DType dtype_;
  const Sym rows_;
  const bool has_whole_tiles_;
  const bool is_direct_;
  int spilled_ = 0;  ///< The slot of the scratch memory for sums,
  int copied_ = 0;   ///< and for a piece of the right operand.
};

}  // namespace

ir::LoopNest schedule_contraction(const ir::Kernel& source, const ir::Target& target) {
  const Tile tile = choose_tile(source, target);
  NestBuilder builder(source, tile.lanes);
  const ir::Kernel kernel = with_merged_axes(source, builder.fresh());
  ContractionLowering(builder, kernel, tile).run();
  return builder.finish();
}

}  // namespace braze::passes::scheduling
