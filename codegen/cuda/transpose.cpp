#include <fmt/format.h>

#include <algorithm>

#include "codegen/cuda/scalars.h"
#include "codegen/cuda/schedule.h"
#include "codegen/cuda/skeletons.h"

namespace braze::codegen::cuda {
namespace {

using namespace ir;

constexpr int kSide = kWarpSize;
constexpr int kWarps = 8;
/// As many tiles of float64 fit into the 48 KB that a block may declare.
constexpr std::size_t kMostTiles = 4;
/// Along a shorter axis most of a tile would be empty, and the cache does as well.
constexpr int kShortestSide = 16;

bool is_plain_map(const Kernel& kernel) {
  bool is_plain = std::ranges::all_of(kernel.stores, [&](const Store& store) {
    return store.offset.uses(kernel.axes.back().index);
  });
  for_each_part(roots_of(kernel),
                [&](const Expr& part) { is_plain &= part->kind != ExprNode::Kind::Reduce; });
  return is_plain;
}

/// The loads that are contiguous along `down`, and far from it along `across`.
std::vector<Expr> loads_along(const Axis& down, const Axis& across, const Stores& stores) {
  std::vector<Expr> loads;
  for_each_certain_part(roots_of(stores), [&](const Expr& part) {
    if (part->kind != ExprNode::Kind::Load || !part->operands.empty()) return true;
    const std::optional<Sym> stride = part->index.coefficient_of(across.index);
    if (part->index.coefficient_of(down.index) == 1 && stride && likely(*stride) >= kShortestSide &&
        loads.size() < kMostTiles) {
      loads.push_back(part);
    }
    return true;
  });
  return loads;
}

class TileWriter {
 public:
  TileWriter(const Kernel& kernel, Axis down, Axis across)
      : printer_(kernel), down_(std::move(down)), across_(std::move(across)) {}

  KernelSource write(const Axes& others, Stores stores, const std::string& name) {
    const Sym columns = ceil_div(across_.extent, kSide);
    const Sym rows = ceil_div(down_.extent, kSide);
    const Sym blocks = count_of(others) * rows * columns;
    if (blocks == 0) return printer_.finish(name, kSide * kWarps, blocks);
    const Sym block = printer_.new_index(blocks, "blockIdx.x");
    lane_ = printer_.new_index(kSide, fmt::format("threadIdx.x % {}", kSide));
    warp_ = printer_.new_index(kWarps, fmt::format("threadIdx.x / {}", kSide));
    left_ = mod(block, columns) * kSide;
    top_ = mod(floor_div(block, columns), rows) * kSide;
    stores = Space(others, stores).at(stores, floor_div(floor_div(block, columns), rows));

    const std::vector<Expr> loads = loads_along(down_, across_, stores);
    for (const Expr& load : loads) fill_tile(load);
    printer_.line("__syncthreads();");
    for (int row = 0; row < kSide; row += kWarps) store_row(stores, loads, warp_ + row);
    return printer_.finish(name, kSide * kWarps, blocks);
  }

 private:
  /// `value` at a place in the tile. Places beyond the edge repeat the edge.
  Store at(const Store& value, const Sym& row, const Sym& column) const {
    return substitute(substitute(value, down_.index, min(top_ + row, down_.extent - 1)),
                      across_.index, min(left_ + column, across_.extent - 1));
  }

  std::string cell(std::size_t tile, const Sym& row, const Sym& column) {
    return fmt::format("{}[{}][{}]", tiles_[tile], printer_.index(row), printer_.index(column));
  }

  void fill_tile(const Expr& load) {
    // The odd length puts the cells of a column into different banks.
    printer_.line(fmt::format("__shared__ {} {}[{}][{}];", value_type(load->dtype),
                              tiles_.emplace_back(printer_.fresh("tile")), kSide, kSide + 1));
    std::vector<Expr> values;
    for (int column = 0; column < kSide; column += kWarps) {
      values.push_back(at({.value = load}, lane_, warp_ + column).value);
    }
    printer_.compute(values);
    for (int column = 0; const Expr& value : values) {
      printer_.line(fmt::format("{} = {};", cell(tiles_.size() - 1, lane_, warp_ + column),
                                printer_.value(value)));
      column += kWarps;
    }
  }

  void store_row(const Stores& stores, const std::vector<Expr>& loads, const Sym& row) {
    printer_.open(fmt::format("if ({} < {} && {} < {})", printer_.index(top_ + row),
                              printer_.index(down_.extent), printer_.index(left_ + lane_),
                              printer_.index(across_.extent)));
    printer_.bind(down_.index, printer_.index(top_ + row));
    printer_.bind(across_.index, printer_.index(left_ + lane_));
    for (std::size_t tile = 0; tile < loads.size(); ++tile) {
      printer_.define(loads[tile], cell(tile, row, lane_));
    }
    printer_.store(stores);
    printer_.close();
  }

  Printer printer_;
  Axis down_;    ///< Along which the tiles are read.
  Axis across_;  ///< Along which they are written.
  Sym lane_, warp_, top_, left_;
  std::vector<std::string> tiles_;
};

}  // namespace

std::optional<KernelSource> generate_transpose(const Kernel& kernel, const std::string& name) {
  if (kernel.axes.size() < 2 || !is_plain_map(kernel)) return std::nullopt;
  const Space space(kernel.axes, kernel.stores);
  const auto [axes, stores] = space.merged(kernel.stores);
  for (std::size_t i = 0; i + 1 < axes.size(); ++i) {
    if (std::min(likely(axes[i].extent), likely(axes.back().extent)) < kShortestSide ||
        loads_along(axes[i], axes.back(), stores).empty()) {
      continue;
    }
    Axes others(axes.begin(), axes.end() - 1);
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    return TileWriter(kernel, axes[i], axes.back()).write(others, stores, name);
  }
  return std::nullopt;
}

}  // namespace braze::codegen::cuda
