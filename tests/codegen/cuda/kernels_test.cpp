#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "tests/codegen/cuda/emulated.h"

namespace braze::test {
namespace {

namespace expr = ir::expr;
using enum DType;
using enum ScalarOp;

struct Shape {
  int rows;
  int columns;
  bool is_symbolic = false;
};
using Shapes = std::vector<Shape>;
using Build = std::function<void(Case&, const Axis& row, const Axis& column)>;

/// Scalars; vectors, with a short block and across rows; either side of the test for alignment.
const Shapes kMaps{{1, 1}, {37, 3}, {65, 128}, {172, 49}, {9, 132, true}, {13, 83, true}};
/// For a thread, part of a warp, a warp, several warps, a loop, and lengths known only later.
const Shapes kRows{{70, 1},   {70, 3},    {37, 24},       {5, 197},     {3, 768},
                   {2, 4100}, {1, 20001}, {35, 72, true}, {3, 83, true}};

void expect_for(const Shapes& shapes, const Build& build, double tolerance = 1e-5) {
  std::vector<Case> cases;
  for (const Shape& shape : shapes) {
    Case& test = cases.emplace_back(shape.is_symbolic);
    const Axes axes =
        test.kernel.axes = {test.axis(test.size(shape.rows)), test.axis(test.size(shape.columns))};
    build(test, axes[0], axes[1]);
  }
  expect_emulation_matches_evaluator(cases, tolerance);
}

Expr matrix(Case& test, const Axis& row, const Axis& column, DType dtype = Float32) {
  return test.random(row.extent * column.extent, dtype)(flat({row, column}));
}

Expr softmax(const Axis& axis, const Expr& x) {
  const Expr power = call(Exp, x - expr::reduce(ReduceOp::Max, {axis}, x));
  return power / sum({axis}, power);
}

TEST(CudaScalars, EveryOperationMatchesTheEvaluator) {
  expect_emulation_matches_evaluator(cases_of_operations(), 0);
}

TEST(CudaScalars, EveryCastMatchesTheEvaluator) {
  expect_emulation_matches_evaluator(cases_of_casts(), 0);
}

TEST(CudaScalars, ConstantsKeepTheirBitsAndIndicesWrap) {
  Case test(true);
  for (const DType dtype : {Bool, Int8, Int32, Int64, Float16, BFloat16, Float32, Float64}) {
    for (const double value : {-0.0, -3.0, 0.1, 1e-40, 1e22, -0x1p63, -HUGE_VAL, std::nan("")}) {
      test.output({}, expr::real(dtype, value));
    }
  }
  const Sym large = test.size(std::int64_t{3} << 40);
  test.output({}, expr::index(large * large * 77 - 5));
  test.output({}, expr::index(floor_div(5 - large, 7) + mod(5 - large, 7) + min(large, 9)));
  expect_emulation_matches_evaluator({test}, 0);
}

TEST(CudaMap, BroadcastsAndMixesWidths) {
  expect_for(kMaps, [](Case& test, const Axis& i, const Axis& j) {
    const Expr scale = test.random(i.extent)(i.index) * expr::cast(Float32, test.scalar(0.3));
    const Expr half = expr::cast(Float32, matrix(test, i, j, Float16));
    const Expr value = (half + test.random(j.extent)(j.index)) * scale;
    test.output({i, j}, expr::apply(Where, {matrix(test, i, j, Bool), value, half}));
    test.output({i, j}, call(Lt, value, half));
  });
}

TEST(CudaMap, ReadsAtAnyStrideAndFromAnyStart) {
  expect_for(kMaps, [](Case& test, const Axis& i, const Axis& j) {
    const Sym count = i.extent * j.extent;
    const Sym at = flat({i, j});
    const Expr reversed = test.random(count)(count - 1 - at);
    const Expr strided = test.random(3 * count - 2)(3 * at);
    const Expr shifted = test.random(count + 2)(at + test.size(2));
    const Expr rolled = test.random(j.extent)(mod(j.index - 5, j.extent));
    test.output({i, j},
                reversed * strided + shifted * rolled + expr::cast(Float32, expr::index(at)));
  });
}

TEST(CudaMap, TransposesWithRaggedTiles) {
  expect_for({{32, 64}, {45, 70}, {33, 17, true}}, [](Case& test, const Axis& i, const Axis& j) {
    const Axis batch = test.axis(3);
    const Axes axes = test.kernel.axes = {i, batch, j};
    const Sym count = 3 * i.extent * j.extent;
    const Buffer x = test.random(count);
    const Expr other = expr::cast(Float32, test.random(count, Int8)(flat({j, batch, i})));
    test.store(x, flat(axes), x(flat(axes)) + test.random(count)(flat({batch, j, i})) * other);
  });
}

TEST(CudaMap, UpdatesInPlaceFromTheOldValues) {
  expect_for(kRows, [](Case& test, const Axis& i, const Axis& j) {
    const Buffer x = test.random(i.extent * j.extent);
    const Buffer row = test.random(i.extent);
    test.store(row, i.index, row(i.index) + f32(1));
    test.store(x, flat({i, j}), x(flat({i, j})) * row(i.index));
  });
}

TEST(CudaMap, SpareThreadsDoNotCheckWhatOthersHaveOverwritten) {
  expect_for(kMaps, [](Case& test, const Axis& i, const Axis& j) {
    const Buffer x = test.random(i.extent * j.extent, Int32, 2, 9);
    const Expr old = x(flat({i, j}));
    const Expr divisor = expr::check(call(Ne, old, expr::integer(Int32, 0)), old, 0, 0);
    test.store(x, flat({i, j}), expr::integer(Int32, 1) / divisor);
  });
}

TEST(CudaMap, GuardsKeepLoadsInsideTheirBuffers) {
  expect_for(kMaps, [](Case& test, const Axis& i, const Axis& j) {
    const Sym half = floor_div(j.extent, 2);
    const Expr joined =
        expr::guard(less(j.index, half), test.random(i.extent * half)(i.index * half + j.index),
                    test.random(j.extent - half)(j.index - half));
    const Expr shifted = test.random((i.extent - 1) * j.extent)(flat({i, j}) - j.extent);
    const Expr padded = expr::guard(less(0, i.index), shifted, f32(-3));
    const Expr never = expr::guard(call(Lt, joined, f32(-9)), test.random(0)(0), padded);
    test.output({i, j}, joined + never + expr::guard(less(0, i.index), shifted * joined, joined));
  });
}

TEST(CudaMap, EmptyExtentsTouchNothing) {
  const Shapes empty{{0, 5}, {5, 0}, {0, 5, true}, {5, 0, true}};
  expect_for(empty, [](Case& test, const Axis& i, const Axis& j) {
    const Expr x = matrix(test, i, j) * test.random(0)(100 * i.index);
    test.output({i, j}, softmax(j, x));
    test.output({i}, sum({j}, x) + test.random(i.extent)(i.index));
  });
}

TEST(CudaMap, ReportsAFailedCheckAndReadsRowZero) {
  expect_for({{70, 128}, {19, 19, true}}, [](Case& test, const Axis& i, const Axis& j) {
    std::vector<double> positions(test.value_of(i.extent), 2);
    positions[17] = 1e9;
    const Expr position = test.buffer(Int64, positions)(i.index);
    const Expr checked = expr::check(call(Lt, position, expr::index(3)), position, 3, 4);
    test.output({i, j}, test.random(3 * j.extent)(j.index, checked * expr::index(j.extent)));
  });
}

TEST(CudaReduction, RunsSeveralPassesOverARow) {
  expect_for(kRows, [](Case& test, const Axis& i, const Axis& j) {
    const Expr x = matrix(test, i, j);
    test.output({i, j}, softmax(j, x) * expr::cast(Float32, expr::index(j.extent)));
    test.output({i}, sum({j}, x * x));
  });
}

TEST(CudaReduction, RunsSeveralPassesDownAColumn) {
  const Shapes shapes{{3, 70}, {200, 3}, {70, 45}, {130, 16, true}, {2, 1 << 17}};
  expect_for(shapes, [](Case& test, const Axis& i, const Axis& j) {
    test.kernel.axes = {j, i};
    test.output({i, j}, softmax(i, matrix(test, i, j)));
  });
}

TEST(CudaReduction, EveryOperationWorksAlongEachAxisAndOverBoth) {
  using enum ReduceOp;
  std::vector<Case> cases;
  for (const DType dtype : {Float64, Int8, Bool}) {
    for (const int kept : {0, 1, 2}) {
      Case& test = cases.emplace_back(kept == 2);
      const Axes axes{test.axis(test.size(37)), test.axis(test.size(70))};
      const Expr x = matrix(test, axes[0], axes[1], dtype);
      test.kernel.axes = kept == 2 ? Axes{} : Axes{axes[kept]};
      const Axes reduced = kept == 2 ? Axes{axes[1], axes[0]} : Axes{axes[1 - kept]};
      for (const ReduceOp op : {Sum, Prod, ReduceOp::Max, ReduceOp::Min, ArgMax, ArgMin}) {
        test.output(test.kernel.axes, expr::reduce(op, reduced, x));
      }
    }
  }
  expect_emulation_matches_evaluator(cases);
}

TEST(CudaReduction, ExtremesKeepNanAndFindTheFirstPosition) {
  expect_for({{4, 90}, {4, 2000}}, [](Case& test, const Axis& i, const Axis& j) {
    const std::int64_t length = j.extent.constant();
    std::vector<double> values(4 * length, -INFINITY);
    values[length + 85] = values[length + 40] = NAN;
    values[length + 3] = values[3 * length - 1] = values[3 * length + 18] = values.back() = 1;
    test.kernel.axes = {i};
    const Expr x = test.buffer(Float32, values)(flat({i, j}));
    test.output({i}, expr::reduce(ReduceOp::Max, {j}, x));
    test.output({i}, expr::reduce(ReduceOp::ArgMax, {j}, x));
  });
}

TEST(CudaReduction, LongSumsStayAccurate) {
  expect_for(
      {{1, 2000001}, {33, 100001, true}},
      [](Case& test, const Axis& i, const Axis& j) {
        test.kernel.axes = {i};
        test.output({i}, sum({j}, test.buffer(Float32, {0.1})(0)));
      },
      2e-6);
}

TEST(CudaReduction, NestsWithinReductionsAndSweeps) {
  expect_for({{3, 5}, {3, 300}, {2, 9, true}}, [](Case& test, const Axis& i, const Axis& j) {
    const Axis k = test.axis(test.size(40));
    const Expr gap = matrix(test, i, k) - matrix(test, j, k);
    const Expr distance = sum({k}, gap * gap);
    test.output({i, j}, distance / expr::reduce(ReduceOp::Max, {j}, distance));
  });
}

TEST(CudaReduction, ManyBlocksRepeatAShortOneBeforeALongMap) {
  expect_for({{2, 9000}}, [](Case& test, const Axis& i, const Axis& j) {
    const Axis k = test.axis(5);
    test.output({i, j}, matrix(test, i, j) * sum({k}, matrix(test, i, k)));
  });
}

TEST(CudaFuzz, RandomKernelsMatchTheEvaluator) {
  // Run with --gtest_random_seed=N for other kernels.
  constexpr int kCount = 40;
  std::vector<Case> cases;
  for (int i = 0; i < kCount; ++i) {
    cases.push_back(random_case(GTEST_FLAG_GET(random_seed) * kCount + i));
  }
  expect_emulation_matches_evaluator(cases, 0);
}

}  // namespace
}  // namespace braze::test
