#include "passes/schedule/winograd_tiles.h"

namespace braze::passes::scheduling::winograd {
namespace {

namespace expr = ir::expr;
using ir::ScalarOp;

/// By how much the sum of the squares of a tile's inputs may exceed that of one pixel at its
/// centre. One pixel may thus be 180 times as large as the others.
constexpr double kMostImbalance = 1 << 15;

}  // namespace

Span::Span(const Window& window, const Sym& tile)
    : window(window),
      first(floor_div(tile, window.dilation) * (window.outputs() * window.dilation) +
            mod(tile, window.dilation)),
      outputs(min(window.outputs(), ceil_div(window.row.extent - first, window.dilation))) {}

Sym Span::input(const Sym& i) const {
  if (exact_div(window.row.extent, window.outputs() * window.dilation)) return output(i);
  return min(output(i), window.row.extent - 1 + (window.taps() - 1) * window.dilation);
}

Syms Span::centre() const {
  if (window.taps() == 1) return {0};
  // What lies beyond the middle of the last window may be padding.
  const Sym last = max(outputs, 1) - 1 + window.taps() / 2;
  return {min(2, last), min(3, last)};
}

Tiles::Tiles(NestBuilder& builder, const ir::Contraction& product, const Plan& plan)
    : builder_(builder),
      product_(product),
      plan_(plan),
      shape_(plan.shape),
      // The extra line keeps the points from sharing sets of the cache.
      point_stride_(plan.block() * plan.chunk + kLineElements),
      transformed_(builder.scratch(kFloat, place_of(plan.chunks(), 0, 0).constant())),
      balanced_(builder.scratch(DType::Bool, plan.block())),
      copy_(builder.scratch(
          kFloat, (shape_.down.taps() * kPoints * points_of(shape_.planes) * shape_.channel.extent)
                      .constant())) {}

Sym Tiles::blocks() const {
  return points_of(product_.batch) * ceil_div(shape_.tiles(), plan_.block());
}

Block Tiles::block(const Sym& number) const {
  const int size = plan_.block();
  const Sym each = ceil_div(shape_.tiles(), size);
  const Sym first = mod(number, each) * size;
  const Sym count = exact_div(shape_.tiles(), size) ? size : min(size, shape_.tiles() - first);
  return {floor_div(number, each), first, count, ceil_div(count, plan_.rows)};
}

ImageTile Tiles::tile(const Block& block, const Sym& i) const {
  const Sym row = floor_div(block.first + i, shape_.across.tiles());
  return {block.batch,
          floor_div(row, shape_.down.tiles()),
          {shape_.down, mod(row, shape_.down.tiles())},
          {shape_.across, mod(block.first + i, shape_.across.tiles())}};
}

Substitution Tiles::at_pixel(const ImageTile& tile, const Sym& y, const Sym& x) {
  Syms indices{shape_.down.row.index, shape_.across.row.index, shape_.down.tap.index,
               shape_.across.tap.index};
  Syms values{y, x, 0, 0};
  const auto fix = [&](const Axes& axes, const Sym& position) {
    const Substitution digits = Substitution::unflatten(builder_.free(), axes, position);
    for (const Axis& axis : axes) {
      indices.push_back(axis.index);
      values.push_back(digits(axis.index));
    }
  };
  fix(product_.batch, tile.batch);
  fix(shape_.images, tile.image);
  return {builder_.free(), std::move(indices), std::move(values)};
}

void Tiles::transform(const Block& block) {
  // The last group is filled up with copies of the last tile.
  builder_.loop(block.groups * plan_.rows, false, [&](const Sym& i) {
    const ImageTile source = tile(block, min(i, block.count - 1));
    const Expr energy = transform_rows(source, i);
    if (shape_.down.points() > 1) transform_columns(i);
    builder_.store({{balanced_, i, {}, has_balance(source, energy)}});
  });
}

Expr Tiles::transformed(const Sym& chunk, const Sym& point, const Sym& tile,
                        const Sym& channel) const {
  return expr::load(kFloat, transformed_, place_of(chunk, point, tile) + channel);
}

Expr Tiles::is_balanced(const Sym& tile) const { return expr::load(DType::Bool, balanced_, tile); }

Exprs Tiles::copy_inputs(const ImageTile& tile, const Sym& y) {
  const auto place = [&](const Sym& point, const Sym& plane, const Sym& channel) {
    return (point * points_of(shape_.planes) + plane) * shape_.channel.extent + channel;
  };
  builder_.loop(shape_.down.taps() * kPoints, false, [&](const Sym& point) {
    for_each_channels([&](const Channels& channels) {
      const Expr value = input(tile, y + floor_div(point, kPoints), mod(point, kPoints), channels);
      builder_.store({{copy_, place(point, channels.plane, channels.channel), {}, value}});
    });
  });
  Exprs inputs;
  for (int x = 0; x < shape_.across.outputs(); ++x) {
    const Sym point = shape_.down.tap.index * kPoints + shape_.across.tap.index + x;
    inputs.push_back(expr::load(kFloat, copy_,
                                place(point, flat_position(shape_.planes), shape_.channel.index)));
  }
  return inputs;
}

void Tiles::for_each_channels(const std::function<void(const Channels&)>& body) {
  const Sym& lane = builder_.lane().index;
  builder_.loop(points_of(shape_.planes), false, [&](const Sym& plane) {
    builder_.loop({shape_.channel, true}, [&](const Syms& channel) {
      const Sym first = channel[0] - lane;
      const Sym chunk = plane * plan_.chunks_per_plane() + floor_div(first, plan_.chunk);
      body({plane, channel[0], place_of(chunk, 0, 0) + mod(first, plan_.chunk) + lane});
    });
  });
}

Expr Tiles::input(const ImageTile& tile, const Sym& i, const Sym& j, const Channels& channels) {
  const Expr pixel = at_pixel(tile, tile.down.input(i), tile.across.input(j))(product_.left);
  return Substitution::unflatten(builder_.free(), shape_.planes, channels.plane)(
      Substitution(builder_.free(), {shape_.channel.index}, {channels.channel})(pixel));
}

Sym Tiles::place_of(const Sym& chunk, const Sym& point, const Sym& tile) const {
  return (chunk * shape_.points() + point) * point_stride_ + tile * plan_.chunk;
}

void Tiles::store_transform(const Exprs& values, const Sym& first, const Sym& stride) {
  Stores stores;
  for (const Expr& value : transform_inputs(values)) {
    stores.push_back({transformed_, first + stride * std::ssize(stores), {}, value});
  }
  builder_.store(std::move(stores));
}

/// Returns the sums of the inputs' squares, lane by lane.
Expr Tiles::transform_rows(const ImageTile& tile, const Sym& i) {
  Expr energy = new_sum();
  builder_.loop(shape_.down.points(), false, [&](const Sym& row) {
    for_each_channels([&](const Channels& channels) {
      Exprs values;
      for (int j = 0; j < kPoints; ++j) values.push_back(input(tile, row, j, channels));
      values = builder_.keep(values);
      add_squares(energy, values);
      store_transform(values, channels.place + place_of(0, row * kPoints, i), point_stride_);
    });
  });
  return energy;
}

void Tiles::transform_columns(const Sym& i) {
  builder_.loop(kPoints, false, [&](const Sym& column) {
    for_each_channels([&](const Channels& channels) {
      Exprs values;
      for (int row = 0; row < kPoints; ++row) {
        values.push_back(transformed(0, row * kPoints + column, i, channels.place));
      }
      store_transform(values, values.front()->index, kPoints * point_stride_);
    });
  });
}

/// False too if `energy` is not finite.
Expr Tiles::has_balance(const ImageTile& tile, const Expr& energy) {
  const Syms rows = tile.down.centre();
  const Syms columns = tile.across.centre();
  Exprs sums(rows.size() * columns.size());
  for (Expr& sum : sums) sum = new_sum();
  for_each_channels([&](const Channels& channels) {
    for (std::size_t k = 0; k < sums.size(); ++k) {
      const Expr value =
          input(tile, rows[k / columns.size()], columns[k % columns.size()], channels);
      add_squares(sums[k], {value});
    }
  });
  Expr holds = expr::integer(DType::Bool, 1);
  for (const Expr& sum : sums) {
    const Expr excess =
        expr::apply(ScalarOp::MulAdd, {sum, expr::real(kFloat, -kMostImbalance), energy});
    const Expr total = expr::reduce(ir::ReduceOp::Sum, {builder_.lane()}, excess);
    holds = expr::apply(ScalarOp::And,
                        {holds, expr::apply(ScalarOp::Le, {total, expr::real(kFloat, 0)})});
  }
  return holds;
}

Expr Tiles::new_sum() {
  Expr sum = builder_.local(kFloat, true);
  builder_.assign({{sum, expr::real(kFloat, 0)}});
  return sum;
}

void Tiles::add_squares(const Expr& sum, const Exprs& values) {
  Expr squares;
  for (const Expr& value : values) {
    squares = squares ? expr::apply(ScalarOp::MulAdd, {value, value, squares})
                      : expr::apply(ScalarOp::Mul, {value, value});
  }
  const Expr active =
      expr::apply(ScalarOp::Where, {builder_.active_lanes(), squares, expr::real(kFloat, 0)});
  builder_.assign({{sum, expr::apply(ScalarOp::Add, {sum, active})}});
}

}  // namespace braze::passes::scheduling::winograd
