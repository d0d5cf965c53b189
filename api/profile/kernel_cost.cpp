#include "api/profile/kernel_cost.h"

#include <algorithm>
#include <map>
#include <optional>

#include "ir/free_indices.h"

namespace braze::api {
namespace {

using ir::Interval;
using ir::Sym;
using Kind = ir::ExprNode::Kind;

int flops_of(ir::ScalarOp op) {
  if (op == ir::ScalarOp::Cast || op == ir::ScalarOp::Where) return 0;
  return op == ir::ScalarOp::MulAdd ? 2 : 1;
}

/// The elements of one buffer that a launch reads, or that it writes. Accesses may overlap, as a
/// convolution's windows do, but then they lie within few offsets.
class Footprint {
 public:
  void add(double accesses, Interval offsets) {
    accesses_ += accesses;
    hull_ = {std::min(hull_.low, offsets.low), std::max(hull_.high, offsets.high)};
  }

  [[nodiscard]] double elements() const {
    return std::min(accesses_, std::max(double(hull_.high) - double(hull_.low) + 1, 0.0));
  }

 private:
  double accesses_ = 0;
  Interval hull_{Interval::kHighest, Interval::kLowest};
};

class Counter {
 public:
  Counter(const ir::Kernel& kernel, std::span<const std::int64_t> sizes)
      : kernel_(spelled_out(kernel)) {
    auto size = sizes.begin();
    for (const ir::KernelParameter& parameter : kernel.parameters) {
      if (parameter.kind == ir::KernelParameter::Kind::Size) sizes_[parameter.symbol] = *size++;
    }
  }

  /// Only the first `slots` buffers are in memory.
  KernelCost run(std::size_t slots) {
    if (points_of(kernel_.axes) == 0) return {};
    for_each_part(roots_of(kernel_), [&](const ir::Expr& part) { count(part); });
    for (const ir::Store& store : kernel_.stores) {
      written_[store.slot].add(repeats_of(free_.of(store)),
                               store.gathered ? Interval{} : range_of(store.offset));
    }
    for (auto* footprints : {&read_, &written_}) {
      footprints->erase(footprints->lower_bound(static_cast<int>(slots)), footprints->end());
    }
    return {flops_, bytes_of(read_) + bytes_of(written_)};
  }

 private:
  void count(const ir::Expr& part) {
    const double repeats = repeats_of(free_.of(part));
    if (part->kind == Kind::Load) {
      read_[part->slot].add(repeats, part->operands.empty() ? range_of(part->index) : Interval{});
    } else if (part->kind == Kind::Apply && is_floating(part->dtype)) {
      flops_ += repeats * flops_of(part->op);
    } else if (part->kind == Kind::Reduce && is_floating(part->operands[0]->dtype)) {
      flops_ += repeats * points_of(part->axes);
    }
  }

  /// With numbers for the sizes, in the extents of indices too.
  [[nodiscard]] Interval range_of(const Sym& value) const {
    const auto at_launch = [&](const Sym& variable) -> std::optional<Sym> {
      if (const auto size = sizes_.find(variable); size != sizes_.end()) return size->second;
      if (!is_index(variable)) return estimate(variable);
      const ir::Atom& index = *variable.as_atom();
      return Sym::index(index.id, std::max<std::int64_t>(range_of(index.left).high, 1));
    };
    return value.substitute(at_launch).range();
  }

  [[nodiscard]] double trips_of(const Sym& extent) const {
    return double(std::max<std::int64_t>(range_of(extent).high, 0));
  }

  [[nodiscard]] double points_of(const ir::Axes& axes) const {
    double points = 1;
    for (const ir::Axis& axis : axes) points *= trips_of(axis.extent);
    return points;
  }

  [[nodiscard]] double repeats_of(const ir::Syms& indices) const {
    double repeats = 1;
    for (const Sym& index : indices) repeats *= trips_of(index.as_atom()->left);
    return repeats;
  }

  [[nodiscard]] double bytes_of(const std::map<int, Footprint>& footprints) const {
    double bytes = 0;
    for (const auto& [slot, footprint] : footprints) {
      bytes += footprint.elements() * double(size_of(kernel_.parameters[slot].dtype));
    }
    return bytes;
  }

  const ir::Kernel kernel_;
  std::map<Sym, std::int64_t, Sym::Order> sizes_;
  ir::FreeIndices free_;
  double flops_ = 0;
  std::map<int, Footprint> read_;
  std::map<int, Footprint> written_;
};

}  // namespace

KernelCost cost_of_launch(const ir::Kernel& kernel, std::span<const std::int64_t> sizes) {
  const std::size_t slots = kernel.parameters.size();
  KernelCost cost = Counter(kernel, sizes).run(slots);
  for (const ir::Kernel& stage : kernel.stages) {
    const KernelCost part = Counter(stage, sizes).run(slots);
    cost.flops += part.flops;
    cost.bytes += part.bytes;
  }
  return cost;
}

}  // namespace braze::api
