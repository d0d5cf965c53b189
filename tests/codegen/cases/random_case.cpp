#include <algorithm>
#include <random>

#include "tests/codegen/cases/case.h"

namespace braze::test {
namespace {

namespace expr = ir::expr;

/// Its floats are small integers, so that the order of a sum hardly matters.
class Generator {
 public:
  explicit Generator(int seed) : random_(seed), test_(seed % 4 == 3) {}

  Case make() {
    for (int i = below(4); i > 0; --i) test_.kernel.axes.push_back(axis());
    const Axes axes = test_.kernel.axes;
    const Expr shared = value(axes, 2);
    test_.output(shuffled(axes), shared + value(axes, 3) + load(axes));
    const Axes outer(axes.begin(), axes.begin() + below(std::ssize(axes) + 1));
    if (below(2) == 0) test_.output(outer, value(outer, 2) + load(outer));
    return test_;
  }

 private:
  int below(std::int64_t limit) { return static_cast<int>(random_() % limit); }

  Axis axis() {
    constexpr int kExtents[] = {1, 2, 3, 4, 7, 14, 16, 17, 32, 33, 70};
    int extent = kExtents[below(std::ssize(kExtents))];
    if (points_ * extent > 20000) extent = 2;
    points_ *= extent;
    return test_.axis(test_.size(extent));
  }

  Axes shuffled(Axes axes) {
    if (axes.size() > 1 && below(3) == 0) std::swap(axes.back(), axes[below(std::ssize(axes))]);
    return axes;
  }

  Expr load(const Axes& axes) {
    Sym offset;
    Sym count = 1;
    for (const Axis& axis : shuffled(axes)) {
      const int kind = below(10);
      const Sym extent = kind == 0 ? 2 * axis.extent - 1 : axis.extent;
      const Sym positions[] = {2 * axis.index, extent - 1 - axis.index, floor_div(axis.index, 2)};
      offset = offset * extent + (kind < 3 ? positions[kind] : axis.index);
      count *= extent;
    }
    const DType dtype = below(4) == 0 ? DType::Int8 : DType::Int32;
    return expr::cast(DType::Float32, test_.random(count, dtype, -2, 3)(offset));
  }

  Axes some_of(Axes axes) {
    std::erase_if(axes, [&](const Axis&) { return below(4) == 0; });
    return axes;
  }

  /// Over a new axis, or over the innermost one again.
  Expr reduction(Axes axes, int depth) {
    if (axes.empty() || below(2) == 0) axes.push_back(axis());
    const Expr body = value(axes, depth - 1) + load(axes);
    const ReduceOp ops[] = {ReduceOp::Sum, ReduceOp::Sum, ReduceOp::Max, ReduceOp::ArgMin};
    const Expr total = expr::cast(DType::Float32, expr::reduce(ops[below(4)], {axes.back()}, body));
    return call(ScalarOp::Rem, total, f32(5));
  }

  Expr value(const Axes& axes, int depth) {
    const int kind = depth == 0 ? 0 : below(6);
    if (kind == 1 && !axes.empty()) {
      const Axis& axis = axes[below(std::ssize(axes))];
      const Expr condition = less(axis.index, below(2) == 0 ? 16 : axis.extent - 1);
      const Expr then = load(some_of(axes));
      return expr::guard(condition, then, below(2) == 0 ? f32(1) : load(some_of(axes)));
    }
    if (kind == 2 || kind == 3) return reduction(axes, depth);
    if (kind < 4) return load(some_of(axes));
    const Expr left = value(axes, depth - 1);
    return call(kind == 4 ? ScalarOp::Mul : ScalarOp::Max, left, value(axes, depth - 1));
  }

  std::mt19937 random_;
  Case test_;
  int points_ = 1;
};

}  // namespace

Case random_case(int seed) { return Generator(seed).make(); }

}  // namespace braze::test
