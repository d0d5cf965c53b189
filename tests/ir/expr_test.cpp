#include "ir/expr.h"

#include <gmock/gmock.h>

#include <cmath>

#include "ir/kernel.h"

namespace braze::ir {
namespace {

using enum DType;
using enum ScalarOp;

const Axis kRow(0, 8);
const Axis kColumn(1, 5);
const Expr kX = expr::load(Float32, 0, 5 * kRow.index + kColumn.index);

Expr i64(std::int64_t value) { return expr::integer(Int64, value); }
Expr f32(double value) { return expr::real(Float32, value); }
Expr call(ScalarOp op, const Expr& a, const Expr& b) { return expr::apply(op, {a, b}); }

TEST(Expr, FoldsConstantsAsPyTorchComputesThem) {
  const std::pair<Expr, Expr> cases[] = {
      {call(Add, expr::integer(Int8, 127), expr::integer(Int8, 1)), expr::integer(Int8, -128)},
      {call(Div, i64(-7), i64(2)), i64(-3)},
      {call(Div, i64(7), i64(0)), i64(0)},
      {call(Div, i64(INT64_MIN), i64(-1)), i64(INT64_MIN)},
      {call(Pow, i64(-1), i64(-3)), i64(-1)},
      {call(Pow, i64(2), i64(-1)), i64(0)},
      {call(ShiftRight, i64(-5), i64(99)), i64(-1)},
      {call(ShiftLeft, i64(1), i64(-1)), i64(0)},
      {call(Max, f32(NAN), f32(1)), f32(NAN)},
      {call(Add, f32(0x1p24), f32(1)), f32(0x1p24)},
      {expr::apply(Round, {f32(2.5)}), f32(2)},
      {expr::cast(UInt8, f32(-1)), expr::integer(UInt8, 255)},
      {expr::cast(Int32, f32(NAN)), expr::integer(Int32, INT32_MIN)},
      // The first two words of Philox's published answer for a key and a counter of zero.
      {call(RandomBits, i64(0), i64(0)), i64(static_cast<std::int64_t>(0xE169C58D6627E8D5))}};
  for (int i = 0; const auto& [actual, expected] : cases) EXPECT_TRUE(actual == expected) << i++;
}

TEST(Expr, FoldsOnlyWhatCannotChangeAResult) {
  EXPECT_TRUE(call(Mul, kX, f32(1)) == kX);
  EXPECT_TRUE(call(Pow, kX, f32(2)) == call(Mul, kX, kX));
  EXPECT_TRUE(expr::cast(Float32, expr::cast(Float64, kX)) == kX);
  EXPECT_FALSE(call(Add, kX, f32(0)) == kX);
  EXPECT_FALSE(call(Mul, kX, f32(0)) == f32(0));
  EXPECT_FALSE(expr::cast(Float32, expr::cast(Float16, kX)) == kX);
}

TEST(Expr, AnIndexUsedAsDataNeedsNoGatherAndNoCheck) {
  const Expr position = call(Add, call(Mul, expr::index(kRow.index), i64(2)), i64(1));
  const auto checked = [&](int limit) {
    return expr::check(call(Lt, position, i64(limit)), position, limit, 0);
  };
  EXPECT_TRUE(expr::load(Float32, 0, 0, checked(16)) == expr::load(Float32, 0, 2 * kRow.index + 1));
  EXPECT_EQ(checked(15)->kind, ExprNode::Kind::Check);
}

TEST(Expr, ProvesNothingOfASumThatWraps) {
  const Expr large = expr::index(kRow.index * (std::int64_t{1} << 60));
  for (const Expr& sum : {call(Add, large, large), call(Sub, large, expr::apply(Neg, {large}))}) {
    EXPECT_EQ(call(Lt, sum, i64(0))->kind, ExprNode::Kind::Apply);
  }
}

Kernel row_sums() {
  return {
      .parameters = {{}, {}},
      .axes = {kRow},
      .stores = {{1, kRow.index, {}, expr::reduce(ReduceOp::Sum, {kColumn}, call(Mul, kX, kX))}}};
}

TEST(Kernel, PrintsEachSharedPartOnce) {
  EXPECT_EQ(to_text(row_sums()), R"(kernel(b0: f32*, b1: f32*) for [i0 < 8]
  %0 = b0[5*i0 + i1]
  %1 = mul(%0, %0)
  %2 = sum[i1 < 5](%1)
  b1[i0] = %2
)");
  EXPECT_TRUE(work_of(row_sums()) == 3 * 40 + 8);
}

TEST(Kernel, VerifierFindsAnUnboundIndex) {
  Kernel kernel = row_sums();
  verify(kernel);
  kernel.stores[0].value = kX;
  EXPECT_THAT([&] { verify(kernel); },
              testing::ThrowsMessage<std::logic_error>(testing::HasSubstr("an index is unbound")));
}

}  // namespace
}  // namespace braze::ir
