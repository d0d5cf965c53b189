#pragma once

#include <cstdint>
#include <vector>

#include "ir/kernel.h"

/// Kernels written by hand, for the tests of both back ends.
namespace braze::test {

using ir::Axes;
using ir::Axis;
using ir::Expr;
using ir::ReduceOp;
using ir::ScalarOp;
using ir::Sym;

/// A buffer parameter.
struct Buffer {
  int slot;
  DType dtype;

  Expr operator()(const Sym& offset, const Expr& gathered = {}) const {
    return ir::expr::load(dtype, slot, offset, gathered);
  }
};

/// A kernel under construction, with arguments for it.
class Case {
 public:
  struct Argument {
    std::vector<std::byte> bytes;  ///< Of a buffer.
    runtime::Slot slot{};          ///< Of the others.
  };

  /// With `symbolic`, the kernel learns the sizes only when it runs.
  explicit Case(bool symbolic = false) : symbolic_(symbolic) {}

  Sym size(std::int64_t value);
  Axis axis(const Sym& extent) { return {axes_++, extent}; }
  Expr scalar(double value);
  Buffer buffer(DType dtype, const std::vector<double>& values);
  /// Uniform in [low, high).
  Buffer random(const Sym& elements, DType dtype = DType::Float32, double low = -2,
                double high = 2);
  void store(const Buffer& buffer, const Sym& offset, const Expr& value, const Expr& gathered = {});
  /// Stores to a new buffer, which is contiguous over `axes`.
  Buffer output(const Axes& axes, const Expr& value);
  [[nodiscard]] std::int64_t value_of(const Sym& size) const;

  ir::Kernel kernel;
  std::vector<Argument> arguments;
  int panel = 0;  ///< If not 0, a contraction is packed in panels of this width.

 private:
  bool symbolic_;
  int axes_ = 0;
};

/// The row-major position of a point.
Sym flat(const Axes& axes);

inline Expr f32(double value) { return ir::expr::real(DType::Float32, value); }
inline Expr call(ScalarOp op, const Expr& x) { return ir::expr::apply(op, {x}); }
inline Expr call(ScalarOp op, const Expr& a, const Expr& b) { return ir::expr::apply(op, {a, b}); }
inline Expr operator+(const Expr& a, const Expr& b) { return call(ScalarOp::Add, a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return call(ScalarOp::Sub, a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return call(ScalarOp::Mul, a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return call(ScalarOp::Div, a, b); }
inline Expr less(const Sym& a, const Sym& b) {
  return call(ScalarOp::Lt, ir::expr::index(a), ir::expr::index(b));
}
inline Expr sum(const Axes& axes, const Expr& x) {
  return ir::expr::reduce(ReduceOp::Sum, axes, x);
}
inline Expr gelu(const Expr& x) {
  return x * f32(0.5) * (f32(1) + call(ScalarOp::Erf, x * f32(0.70710678118654752)));
}

struct Outcome {
  std::vector<std::vector<std::byte>> buffers;
  std::vector<std::int64_t> fault;  ///< The check, the value and the limit, or nothing.

  [[nodiscard]] double element(const Buffer& buffer, std::size_t offset) const;
};

/// Runs `kernels` in turn, each buffer between pages that may not be touched.
Outcome launch(const Case& test, const std::vector<runtime::CompiledKernel>& kernels, int parts);
Outcome evaluate(const Case& test);
/// Floats may differ by `tolerance` times one more than their size.
void expect_close(const Case& test, const Outcome& actual, const Outcome& expected,
                  double tolerance);

/// Every scalar operation and every cast, in every dtype, on awkward values.
std::vector<Case> cases_of_operations();
std::vector<Case> cases_of_casts();
/// A kernel of random axes, layouts, guards and reductions, whose results are exact.
Case random_case(int seed);

}  // namespace braze::test
