#include <cmath>
#include <limits>

#include "tests/codegen/cases/case.h"

namespace braze::test {
namespace {

using enum DType;
using enum ScalarOp;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr DType kDTypes[] = {Bool,  UInt8,   Int8,     Int16,   Int32,
                             Int64, Float16, BFloat16, Float32, Float64};
const std::vector<double> kAwkward{0,     -0.0,  1,       -1,   2,     -2,     3,         0.5,
                                   -2.5,  7,     8,       63,   64,    127,    -128,      255,
                                   65504, 65520, 1e-7,    6e-5, 1e-40, -32768, 0x1p31,    -0x1p31,
                                   1e10,  1e30,  -0x1p63, kInf, -kInf, NAN,    1.00390625};

/// One kernel for all `ops`, on every pair of awkward values.
Case case_of(DType dtype, const std::vector<ScalarOp>& ops) {
  Case test;
  const Buffer values = test.buffer(dtype, kAwkward);
  const Axes axes =
      test.kernel.axes = {test.axis(std::ssize(kAwkward)), test.axis(std::ssize(kAwkward))};
  for (const ScalarOp op : ops) {
    std::vector<Expr> operands{values(axes[1].index), values(axes[0].index), values(6)};
    operands.resize(arity_of(op));
    test.output(axes, ir::expr::apply(op, operands));
  }
  return test;
}

}  // namespace

std::vector<Case> cases_of_operations() {
  std::vector<Case> cases;
  for (const DType dtype : {Bool, UInt8, Int8, Int16, Int32, Int64}) {
    cases.push_back(
        case_of(dtype, {Add, Sub, Mul, Min, Max, Neg, Abs, Relu, Pow, MulAdd,    Div,
                        Rem, Eq,  Ne,  Lt,  Le,  And, Or,  Xor,  Not, ShiftLeft, ShiftRight}));
  }
  cases.push_back(case_of(Int64, {RandomBits}));
  std::vector<ScalarOp> of_floats;
  for (int op = static_cast<int>(Add); op <= static_cast<int>(CopySign); ++op) {
    const auto named = static_cast<ScalarOp>(op);
    if (named < And || named > RandomBits) of_floats.push_back(named);
  }
  for (const DType dtype : {Float32, Float64}) cases.push_back(case_of(dtype, of_floats));
  return cases;
}

std::vector<Case> cases_of_casts() {
  std::vector<Case> cases;
  for (const DType from : kDTypes) {
    Case& test = cases.emplace_back();
    const Buffer values = test.buffer(from, kAwkward);
    const Axes axes = test.kernel.axes = {test.axis(std::ssize(kAwkward))};
    for (const DType to : kDTypes) test.output(axes, ir::expr::cast(to, values(axes[0].index)));
  }
  return cases;
}

}  // namespace braze::test
