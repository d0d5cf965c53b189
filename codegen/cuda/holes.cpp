#include "codegen/cuda/holes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "codegen/cuda/scalars.h"

namespace braze::codegen::cuda {
namespace {

using namespace ir;
using Kind = ExprNode::Kind;

constexpr std::int64_t kMostBlocks = std::numeric_limits<std::int32_t>::max();

bool is_cast(const Expr& value) {
  return value->kind == Kind::Apply && value->op == ScalarOp::Cast;
}

/// The load that `value` is, but for zeros of padding around it.
Expr plain_load_of(const Expr& value) {
  const bool is_padded =
      value->kind == Kind::Guard && value->operands[2] == expr::integer(value->dtype, 0);
  const Expr& inner = is_padded ? value->operands[1] : value;
  return inner->kind == Kind::Load && inner->operands.empty() ? inner : Expr();
}

Sym offset_read_by(const Expr& value) {
  Sym offset;
  for_each_part({&value, 1}, [&](const Expr& part) {
    if (part->kind == Kind::Load) offset = part->index;
  });
  return offset;
}

/// Whether, along `dimension`, each `width` elements of `value` are one aligned vector in memory.
bool comes_in_vectors(const Expr& value, const Dimension& dimension, int width) {
  const std::optional<Sym> chunks = exact_div(dimension.extent, width);
  if (!chunks || width > dimension.tile) return false;
  const Sym start = Sym::index(std::numeric_limits<int>::max(), *chunks) * width;
  const Expr first = dimension.at(value, start);
  const Expr load = plain_load_of(first);
  if (!load || !exact_div(load->index, width)) return false;
  for (int lane = 1; lane < width; ++lane) {
    Expr expected = expr::load(load->dtype, load->slot, load->index + lane);
    if (first != load) expected = expr::guard(first->operands[0], expected, first->operands[2]);
    if (dimension.at(value, start + lane) != expected) return false;
  }
  return true;
}

int widest_vector(const Expr& value, const Dimension& dimension, DType element) {
  int width = kVectorBytes / static_cast<int>(size_of(element));
  while (width > 1 && !comes_in_vectors(value, dimension, width)) width /= 2;
  return width;
}

/// A Product of its own for each lane of a vector.
Expr product_of_lane(DType dtype, int lane) {
  return Expr({.kind = Kind::Product, .dtype = dtype, .slot = lane});
}

}  // namespace

Dimension::Dimension(Axes all) : axes(std::move(all)), extent(1) {
  std::erase_if(axes, [](const Axis& axis) { return axis.extent == 1; });
  for (const Axis& axis : axes) extent *= axis.extent;
}

double Dimension::stride_in(const Sym& offset) const {
  const Sym index = axes.empty() ? Sym() : axes.back().index;
  const std::int64_t stride =
      axes.empty() ? 0 : estimate(offset.substitute(index, 1) - offset.substitute(index, 0));
  return stride == 0 ? std::numeric_limits<double>::infinity()
                     : std::abs(static_cast<double>(stride));
}

Expr Dimension::at(const Expr& value, const Sym& position) const {
  Expr result = value;
  Sym inner = 1;
  for (std::size_t i = axes.size(); i-- > 0;) {
    const Sym steps = floor_div(position, inner);
    const Sym index = i == 0 ? steps : mod(steps, axes[i].extent);
    result = substitute({&result, 1}, axes[i].index, index)[0];
    inner *= axes[i].extent;
  }
  return result;
}

std::optional<DType> tensor_core_source(const Expr& factor, int architecture) {
  if (factor->dtype != DType::Float32 || !is_cast(factor)) return std::nullopt;
  const DType source = factor->operands[0]->dtype;
  const bool is_taken =
      source == DType::Float16 || (source == DType::BFloat16 && architecture >= 80);
  return is_taken ? std::optional(source) : std::nullopt;
}

Factor::Factor(const Expr& wide, DType element, const Dimension& outer, const Dimension& depth)
    : value(expr::cast(element, wide)),
      outer(outer),
      depth(depth),
      shape{element, outer.tile, depth.tile} {
  const Sym offset = offset_read_by(value);
  shape.is_along_depth = depth.stride_in(offset) <= outer.stride_in(offset);
  shape.width = widest_vector(value, shape.is_along_depth ? depth : outer, element);
}

HoleWriter::HoleWriter(const Kernel& kernel, const Dimension& batch, Dimension& rows,
                       Dimension& columns, const Sym& steps)
    : kernel_(kernel),
      printer_(kernel),
      batch_(batch),
      steps_(steps),
      blocks_(batch.extent * rows.tiles() * columns.tiles()) {
  std::string number = "blockIdx.x";
  if (!known_le(blocks_, kMostBlocks)) {
    number = "block";
    printer_.open(fmt::format("for (i64 block = blockIdx.x; block < {}; block += gridDim.x)",
                              printer_.index(blocks_)));
  }
  Sym block = printer_.new_index(blocks_, number);
  // Blocks that run together share the smaller operand, and a tile of the larger one.
  const bool are_rows_fewer = estimate(rows.extent) < estimate(columns.extent);
  for (Dimension* dimension :
       are_rows_fewer ? std::array{&rows, &columns} : std::array{&columns, &rows}) {
    const Sym tile = mod(block, dimension->tiles());
    dimension->current = printer_.let(index_type(tile), printer_.index(tile), "tile");
    block = floor_div(block, dimension->tiles());
  }
  batch_index_ = printer_.new_index(batch.extent, printer_.index(block));
}

void HoleWriter::open_lambda(const std::string& name, std::string_view parameters,
                             std::string_view result) {
  printer_.open(fmt::format("const auto {} = [&]({}) -> {}", name, parameters, result));
}

Sym HoleWriter::enter(const Dimension& dimension, std::string_view local, int width,
                      std::string_view leave) {
  const Sym chunks = floor_div(dimension.extent, width);
  const std::string_view type = index_type(chunks + dimension.tile);
  const std::string position = printer_.let(
      type, fmt::format("{}({}) * {} + {}", type, dimension.current, dimension.tile / width, local),
      "at");
  if (dimension.tiles() * dimension.tile != dimension.extent) {
    printer_.line(fmt::format("if ({} >= {}) {};", position, printer_.index(chunks), leave));
  }
  return printer_.new_index(chunks, position) * width;
}

void HoleWriter::write_load(const std::string& name, const std::string& type,
                            const Factor& factor) {
  const TileShape& shape = factor.shape;
  write_alias(type, shape.type());
  open_lambda(name, fmt::format("{} step, int outer, int depth", index_type(steps_ + 1)),
              type + "::Chunk");
  const Sym outer =
      enter(factor.outer, "outer", shape.is_along_depth ? 1 : shape.width, "return {}");
  const Sym depth =
      enter(factor.depth, "depth", shape.is_along_depth ? shape.width : 1, "return {}");
  const Expr value =
      batch_.at(factor.outer.at(factor.depth.at(factor.value, depth), outer), batch_index_);
  if (shape.width == 1) {
    printer_.line(fmt::format("return {{{{{}}}}};", printer_.value(value)));
  } else if (const Expr load = plain_load_of(value)) {
    if (value != load) {
      printer_.line(fmt::format("if (!{}) return {{}};", printer_.value(value->operands[0])));
    }
    printer_.line(
        fmt::format("return *({}::Chunk*)&{};", type, printer_.element(load->slot, load->index)));
  } else {
    printer_.line("return {};");  // It has turned out to be all padding.
  }
  printer_.close(";");
}

void HoleWriter::write_element(const std::string& name, const Expr& value, const Expr& outside,
                               const Dimension& rows, const Dimension& keys, const Expr& product) {
  std::string parameters = fmt::format("{} step, int row, int key", index_type(steps_ + 1));
  if (product) parameters += fmt::format(", {} product", value_type(product->dtype));
  open_lambda(name, parameters, value_type(value->dtype));
  if (product) printer_.define(product, "product");
  const std::string leave = "return " + printer_.value(outside);
  const Sym row = enter(rows, "row", 1, leave);
  const Sym key = enter(keys, "key", 1, leave);
  const Expr element = batch_.at(rows.at(keys.at(value, key), row), batch_index_);
  printer_.line(fmt::format("return {};", printer_.value(element)));
  printer_.close(";");
}

int HoleWriter::write_finish(const Dimension& rows, const Dimension& columns, DType sum) {
  // A store's place is rewritten as a load from there would be.
  const auto place_of = [](const Store& store) {
    return expr::load(store.value->dtype, store.slot, store.offset, store.gathered);
  };
  const int width = widest_vector(place_of(kernel_.stores.back()), columns, sum);
  open_lambda("finish",
              fmt::format("int row, int chunk, Pack<{}, {}> sums", value_type(sum), width), "void");
  const Sym row = enter(rows, "row", 1, "return");
  const Sym column = enter(columns, "chunk", width, "return");
  std::vector<Store> stores;
  for (int lane = 0; lane < width; ++lane) {
    const Expr product = product_of_lane(sum, lane);
    printer_.define(product, fmt::format("sums.at[{}]", lane));
    const auto here = [&](const Expr& value) {
      const Expr own = rewrite({&value, 1}, [&](ExprNode& node) {
        if (node.kind == Kind::Product) node = *product;
      })[0];
      return batch_.at(rows.at(columns.at(own, column + lane), row), batch_index_);
    };
    for (const Store& store : kernel_.stores) {
      const Expr place = here(place_of(store));
      stores.push_back({store.slot, place->index,
                        place->operands.empty() ? Expr() : place->operands[0], here(store.value)});
    }
  }
  printer_.store(stores);
  printer_.close(";");
  return width;
}

void HoleWriter::write_alias(const std::string& name, const std::string& type) {
  printer_.line(fmt::format("using {} = {};", name, type));
}

KernelSource HoleWriter::finish(const std::string& name, const std::string& skeleton,
                                std::string_view holes, int threads, int shared_bytes) {
  const std::string steps = printer_.index(steps_);
  printer_.line(fmt::format("{}({}({}), {});", skeleton, index_type(steps_ + 1), steps, holes));
  if (!known_le(blocks_, kMostBlocks)) printer_.close();
  KernelSource source = printer_.finish(name, threads, min(blocks_, kMostBlocks), 1);
  source.dynamic_shared_bytes = shared_bytes;
  return source;
}

}  // namespace braze::codegen::cuda
