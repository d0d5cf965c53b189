#include <gtest/gtest.h>

#include "codegen/llvm/jit.h"
#include "passes/schedule/packing.h"
#include "passes/schedule/schedule.h"
#include "tests/codegen/kernels.h"

namespace braze::test {
namespace {

namespace expr = ir::expr;

struct Shape {
  int batch, rows, columns, depth;
  bool transposed = false;  ///< Whether the right operand is contiguous along the depth.
  bool symbolic = false;
  DType dtype = DType::Float32;
};

/// With a bias and a residual that is updated in place.
Case matmul(const Shape& shape) {
  Case test(shape.symbolic);
  const Axis b = test.axis(test.size(shape.batch)), m = test.axis(test.size(shape.rows));
  const Axis n = test.axis(test.size(shape.columns)), k = test.axis(test.size(shape.depth));
  const DType dtype = is_half(shape.dtype) ? DType::Float32 : shape.dtype;
  const auto operand = [&](const Axes& axes) {
    const Sym count = axes[0].extent * axes[1].extent * axes[2].extent;
    return expr::cast(dtype, test.random(count, shape.dtype, -1, 1)(flat(axes)));
  };
  test.kernel.axes = {b, m, n};
  test.kernel.contraction = {{b},
                             {m},
                             n,
                             {k},
                             operand({b, m, k}),
                             shape.transposed ? operand({b, n, k}) : operand({b, k, n})};
  const Buffer out = test.random(b.extent * m.extent * n.extent, dtype);
  const Sym at = flat({b, m, n});
  test.store(out, at, expr::product(dtype) + test.random(n.extent, dtype)(n.index) + out(at));
  return test;
}

TEST(Contraction, MultipliesMatricesOfAwkwardShapes) {
  const Shape shapes[] = {{1, 1, 1, 1},
                          {1, 1, 200, 33, true},
                          {1, 4, 96, 17},
                          {2, 49, 12, 5, true},
                          {1, 197, 24, 3},
                          {1, 23, 1, 70},
                          {1, 13, 257, 300, true},
                          {1, 9, 17, 0, false, true},
                          {2, 0, 17, 3, false, true},
                          {2, 1, 3, 9, true, true},
                          {3, 29, 70, 11, false, true},
                          {1, 25, 40, 5, false, true},
                          {1, 11, 19, 7, true, false, DType::Float64},
                          {1, 11, 19, 7, false, false, DType::BFloat16}};
  for (const Shape& shape : shapes) {
    for (const bool packs : {false, true}) expect_matches_evaluator(matmul(shape), 2e-5, packs);
  }
}

TEST(Contraction, TakesADeepProductInSlicesAndAnArgumentInPieces) {
  for (const Shape& shape : {Shape{1, 25, 17, 5003}, {1, 33, 520, 263}, {8, 3, 70, 270, true}}) {
    for (const bool packs : {false, true}) expect_matches_evaluator(matmul(shape), 2e-4, packs);
  }
}

TEST(Contraction, AnEpilogueOnTheRegistersStoresEachRowOnce) {
  for (const Shape& shape : {Shape{1, 23, 192, 5}, {2, 131, 48, 3}}) {
    expect_matches_evaluator(matmul(shape), 2e-5, true);
  }
}

TEST(Contraction, SumsProductsOfBytesExactly) {
  Case test;
  const Axis m = test.axis(11), n = test.axis(37), k = test.axis(20);
  const Expr left = test.random(11 * 20, DType::UInt8, 0, 255)(flat({m, k}));
  const Expr right = test.random(37 * 20, DType::Int8, -128, 127)(flat({n, k}));
  test.kernel.axes = {m, n};
  test.kernel.contraction = {
      {}, {m}, n, {k}, expr::cast(DType::Int32, left), expr::cast(DType::Int32, right)};
  test.output({m, n}, expr::product(DType::Int32));
  expect_matches_evaluator(test, 0, true);
#if defined(__x86_64__)
  const codegen::Jit jit("znver4");
  const ir::LoopNest nest =
      passes::schedule(packed(test.kernel, jit.target()).contract, jit.target());
  EXPECT_NE(jit.assembly(nest).find("vpdpbusd"), std::string::npos);
#endif
}

TEST(Contraction, ATileSpansSeveralPanelsAndReadsNoneBeyondTheLast) {
  for (const Shape& shape : {Shape{1, 1, 200, 33}, {2, 3, 70, 9}, {1, 9, 40, 5, true, true}}) {
    Case test = matmul(shape);
    test.panel = 16;
    expect_matches_evaluator(test, 2e-5, true);
  }
}

TEST(Contraction, ConvolvesAndStoresInAnyLayout) {
  for (const auto& [side, stride, symbolic] :
       {std::tuple{7, 1, false}, {5, 2, false}, {5, 2, true}}) {
    Case test(symbolic);
    const Sym out = test.size(side);
    const Sym in = (out - 1) * stride + 3;
    const Axis n = test.axis(test.size(2)), y = test.axis(out), x = test.axis(out),
               o = test.axis(40);
    const Axis dy = test.axis(3), dx = test.axis(3), c = test.axis(5);
    const Sym pixel =
        (n.index * in + y.index * stride + dy.index) * in + x.index * stride + dx.index;
    test.kernel.axes = {n, y, x, o};
    test.kernel.contraction = {{},
                               {n, y, x},
                               o,
                               {dy, dx, c},
                               test.random(n.extent * in * in * 5)(pixel * 5 + c.index),
                               test.random(40 * 45)(flat({o, c, dy, dx}))};
    const Expr result = gelu(expr::product(DType::Float32));
    test.output({n, o, y, x}, result);
    const Sym rows = n.extent * out * out;
    test.store(test.random(rows * 40),
               (floor_div(o.index, 8) * rows + flat({n, y, x})) * 8 + mod(o.index, 8), result);
    for (const bool packs : {false, true}) expect_matches_evaluator(test, 2e-5, packs);
  }
}

#if defined(__x86_64__)
TEST(Contraction, SumsStayInRegistersBesideALargeEpilogue) {
  Case test = matmul({1, 128, 384, 64, true});
  test.kernel.stores[0].value = gelu(test.kernel.stores[0].value);
  for (const char* cpu : {"znver4", "haswell"}) {
    const codegen::Jit jit(cpu);
    const ir::Kernel kernel = packed(test.kernel, jit.target()).contract;
    const std::string code = jit.assembly(passes::schedule(kernel, jit.target()));
    const std::size_t routine = code.find("kernel0.routine:");
    ASSERT_NE(routine, std::string::npos);
    EXPECT_EQ(code.find("(%rsp)", routine), std::string::npos) << code;
  }
}
#endif

TEST(Contraction, ALoneRowHasCodeOfItsOwnIfTheRowsAreUnknown) {
  for (const bool symbolic : {false, true}) {
    const std::string code = codegen::Jit().llvm_text(
        passes::schedule(matmul({1, 64, 64, 64, false, symbolic}).kernel, codegen::Jit().target()));
    EXPECT_EQ(code.find("define internal") != code.rfind("define internal"), symbolic);
  }
}

TEST(Packing, IsLeftOutWhereItCostsAsMuchAsTheProduct) {
  const auto packs = [](const Shape& shape, bool is_constant) {
    return passes::is_worth_packing(*matmul(shape).kernel.contraction, is_constant);
  };
  EXPECT_TRUE(packs({1, 1, 64, 64, true}, true));
  EXPECT_FALSE(packs({1, 1, 64, 64, true}, false));
  EXPECT_TRUE(packs({1, 64, 64, 64, true}, false));
  EXPECT_FALSE(packs({1, 64, 64, 64, false}, false));
  EXPECT_FALSE(packs({1, 64, 1024, 64, true}, false));
  EXPECT_TRUE(packs({1, 1024, 1024, 64, true}, false));
}

}  // namespace
}  // namespace braze::test
