#include "passes/schedule/winograd_plan.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "runtime/stack.h"

namespace braze::passes::scheduling::winograd {
namespace {

constexpr int kLeastTaps = 3;
constexpr int kMostTaps = 5;
constexpr int kMostRows = 14;
constexpr int kMostVectors = 4;
constexpr int kMostGroups = 16;
/// Scratch memory of this size stays in the second-level cache.
constexpr double kCachedBytes = 864 << 10;
constexpr double kMostScratchBytes = runtime::kKernelStack - (256 << 10);
/// What the transform must gain to be worth its rounding and its code.
constexpr double kLeastGain = 1.15;

/// The offset of the first load in `value` that depends on `index`.
Sym offset_using(const Expr& value, const Sym& index) {
  std::optional<Sym> found;
  ir::for_each_part({&value, 1}, [&](const Expr& part) {
    if (!found && part->kind == ExprNode::Kind::Load && part->index.uses(index))
      found = part->index;
  });
  return found.value_or(0);
}

std::optional<Window> as_window(const Expr& left, const Axis& row, const Axis& tap) {
  if (!tap.extent.is_constant() || tap.extent.constant() < kLeastTaps ||
      tap.extent.constant() > kMostTaps || row.extent == 1) {
    return std::nullopt;
  }
  const Sym offset = offset_using(left, tap.index);
  const std::optional<Sym> row_stride = offset.coefficient_of(row.index);
  const std::optional<Sym> tap_stride = offset.coefficient_of(tap.index);
  if (!row_stride || !tap_stride || *row_stride == 0) return std::nullopt;
  const std::optional<Sym> dilation = exact_div(*tap_stride, *row_stride);
  if (!dilation || !dilation->is_constant() || dilation->constant() < 1) return std::nullopt;
  // With fewer rows, there would be inputs between the taps that no output reads.
  if (*dilation != 1 && !known_le(*dilation, row.extent)) return std::nullopt;
  ir::FreeIndices free;
  Substitution slide(free, {row.index, tap.index}, {row.index + *dilation * tap.index, 0});
  if (slide(left) != left) return std::nullopt;
  return Window{row, tap, dilation->constant()};
}

/// Takes the innermost window out of the images and the planes.
std::optional<Window> take_window(Convolution& shape, const Expr& left) {
  for (const Axis& tap : std::views::reverse(shape.planes)) {
    for (const Axis& row : std::views::reverse(shape.images)) {
      const std::optional<Window> window = as_window(left, row, tap);
      if (!window) continue;
      std::erase(shape.planes, window->tap);
      std::erase(shape.images, window->row);
      return window;
    }
  }
  return std::nullopt;
}

/// With one dimension transformed, and with two.
std::vector<Convolution> convolutions_in(const ir::Contraction& product) {
  if (product.depth.size() < 2 || product.left->dtype != DType::Float32) return {};
  if (!points_of(product.depth).is_constant() || !product.column.extent.is_constant()) return {};
  Convolution line{.images = product.rows,
                   .planes = {product.depth.begin(), product.depth.end() - 1},
                   .channel = product.depth.back()};
  const Sym& channel = line.channel.index;
  if (offset_using(product.left, channel).coefficient_of(channel) != 1) return {};
  const std::optional<Window> across = take_window(line, product.left);
  if (!across) return {};
  line.across = *across;
  Convolution square = line;
  const std::optional<Window> down = take_window(square, product.left);
  if (!down) return {line};
  square.down = *down;
  return {line, square};
}

double count_of(const Sym& extent, std::int64_t step = 1) {
  return std::ceil(static_cast<double>(typical(extent)) / static_cast<double>(step));
}

/// The transformed inputs and their sums for one panel, with one tile to spare for a direct
/// convolution, and the transformed weights.
double scratch_bytes_of(const Plan& plan) {
  const double depth = count_of(plan.chunks()) * plan.chunk;
  const double tiles = (depth + plan.columns()) * plan.shape.points() * (plan.block() + 1);
  return (tiles + kPoints * plan.chunk * plan.columns()) * sizeof(float);
}

/// Measured on an Ice Lake core, which starts two multiply-adds a cycle but hardly more than one
/// load.
double cycles_of(const Plan& plan, const Sym& columns) {
  // For each vector at each point. Each row of points reads the weights again.
  constexpr double kInputCycles = 5;
  constexpr double kOutputCycles = 4;
  const Convolution& shape = plan.shape;
  const double weight_cycles = 2.5 + shape.down.taps() * shape.across.taps() / 3.0;
  const double planes = count_of(points_of(shape.planes));
  const double depth = planes * count_of(shape.channel.extent);
  const double chunks = count_of(plan.chunks());
  const double panels = count_of(columns, plan.columns());
  const double groups = count_of(shape.tiles(), plan.rows);
  const double sums = plan.rows * plan.vectors;
  const double step = std::max({sums / 2, 4.5, (plan.rows + plan.vectors + 1) * 0.85}) + 0.5;
  const double products = groups * panels * (depth * step + chunks * (2 * sums + 20));
  const double weights = count_of(shape.tiles(), plan.block()) * panels * plan.vectors * depth;
  const double inputs = groups * plan.rows * planes * count_of(shape.channel.extent, plan.lanes);
  const double outputs = count_of(shape.tiles()) * panels * plan.vectors;
  // Inputs that leave the cache are written out, and read back for each panel.
  const double far_cycles =
      scratch_bytes_of(plan) > kCachedBytes ? (2 + panels) * plan.lanes * 0.4 : 0;
  return shape.points() * (products + weights * weight_cycles +
                           inputs * (kInputCycles + far_cycles) + outputs * kOutputCycles);
}

double direct_cycles_of(const ir::Contraction& product, int lanes) {
  constexpr double kProductCycles = 0.58;
  constexpr double kWeightCycles = 4;
  return (count_of(points_of(product.rows)) * kProductCycles + kWeightCycles) *
         count_of(points_of(product.depth)) * count_of(product.column.extent, lanes);
}

/// Whole vectors, and about equal. Short chunks keep their weights nearer; long ones spare the sums
/// a journey to the cache and back.
int chunk_for(const Plan& plan) {
  const int most = plan.shape.down.taps() == 1 ? 32 : 64;
  const Sym& channels = plan.shape.channel.extent;
  const Sym share = ceil_div(channels, ceil_div(channels, most));
  return static_cast<int>(ceil_div(share, plan.lanes).constant()) * plan.lanes;
}

}  // namespace

std::optional<Plan> plan_for(const ir::Kernel& kernel, const ir::Target& target) {
  if (kernel.attention) return std::nullopt;
  const ir::Contraction& product = *kernel.contraction;
  Plan plan{.lanes = target.vector_bytes / static_cast<int>(sizeof(float))};
  std::optional<Plan> best;
  double least = product.winograd ? HUGE_VAL : direct_cycles_of(product, plan.lanes) / kLeastGain;
  for (const Convolution& shape : convolutions_in(product)) {
    plan.shape = shape;
    for (plan.vectors = 1; plan.vectors <= kMostVectors; ++plan.vectors) {
      if (product.panel != 0 && product.panel != plan.columns()) continue;
      plan.chunk = chunk_for(plan);
      const int most_rows = std::min((target.vector_registers - 1) / plan.vectors - 1, kMostRows);
      for (plan.rows = 1; plan.rows <= most_rows; ++plan.rows) {
        for (plan.groups = 1; plan.groups <= kMostGroups; ++plan.groups) {
          if (scratch_bytes_of(plan) > kMostScratchBytes) break;
          const double cycles = cycles_of(plan, product.column.extent);
          if (cycles >= least) continue;
          best = plan;
          least = cycles;
        }
      }
    }
  }
  return best;
}

}  // namespace braze::passes::scheduling::winograd
