#include "passes/schedule/contraction.h"

#include <algorithm>

#include "passes/schedule/cost.h"
#include "passes/schedule/lowering.h"
#include "passes/schedule/tile.h"

namespace braze::passes::scheduling {
namespace {

namespace expr = ir::expr;

/// A right operand of this size stays in the second-level cache while the rows stream by.
constexpr std::int64_t kResidentBytes = 256 << 10;
constexpr std::int64_t kCacheLineBytes = 64;

/// Where one task's tile lies.
struct Corner {
  Sym batch;
  Sym row_tile;
  Sym panel;
};

class ContractionLowering {
 public:
  ContractionLowering(NestBuilder& builder, const ir::Kernel& kernel, const Tile& tile)
      : builder_(builder),
        kernel_(kernel),
        product_(*kernel.contraction),
        tile_(tile),
        dtype_(product_.left->dtype),
        rows_(points_of(product_.rows)),
        depth_(points_of(product_.depth)),
        row_tiles_(ceil_div(rows_, tile.rows)),
        panels_(ceil_div(product_.column.extent, tile.columns())),
        spilled_(builder.scratch(dtype_, std::int64_t{tile.rows} * tile.columns())) {}

  void run() {
    const Sym tiles = row_tiles_ * panels_;
    builder_.loop(points_of(product_.batch) * tiles, true, [&](const Sym& task) {
      const Sym& inner = are_rows_outer() ? panels_ : row_tiles_;
      const Sym& outer = are_rows_outer() ? row_tiles_ : panels_;
      Corner corner{floor_div(task, tiles), mod(task, inner), mod(floor_div(task, inner), outer)};
      if (are_rows_outer()) std::swap(corner.row_tile, corner.panel);
      multiply(corner);
      finish(corner);
    });
  }

 private:
  [[nodiscard]] std::int64_t element_bytes() const {
    return static_cast<std::int64_t>(size_of(dtype_));
  }

  /// Either all panels pass by each tile of rows, or all rows by each panel.
  [[nodiscard]] bool are_rows_outer() const {
    const std::int64_t columns = typical(product_.column.extent);
    const std::int64_t budget = (typical(rows_) > columns ? 2 : 1) * kResidentBytes;
    return typical(depth_) * element_bytes() <= budget / columns;
  }

  /// The last tile is moved back to end with the last row, if there are sure to be enough rows. So
  /// its rows lie as those of any other tile do.
  [[nodiscard]] Sym first_row(const Corner& corner) const {
    const Sym row = corner.row_tile * tile_.rows;
    return known_le(tile_.rows, rows_) ? min(row, rows_ - tile_.rows) : row;
  }

  template <class T>
  T at(const Corner& corner, const Sym& row, const Sym& column, const T& value) {
    ir::FreeIndices& free = builder_.free();
    return Substitution::unflatten(free, product_.batch, corner.batch)(Substitution::unflatten(
        free, product_.rows, row)(Substitution(free, {product_.column.index}, {column})(value)));
  }

  Exprs left_operands(const Corner& corner, int height) {
    Exprs operands;
    for (int i = 0; i < height; ++i) {
      const Sym row = first_row(corner) + i;
      operands.push_back(
          at(corner, known_le(tile_.rows, rows_) ? row : min(row, rows_ - 1), 0, product_.left));
    }
    return operands;
  }

  /// Of one vector of a tile. Where a tile spans more panels than are left, it repeats the last.
  [[nodiscard]] Sym first_column(const Corner& corner, int vector) const {
    const int width = product_.panel;
    const int within = vector * tile_.lanes;
    if (width == 0 || within < width) return corner.panel * tile_.columns() + within;
    const Sym panel = corner.panel * (tile_.columns() / width) + within / width;
    return min(panel, ceil_div(product_.column.extent, width) - 1) * width + within % width;
  }

  Exprs right_operands(const Corner& corner) {
    Exprs operands;
    for (int i = 0; i < tile_.vectors; ++i) {
      const Sym column = first_column(corner, i) + builder_.lane().index;
      Expr operand = at(corner, 0, column, product_.right);
      if (product_.panel == 0) {
        const Expr exists = expr::apply(ir::ScalarOp::Lt,
                                        {expr::index(column), expr::index(product_.column.extent)});
        operand = expr::guard(exists, operand, expr::real(dtype_, 0));
      }
      operands.push_back(operand);
    }
    return operands;
  }

  /// Weights mostly come from far away. The tiles that use one panel take turns to fetch the next.
  void prefetch_next_panel(const Corner& corner, const Sym& step) {
    if (product_.panel == 0 || are_rows_outer() || typical(row_tiles_) < 2) return;
    const std::int64_t line = kCacheLineBytes / element_bytes();
    const std::int64_t share = (tile_.columns() + typical(row_tiles_) - 1) / typical(row_tiles_);
    const Expr first = at(corner, 0, corner.panel * tile_.columns(), product_.right);
    const Sym panel = Substitution::unflatten(builder_.free(), product_.depth, 0)(first->index);
    const Sym next = panel + depth_ * tile_.columns() + (corner.row_tile * depth_ + step) * share;
    for (std::int64_t i = 0; i < share; i += line) builder_.prefetch(first->slot, next + i);
  }

  void for_each_step(Syms steps, const std::function<void(const Syms&)>& body) {
    if (steps.size() == product_.depth.size()) return body(steps);
    builder_.loop(product_.depth[steps.size()].extent, false, [&](const Sym& step) {
      steps.push_back(step);
      for_each_step(steps, body);
    });
  }

  /// Leaves the tile's sums in scratch memory. A number of rows that is known only at run time is
  /// often 1, as in each step of decoding: a lone row then has code of its own.
  void multiply(const Corner& corner) {
    const auto multiply_rows = [&](int height, const Sym& trips) {
      builder_.loop(trips, false, [&](const Sym&) {
        // What the stores keep in registers from task to task would push out the sums.
        builder_.routine([&] { spill(accumulate(corner, height)); });
      });
    };
    if (tile_.rows == 1 || known_le(tile_.rows, rows_)) return multiply_rows(tile_.rows, 1);
    const Sym has_several = min(rows_ - first_row(corner) - 1, 1);
    multiply_rows(1, 1 - has_several);
    multiply_rows(tile_.rows, has_several);
  }

  /// Returns the sums of the tile's first `height` rows, row by row.
  Exprs accumulate(const Corner& corner, int height) {
    std::vector<ir::Assignment> updates;
    Exprs sums;
    for (int i = 0; i < height * tile_.vectors; ++i) {
      sums.push_back(builder_.local(dtype_, true));
      updates.push_back({sums.back(), expr::real(dtype_, 0)});
    }
    builder_.assign(updates);
    Syms indices;
    for (const Axis& axis : product_.depth) indices.push_back(axis.index);
    const Exprs lefts = left_operands(corner, height);
    const Exprs rights = right_operands(corner);
    for_each_step({}, [&](const Syms& steps) {
      Substitution at_step(builder_.free(), indices, steps);
      prefetch_next_panel(corner, at_step(flat_position(product_.depth)));
      for (std::size_t i = 0; i < sums.size(); ++i) {
        updates[i].value = expr::apply(
            ir::ScalarOp::MulAdd,
            {at_step(lefts[i / rights.size()]), at_step(rights[i % rights.size()]), sums[i]});
      }
      builder_.assign(updates);
    });
    return sums;
  }

  void spill(const Exprs& sums) {
    Stores spills;
    for (const Expr& sum : sums) {
      spills.push_back(
          {spilled_, std::ssize(spills) * tile_.lanes + builder_.lane().index, {}, sum});
    }
    builder_.store(std::move(spills));
  }

  /// Loops over the spilled tile, so that the code of the stores is not repeated for each sum.
  void finish(const Corner& corner) {
    const Sym top = corner.row_tile * tile_.rows;
    const Sym left = corner.panel * tile_.columns();
    const Axis row = builder_.fresh().make(min(tile_.rows, rows_ - top));
    const Axis column = builder_.fresh().make(min(tile_.columns(), product_.column.extent - left));
    const Sym offset = (top - first_row(corner) + row.index) * tile_.columns() + column.index;
    Stores stores = at(corner, top + row.index, left + column.index, kernel_.stores);
    replace(stores, {{expr::product(dtype_), expr::load(dtype_, spilled_, offset)}});
    const int cost = cost_along(roots_of(stores), column.index, builder_.free());
    const LoopPlans loops{{row}, {column, true, largest_divisor(tile_.vectors, copy_limit(cost))}};
    lower(builder_, std::move(stores), loops);
  }

  NestBuilder& builder_;
  const ir::Kernel& kernel_;
  const ir::Contraction& product_;
  const Tile tile_;
  const DType dtype_;
  const Sym rows_;
  const Sym depth_;
  const Sym row_tiles_;
  const Sym panels_;
  const int spilled_;  ///< The slot of the scratch memory for a tile.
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
