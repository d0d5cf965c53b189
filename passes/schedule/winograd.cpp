#include "passes/schedule/winograd.h"

#include "passes/schedule/cost.h"
#include "passes/schedule/lowering.h"
#include "passes/schedule/register_tile.h"
#include "passes/schedule/winograd_tiles.h"
#include "runtime/fail.h"

namespace braze::passes::scheduling {
namespace {

namespace expr = ir::expr;
using namespace winograd;
using ir::ScalarOp;

struct Task {
  Block block;
  Sym panel;
};

class WinogradLowering {
 public:
  WinogradLowering(NestBuilder& builder, const ir::Kernel& kernel, const Plan& plan)
      : builder_(builder),
        kernel_(kernel),
        product_(*kernel.contraction),
        plan_(plan),
        shape_(plan.shape),
        tiles_(builder, product_, plan),
        taps_{shape_.down.tap, shape_.across.tap},
        lane_(builder.lane().index),
        width_(plan.columns()),
        panels_(ceil_div(product_.column.extent, width_)),
        weights_(scratch(plan.chunk * kPoints * width_)),
        sums_(scratch(static_cast<int>(sum_place(shape_.points(), plan.rows).constant()))),
        outputs_(scratch(shape_.down.outputs() * shape_.across.outputs() * width_)) {}

  void run() {
    loop(plan_.rows * plan_.vectors, [&](const Sym& vector) {
      const Expr zeros = load(sums_, sum_place(shape_.points(), 0), vector);
      builder_.store({{sums_, zeros->index, {}, expr::real(kFloat, 0)}});
    });
    // A thread keeps the transformed inputs for as long as its tasks are of one block.
    const Expr held = expr::load(DType::Int64, builder_.scratch(DType::Int64, 1), 0);
    builder_.store({{held->slot, 0, {}, expr::index(-1)}});
    builder_.loop(tiles_.blocks() * panels_, true, [&](const Sym& trip) {
      const Sym block = floor_div(trip, panels_);
      const Task task{tiles_.block(block), mod(trip, panels_)};
      builder_.when(expr::apply(ScalarOp::Ne, {held, expr::index(block)}), [&] {
        builder_.routine([&] { tiles_.transform(task.block); });
        builder_.store({{held->slot, 0, {}, expr::index(block)}});
      });
      loop(plan_.chunks(), [&](const Sym& chunk) {
        loop(shape_.down.points(), [&](const Sym& row) { multiply(task, chunk, row); });
      });
      builder_.routine([&] { loop(task.block.count, [&](const Sym& i) { finish(task, i); }); });
    });
  }

 private:
  int scratch(int elements) { return builder_.scratch(kFloat, elements); }

  void loop(const Sym& count, const std::function<void(const Sym&)>& body) {
    builder_.loop(count, false, body);
  }

  template <class T>
  T at(const Axes& axes, const Sym& position, const T& value) {
    return Substitution::unflatten(builder_.free(), axes, position)(value);
  }

  [[nodiscard]] Sym sum_place(const Sym& point, const Sym& tile) const {
    return point * (plan_.block() * width_ + kLineElements) + tile * width_;
  }

  [[nodiscard]] Sym weight_place(const Sym& channel, const Sym& point) const {
    return (channel * kPoints + point) * width_;
  }

  /// One vector of a row in scratch memory.
  [[nodiscard]] Expr load(int slot, const Sym& row, const Sym& vector) const {
    return expr::load(kFloat, slot, row + vector * plan_.lanes + lane_);
  }

  /// A vector of the right operand, in terms of the depth.
  Expr right(const Task& task, const Sym& vector) {
    const Sym column = task.panel * width_ + vector * plan_.lanes + lane_;
    return at({product_.column}, column, at(product_.batch, task.block.batch, product_.right));
  }

  /// In terms of the taps alone.
  Expr right(const Task& task, const Sym& vector, const Sym& chunk, const Sym& channel) {
    const Sym first = mod(chunk, plan_.chunks_per_plane()) * plan_.chunk;
    return at(shape_.planes, floor_div(chunk, plan_.chunks_per_plane()),
              at({shape_.channel}, first + channel, right(task, vector)));
  }

  [[nodiscard]] Sym channels_in(const Sym& chunk) const {
    const Sym& channels = shape_.channel.extent;
    if (exact_div(channels, plan_.chunk)) return plan_.chunk;
    return min(plan_.chunk, channels - mod(chunk, plan_.chunks_per_plane()) * plan_.chunk);
  }

  /// At one row of points, whose transformed weights take a sixth of the cache that all would.
  void multiply(const Task& task, const Sym& chunk, const Sym& row) {
    builder_.routine([&] {
      for (int i = 0; i < shape_.down.points(); ++i) {
        builder_.when(expr::apply(ScalarOp::Eq, {expr::index(row), expr::index(i)}),
                      [&] { prepare_weights(task, chunk, i); });
      }
    });
    builder_.routine([&] {
      loop(kPoints, [&](const Sym& j) {
        loop(task.block.groups,
             [&](const Sym& group) { multiply_group(task, chunk, row, j, group); });
      });
    });
  }

  void prepare_weights(const Task& task, const Sym& chunk, int row) {
    loop(channels_in(chunk), [&](const Sym& channel) {
      loop(plan_.vectors, [&](const Sym& vector) {
        const Expr weight = right(task, vector, chunk, channel);
        Exprs values(points_of(taps_).constant());
        for (int tap = 0; tap < std::ssize(values); ++tap) values[tap] = at(taps_, tap, weight);
        values = transform_grid(values, shape_.across.taps(), transform_weights, transform_weights);
        const auto first = values.begin() + std::ptrdiff_t{row} * kPoints;
        store_rows(builder_, {first, first + kPoints}, 1, weights_,
                   weight_place(channel, 0) + vector * plan_.lanes, width_);
      });
    });
  }

  void multiply_group(const Task& task, const Sym& chunk, const Sym& row, const Sym& j,
                      const Sym& group) {
    const Sym point = row * kPoints + j;
    const Sym first = group * plan_.rows;
    const Axis channel = builder_.fresh().make(channels_in(chunk));
    const Sym zeros = sum_place(shape_.points(), 0);
    const Sym start = zeros + min(chunk, 1) * (sum_place(point, first) - zeros);
    RegisterTile tile{.depth = {channel}};
    for (int i = 0; i < plan_.rows; ++i) {
      tile.lefts.push_back(tiles_.transformed(chunk, point, first + i, channel.index));
      for (int vector = 0; vector < plan_.vectors; ++vector) {
        tile.start.push_back(load(sums_, start + i * width_, vector));
      }
    }
    for (int vector = 0; vector < plan_.vectors; ++vector) {
      tile.rights.push_back(load(weights_, weight_place(channel.index, j), vector));
    }
    tile.prefetch = [&](const Sym& step) {
      prefetch_weights(task, chunk, point * plan_.groups + group, step);
    };
    store_rows(builder_, accumulate(builder_, tile), plan_.vectors, sums_, sum_place(point, first),
               width_);
  }

  /// The register tiles of one chunk take turns to fetch the weights of the next.
  void prefetch_weights(Task task, const Sym& chunk, const Sym& turn, const Sym& step) {
    const std::int64_t taps = points_of(taps_).constant();
    const std::int64_t turns = std::int64_t{shape_.points()} * plan_.groups / taps;
    const std::int64_t share = (width_ + turns - 1) / turns;
    task.panel = mod(task.panel + floor_div(chunk + 1, plan_.chunks()), panels_);
    const Expr next = at(taps_, min(floor_div(turn, turns), taps - 1),
                         right(task, 0, mod(chunk + 1, plan_.chunks()), 0));
    ir::for_each_part({&next, 1}, [&](const Expr& part) {
      if (part->kind != ExprNode::Kind::Load) return;
      const Sym first =
          part->index.substitute(lane_, 0) + (mod(turn, turns) * plan_.chunk + step) * share;
      for (int i = 0; i < share; i += kLineElements) builder_.prefetch(part->slot, first + i);
    });
  }

  void finish(const Task& task, const Sym& i) {
    const ImageTile tile = tiles_.tile(task.block, i);
    builder_.when(tiles_.is_balanced(i), [&] { interpolate(i); });
    builder_.when(expr::apply(ScalarOp::Not, {tiles_.is_balanced(i)}),
                  [&] { builder_.routine([&] { convolve_directly(task, tile); }); });

    const Sym left = task.panel * width_;
    const Axis y = builder_.fresh().make(tile.down.outputs);
    const Axis x = builder_.fresh().make(tile.across.outputs);
    const Axis column = builder_.fresh().make(min(width_, product_.column.extent - left));
    Stores stores = tiles_.at_pixel(tile, tile.down.output(y.index), tile.across.output(x.index))(
        at({product_.column}, left + column.index, kernel_.stores));
    const Sym place = (y.index * shape_.across.outputs() + x.index) * width_ + column.index;
    replace(stores, {{expr::product(kFloat), expr::load(kFloat, outputs_, place)}});
    const int cost = cost_along(roots_of(stores), column.index, builder_.free());
    const int copies = largest_divisor(plan_.vectors, copy_limit(cost));
    lower(builder_, std::move(stores), LoopPlans{{y}, {x}, {column, true, copies}});
  }

  void interpolate(const Sym& i) {
    const auto along = [](const Window& window) {
      return [&](const Exprs& sums) { return transform_products(sums, window.outputs()); };
    };
    loop(plan_.vectors, [&](const Sym& vector) {
      Exprs sums(shape_.points());
      for (int point = 0; point < shape_.points(); ++point) {
        sums[point] = load(sums_, sum_place(point, i), vector);
      }
      store_rows(builder_, transform_grid(sums, kPoints, along(shape_.down), along(shape_.across)),
                 1, outputs_, vector * plan_.lanes, width_);
    });
  }

  void convolve_directly(const Task& task, const ImageTile& tile) {
    loop(tile.down.outputs, [&](const Sym& y) {
      RegisterTile row{.depth = product_.depth, .lefts = tiles_.copy_inputs(tile, y)};
      for (int vector = 0; vector < plan_.vectors; ++vector) {
        row.rights.push_back(right(task, vector));
      }
      store_rows(builder_, accumulate(builder_, row), plan_.vectors, outputs_,
                 y * shape_.across.outputs() * width_, width_);
    });
  }

  NestBuilder& builder_;
  const ir::Kernel& kernel_;
  const ir::Contraction& product_;
  const Plan& plan_;
  const Convolution& shape_;
  Tiles tiles_;
  const Axes taps_;
  const Sym lane_;
  const int width_;
  const Sym panels_;
  // The slots of scratch memory.
  const int weights_;  ///< [channel][point of one row][column]
  const int sums_;     ///< [point][tile][column], and then a register tile of zeros.
  const int outputs_;  ///< [y][x][column], of one tile.
};

}  // namespace

ir::LoopNest schedule_winograd(const ir::Kernel& kernel, const ir::Target& target) {
  const std::optional<Plan> plan = plan_for(kernel, target);
  BRAZE_ASSERT(plan && kernel.contraction->panel != 0);
  NestBuilder builder(kernel, plan->lanes);
  WinogradLowering(builder, kernel, *plan).run();
  return builder.finish();
}

}  // namespace braze::passes::scheduling
