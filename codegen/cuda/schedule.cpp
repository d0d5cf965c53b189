#include "codegen/cuda/schedule.h"

#include <algorithm>
#include <bit>

namespace braze::codegen::cuda {
namespace {

using namespace ir;
using Kind = ExprNode::Kind;

constexpr int kBlock = 256;
/// A larger block would leave each thread fewer than 128 registers.
constexpr int kRoomyBlock = 512;
constexpr int kLargestBlock = 1024;
/// A smaller launch is bound by latency, which wider threads would only add to.
constexpr std::int64_t kWorthVectors = 1 << 13;
/// What a thread of a team takes of a row, so that several loads are in flight.
constexpr int kPointsPerThread = 16;
/// Bounds unrolled code, in the units of `cost_of`.
constexpr int kMostCode = 3072;
/// Code that surely fits the 64 registers of the largest block.
constexpr int kLightCode = 64;

std::int64_t points_in(std::span<const Axis> axes) {
  return likely(count_of({axes.begin(), axes.end()}));
}

/// One loop within a row.
struct Sweep {
  Axes axes;
  Stores stores;
  bool writes;
};

class Chooser {
 public:
  explicit Chooser(const Kernel& kernel) : kernel_(kernel), axes_(kernel.axes) {
    for_each_part(ir::roots_of(kernel), [&](const Expr& part) {
      if (part->kind == Kind::Reduce) reductions_.push_back(part);
      cost_ += part->kind == Kind::Apply ? cost_of(part->op) : part->kind == Kind::Guard ? 4 : 1;
      if (part->dtype == DType::Float64 && part->kind == Kind::Apply) cost_ += cost_of(part->op);
    });
  }

  Schedule run() {
    const auto middle = axes_.begin() + static_cast<std::ptrdiff_t>(count_row_axes());
    schedule_.rows = {axes_.begin(), middle};
    schedule_.within = {middle, axes_.end()};
    std::erase_if(schedule_.rows, [](const Axis& axis) { return axis.extent == 1; });
    rows_ = points_in(schedule_.rows);
    const Sweep sweep = longest_sweep();
    if (!sweep.writes) order_rows(sweep);
    if (is_best_along(sweep)) {
      share_along(sweep);
    } else {
      share_across(sweep);
    }
    limit_unrolling(sweep);
    return schedule_;
  }

 private:
  std::size_t depth_of(const Expr& part) { return ir::depth_of(free_.of(part), axes_); }

  bool uses_any(const Expr& part, const Axes& axes) {
    return ir::depth_of(free_.of(part), axes) != 0;
  }

  /// The points of the longest loop nest that lies within the outermost `depth` axes.
  std::int64_t work_within(std::size_t depth) {
    std::int64_t work = points_in(std::span(axes_).subspan(depth));
    for (const Expr& reduction : reductions_) {
      const std::size_t own = depth_of(reduction);
      if (own < depth) continue;
      Axes loops = reduction->axes;
      for (std::size_t i = depth; i < own; ++i) loops.push_back(axes_[i]);
      work = std::max(work, points_in(loops));
    }
    return work;
  }

  /// Rows end where a store or a reduction stands, so that neither is repeated, unless repeating a
  /// short reduction puts idle threads to work.
  std::size_t count_row_axes() {
    std::size_t most = axes_.size();
    for (const Store& store : kernel_.stores) {
      most = std::min(most, ir::depth_of(free_.of(store), axes_));
    }
    constexpr std::int64_t kNegligible = 16;
    const std::span axes(axes_);
    for (std::size_t depth = 0; depth < most; ++depth) {
      std::int64_t repeated = 0;
      for (const Expr& reduction : reductions_) {
        if (depth_of(reduction) <= depth) repeated += points_in(reduction->axes);
      }
      const bool is_short = repeated <= std::max(kNegligible, work_within(depth + 1));
      const bool is_idle = points_in(axes.first(depth)) * kBlock < kEnoughThreads &&
                           work_within(depth) > kLargestBlock * 4;
      if (repeated != 0 && !(is_short && is_idle)) return depth;
    }
    return most;
  }

  Sweep longest_sweep() {
    Sweep longest{schedule_.within, kernel_.stores, true};
    for (const Expr& reduction : reductions_) {
      if (points_in(reduction->axes) <= points_in(longest.axes)) continue;
      longest = {in_memory_order(reduction), {{.value = reduction->operands[0]}}, false};
    }
    return longest;
  }

  /// A reduction reads more than it writes, so its rows follow what it reads through memory.
  void order_rows(const Sweep& sweep) {
    Axes& rows = schedule_.rows;
    for (const Access& load : accesses_of(sweep.stores, false)) {
      const auto stride = [&](const Axis& axis) {
        return std::abs(estimate(load.offset.coefficient_of(axis.index).value_or(0)));
      };
      const auto moves = [&](const Axis& axis) { return stride(axis) != 0; };
      if (std::ranges::all_of(rows, moves) && std::ranges::any_of(sweep.axes, moves)) {
        std::ranges::stable_sort(rows, std::greater(), stride);
        return;
      }
    }
  }

  /// Whether memory is contiguous along the sweep, rather than from one row to the next.
  bool is_best_along(const Sweep& sweep) const {
    if (points_in(sweep.axes) == 1) return false;
    if (schedule_.rows.empty()) return true;
    const Axis run = Space(sweep.axes, sweep.stores).innermost();
    const bool is_window = likely(run.extent) < std::min<std::int64_t>(8, points_in(sweep.axes));
    int along = 0;
    int across = 0;
    for (const Access& access : accesses_of(sweep.stores, sweep.writes)) {
      const auto is_used = [&](const Axis& axis) { return access.offset.uses(axis.index); };
      if (std::ranges::none_of(sweep.axes, is_used)) continue;
      if (access.is_contiguous_along(schedule_.rows.back().index)) {
        ++across;
      } else if (access.is_contiguous_along(run.index) && is_used(schedule_.rows.back())) {
        ++along;
      }
    }
    return !is_window && along >= across;
  }

  /// How many of the largest elements that are contiguous along `index` fill a vector.
  int width_along(const Sym& index, const Sweep& sweep) const {
    int largest = 0;
    for (const Access& access : accesses_of(sweep.stores, sweep.writes)) {
      if (access.is_contiguous_along(index))
        largest = std::max<int>(largest, size_of(access.dtype));
    }
    int width = largest == 0 ? 1 : kVectorBytes / std::max(largest, 2);
    while (width > 1 && width * cost_ > kMostCode) width /= 2;
    return width;
  }

  void share_along(const Sweep& sweep) {
    const Sym count = count_of(sweep.axes);
    const std::int64_t length = likely(count);
    schedule_.width = width_along(Space(sweep.axes, sweep.stores).innermost().index, sweep);
    int& team = schedule_.team;
    team = power_of_two_for((length + kPointsPerThread - 1) / kPointsPerThread, kRoomyBlock);
    if (team == 2 * kWarpSize) team = kWarpSize;  // Which needs no barrier.
    // A length that is not known may well be long.
    if (!count.is_constant()) team = std::max(team, rows_ < kWarpSize ? kRoomyBlock : kWarpSize);
    while (rows_ * team < kEnoughThreads / 4 && team * schedule_.width < length &&
           team < kRoomyBlock) {
      team *= 2;
    }
    // The fewer rows are under way at once, the likelier each stays in the cache between passes.
    if (length > 2 * kPointsPerThread * kRoomyBlock && cost_ < kLightCode) team = kLargestBlock;
    schedule_.threads = std::max({team, kWarpSize, power_of_two_for(rows_ * team, kBlock / 2)});
    if (!count_of(schedule_.rows).is_constant()) schedule_.threads = std::max(team, kBlock / 2);
  }

  void share_across(const Sweep& sweep) {
    constexpr int kLeastPerThread = 8;
    const Sym count = count_of(schedule_.rows);
    const int side_by_side = power_of_two_for(rows_, kWarpSize);
    schedule_.is_across = true;
    int& team = schedule_.team;
    while (rows_ * team < kEnoughThreads && 2 * team * kLeastPerThread <= points_in(sweep.axes) &&
           team * side_by_side < kRoomyBlock) {
      team *= 2;
    }
    schedule_.threads =
        std::max({team * side_by_side, kWarpSize, power_of_two_for(rows_ * team, kBlock)});
    if (!count.is_constant()) schedule_.threads = std::max(schedule_.threads, kBlock);
    if (schedule_.rows.empty()) return;

    const int width = width_along(schedule_.rows.back().index, {axes_, kernel_.stores, true});
    const bool is_map = reductions_.empty() && points_in(sweep.axes) == 1;
    const bool is_large =
        is_map ? rows_ >= kWorthVectors || !count.is_constant() : rows_ * team >= kEnoughThreads;
    if (is_large && (team == 1 || exact_div(schedule_.rows.back().extent, width))) {
      schedule_.rows_per_team = width;
    }
  }

  void limit_unrolling(const Sweep& sweep) {
    // A point holds what it loads, and at least two values of the widest type.
    int words = 0;
    for (const Access& access : accesses_of(kernel_.stores, false)) {
      const auto is_used = [&](const Axis& axis) { return access.offset.uses(axis.index); };
      if (std::ranges::any_of(sweep.axes, is_used)) words += size_of(access.dtype) == 8 ? 2 : 1;
    }
    words = std::max(words, 2);
    for_each_part(ir::roots_of(kernel_), [&](const Expr& part) {
      if (part->dtype == DType::Float64 && uses_any(part, sweep.axes)) words = std::max(words, 4);
    });
    const int registers = schedule_.threads == kLargestBlock ? 16
                          : schedule_.threads == kRoomyBlock ? 64
                                                             : 128;
    const int most = std::min(registers / words, kMostCode / cost_);
    schedule_.most_unrolled = std::clamp(most / schedule_.rows_per_team, 1, 2 * kPointsPerThread);
  }

  const Kernel& kernel_;
  const Axes& axes_;
  FreeIndices free_;
  std::vector<Expr> reductions_;
  int cost_ = 1;  ///< Of the code for one point.
  std::int64_t rows_ = 1;
  Schedule schedule_;
};

}  // namespace

std::int64_t likely(const Sym& count) {
  return std::clamp<std::int64_t>(estimate(count), 1, kMaxSize);
}

int power_of_two_for(std::int64_t count, int most) {
  return static_cast<int>(std::bit_ceil<std::uint64_t>(std::min<std::int64_t>(count, most)));
}

Axes in_memory_order(const Expr& reduction) {
  Axes axes = reduction->axes;
  const std::vector<Access> loads = accesses_of({{.value = reduction->operands[0]}}, false);
  const auto votes = [&](const Axis& axis) {
    return std::ranges::count_if(
        loads, [&](const Access& load) { return load.is_contiguous_along(axis.index); });
  };
  std::ranges::stable_sort(axes, {}, votes);
  return axes;
}

Schedule choose_schedule(const Kernel& kernel) { return Chooser(kernel).run(); }

}  // namespace braze::codegen::cuda
