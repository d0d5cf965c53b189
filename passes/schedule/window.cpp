#include "passes/schedule/window.h"

#include <algorithm>

#include "ir/scalar.h"
#include "passes/schedule/conditions.h"
#include "passes/schedule/nest_builder.h"
#include "passes/schedule/reduction.h"

namespace braze::passes::scheduling {
namespace {

namespace expr = ir::expr;
using Kind = ExprNode::Kind;
using ir::ReduceOp;
using ir::ScalarOp;

/// Enough to hide the latency of their sums, and few enough for 16 registers.
constexpr std::int64_t kMostPixels = 8;
/// The taps of one row are unrolled. All are added in turn, which suits only short sums.
constexpr std::int64_t kMostRowTaps = 11;
constexpr std::int64_t kMostTaps = 512;
/// All taps of a window as small as this are unrolled.
constexpr std::int64_t kFewTaps = 9;
/// A task is a band of rows in a slice of the channels, so thin that the rows which neighbouring
/// windows share stay in the first-level cache.
constexpr std::int64_t kMostBandRows = 8;
constexpr std::int64_t kMostSliceVectors = 4;
/// A long row, as of a sound, is cut into tasks as well.
constexpr std::int64_t kMostStripBlocks = 16;

/// The length of about equal pieces of `extent`.
std::int64_t piece_of(const Sym& extent, std::int64_t most) {
  if (!extent.is_constant() || extent == 0) return most;
  return ceil_div(extent, ceil_div(extent, most)).constant();
}

/// Some of the positions on an axis.
struct Stretch {
  Stretch(const Sym& extent, std::int64_t length, const Sym& number)
      : first(number * length),
        count(exact_div(extent, length) ? length : min(length, extent - first)) {}

  Sym first;
  Sym count;
};

Exprs parts_of(const Exprs& roots, Kind kind) {
  Exprs parts;
  for_each_part(roots, [&](const Expr& part) {
    if (part->kind == kind) parts.push_back(part);
  });
  return parts;
}

/// The kernel's only reduction, if that slides along the last axis but one.
Expr sliding_reduction_of(const ir::Kernel& kernel, int lanes) {
  const Exprs reductions = parts_of(ir::roots_of(kernel), Kind::Reduce);
  if (kernel.ordered || kernel.stores.size() != 1 || kernel.axes.size() < 2 ||
      reductions.size() != 1) {
    return {};
  }
  const Expr& reduction = reductions.front();
  const Axis& channel = kernel.axes.back();
  const Axis& pixel = kernel.axes.end()[-2];
  const Axis& tap = reduction->axes.back();
  const bool is_plain = reduction->reduce == ReduceOp::Sum || reduction->reduce == ReduceOp::Max;
  if (!is_plain || reduction->dtype != DType::Float32 || !tap.extent.is_constant() ||
      !known_le(tap.extent, kMostRowTaps) || !known_le(points_of(reduction->axes), kMostTaps) ||
      !known_le(lanes / 2, channel.extent) ||
      kernel.stores[0].offset.coefficient_of(channel.index) != 1) {
    return {};
  }
  ir::FreeIndices free;
  const auto is_used = [&](const Axis& axis) { return free.uses(reduction, axis.index); };
  if (!std::ranges::all_of(kernel.axes, is_used)) return {};
  bool slides = false;
  for (const Expr& load : parts_of({reduction}, Kind::Load)) {
    const std::optional<Sym> stride = load->index.coefficient_of(channel.index);
    if (stride != 0 && stride != 1) return {};
    slides |= load->index.uses(pixel.index) && load->index.uses(tap.index);
  }
  return slides ? reduction : Expr();
}

class WindowLowering {
 public:
  WindowLowering(NestBuilder& builder, const ir::Kernel& kernel, Expr reduction)
      : builder_(builder),
        kernel_(kernel),
        reduction_(std::move(reduction)),
        rows_(kernel.axes.begin(), kernel.axes.end() - 2),
        pixel_(kernel.axes.end()[-2]),
        channel_(kernel.axes.back()),
        tap_rows_(reduction_->axes.begin(), reduction_->axes.end() - 1),
        tap_(reduction_->axes.back()) {}

  void run() {
    const Sym rows = points_of(rows_);
    const Sym& width = pixel_.extent;
    const std::int64_t step = piece_of(width, kMostPixels);
    const std::int64_t band = piece_of(rows, kMostBandRows);
    const std::int64_t strip = step * kMostStripBlocks;
    // A lone row has no other to share its inputs with.
    const std::int64_t slice = piece_of(ceil_div(channel_.extent, builder_.lanes()),
                                        kMostSliceVectors * (band == 1 ? 16 : 1)) *
                               builder_.lanes();
    const Sym strips = ceil_div(width, strip);
    const Sym slices = ceil_div(channel_.extent, slice);
    builder_.loop(ceil_div(rows, band) * strips * slices, true, [&](const Sym& task) {
      const Stretch channels(channel_.extent, slice, mod(task, slices));
      const Stretch pixels(width, strip, mod(floor_div(task, slices), strips));
      const Stretch some_rows(rows, band, floor_div(task, slices * strips));
      builder_.loop(some_rows.count, false, [&](const Sym& row) {
        lower_row(some_rows.first + row, pixels, step, channels);
      });
    });
  }

 private:
  template <class T>
  T at(const Axes& axes, const Sym& position, const T& value) {
    return Substitution::unflatten(builder_.free(), axes, position)(value);
  }

  void lower_row(const Sym& row, const Stretch& pixels, std::int64_t step,
                 const Stretch& channels) {
    const Sym blocks = floor_div(pixels.count, step);
    builder_.loop(blocks, false, [&](const Sym& block) {
      lower_pixels(row, pixels.first + block * step, step, channels);
    });
    // A remainder of a known length is one more block.
    const Sym rest = mod(pixel_.extent, step);
    if (rest == 0) return;
    const std::int64_t count = rest.is_constant() ? rest.constant() : 1;
    builder_.loop(floor_div(mod(pixels.count, step), count), false, [&](const Sym& i) {
      lower_pixels(row, pixels.first + blocks * step + i, count, channels);
    });
  }

  void lower_pixels(const Sym& row, const Sym& first, std::int64_t count, const Stretch& channels) {
    builder_.loop({builder_.fresh().make(channels.count), true}, [&](const Syms& channel) {
      const auto here = [&](const auto& value) {
        return at(rows_, row, at({channel_}, channels.first + channel[0], value));
      };
      const Exprs results = reduce(here(reduction_->operands[0]), first, count);
      Stores stores;
      for (std::int64_t i = 0; i < count; ++i) {
        Stores one = kernel_.stores;
        replace(one, {{reduction_, results[i]}});
        stores.push_back(at({pixel_}, first + i, here(one[0])));
      }
      builder_.store(std::move(stores));
    });
  }

  Exprs reduce(const Expr& body, const Sym& first, std::int64_t count) {
    const DType dtype = reduction_->dtype;
    const Expr identity = expr::real(dtype, identity_of(reduction_->reduce, dtype).real);
    std::vector<ir::Assignment> results;
    for (std::int64_t i = 0; i < count; ++i) {
      results.push_back({builder_.local(dtype, true), identity});
    }
    builder_.assign(results);
    for_each_tap_row([&](const Sym& tap_row) {
      for_each_case(at(tap_rows_, tap_row, body), [&](const Expr& term) {
        for (std::int64_t i = 0; i < count; ++i) {
          const Expr of_pixel = at({pixel_}, first + i, term);
          results[i].value = results[i].local;
          for (std::int64_t tap = 0; tap < tap_.extent.constant(); ++tap) {
            results[i].value =
                combine(reduction_->reduce, results[i].value, at({tap_}, tap, of_pixel));
          }
        }
        builder_.assign(results);
      });
    });
    Exprs locals;
    for (const ir::Assignment& result : results) locals.push_back(result.local);
    return locals;
  }

  void for_each_tap_row(const std::function<void(const Sym&)>& body) {
    const Sym count = points_of(tap_rows_);
    if (!count.is_constant() || !known_le(count * tap_.extent, kFewTaps)) {
      return builder_.loop(count, false, body);
    }
    for (std::int64_t i = 0; i < count.constant(); ++i) body(i);
  }

  /// Asks once for a row of taps, rather than at each load, whether all of it is padding.
  void for_each_case(const Expr& term, const std::function<void(const Expr&)>& body) {
    const Exprs guards = parts_of({term}, Kind::Guard);
    if (guards.size() != 1) return body(term);
    const Expr always = expr::integer(DType::Bool, 1);
    Expr for_row = always;
    Expr for_tap = always;
    const Exprs& operands = guards[0]->operands;
    for (const Expr& part : conjuncts_of(operands[0])) {
      const auto is_used = [&](const Sym& index) { return builder_.free().uses(part, index); };
      const bool varies =
          is_used(pixel_.index) || is_used(tap_.index) || is_used(builder_.lane().index);
      Expr& side = varies ? for_tap : for_row;
      side = expr::apply(ScalarOp::And, {side, part});
    }
    if (for_row == always) return body(term);
    builder_.when(for_row, [&] {
      body(replaced(term, {{guards[0], expr::guard(for_tap, operands[1], operands[2])}}));
    });
    builder_.when(expr::apply(ScalarOp::Not, {for_row}),
                  [&] { body(replaced(term, {{guards[0], operands[2]}})); });
  }

  NestBuilder& builder_;
  const ir::Kernel& kernel_;
  const Expr reduction_;
  const Axes rows_;
  const Axis pixel_;
  const Axis channel_;
  const Axes tap_rows_;
  const Axis tap_;
};

}  // namespace

std::optional<ir::LoopNest> schedule_window(const ir::Kernel& kernel, const ir::Target& target) {
  const int lanes = target.vector_bytes / static_cast<int>(sizeof(float));
  const Expr reduction = sliding_reduction_of(kernel, lanes);
  if (!reduction) return std::nullopt;
  NestBuilder builder(kernel, lanes);
  WindowLowering(builder, kernel, reduction).run();
  return builder.finish();
}

}  // namespace braze::passes::scheduling
