#include <gmock/gmock.h>

#include <cmath>

#include "codegen/llvm/jit.h"
#include "passes/schedule/schedule.h"
#include "tests/codegen/kernels.h"

namespace braze::test {
namespace {

namespace expr = ir::expr;
using enum DType;
using enum ScalarOp;
using testing::HasSubstr;

using Build = std::function<void(Case&, const Axis& row, const Axis& column)>;

/// Over rows and columns of awkward counts, both known and symbolic.
void expect_for_shapes(const Build& build) {
  const std::tuple<int, int, bool> shapes[] = {{1, 1, false},   {37, 3, false},  {4, 128, false},
                                               {5, 197, false}, {35, 50, false}, {3, 83, true},
                                               {18, 1, true}};
  for (const auto& [rows, columns, symbolic] : shapes) {
    Case test(symbolic);
    const Axes axes =
        test.kernel.axes = {test.axis(test.size(rows)), test.axis(test.size(columns))};
    build(test, axes[0], axes[1]);
    expect_matches_evaluator(test);
  }
}

Expr matrix(Case& test, const Axis& row, const Axis& column, DType dtype = Float32) {
  return test.random(row.extent * column.extent, dtype)(flat({row, column}));
}

Expr softmax(const Axis& axis, const Expr& x) {
  const Expr power = call(Exp, x - expr::reduce(ReduceOp::Max, {axis}, x));
  return power / sum({axis}, power);
}

std::string loops_of(const Case& test) { return to_text(passes::schedule(test.kernel, {64, 32})); }

TEST(Map, BroadcastsRowsColumnsAndScalars) {
  expect_for_shapes([](Case& test, const Axis& i, const Axis& j) {
    const Expr scale = test.random(i.extent)(i.index) * expr::cast(Float32, test.scalar(0.3));
    test.output({i, j}, gelu(matrix(test, i, j) + test.random(j.extent)(j.index)) * scale);
  });
}

TEST(Map, ReadsAndWritesAtAnyStrides) {
  expect_for_shapes([](Case& test, const Axis& i, const Axis& j) {
    const Sym count = i.extent * j.extent;
    const Sym at = flat({i, j});
    const Expr reversed = test.random(count, Float16)(count - 1 - at);
    const Expr strided = test.random(3 * count - 2)(3 * at);
    const Expr repeated = test.random(ceil_div(count, 2))(floor_div(at, 2));
    const Expr rolled = test.random(j.extent)(mod(j.index - 5, j.extent));
    test.output({i, j}, matrix(test, j, i) + strided + expr::cast(Float32, reversed));
    test.output({j, i}, repeated * rolled + expr::cast(Float32, expr::index(at)));
  });
}

TEST(Map, UpdatesInPlaceFromTheOldValues) {
  expect_for_shapes([](Case& test, const Axis& i, const Axis& j) {
    const Buffer x = test.random(i.extent * j.extent);
    const Buffer row = test.random(i.extent);
    test.store(row, i.index, row(i.index) + f32(1));
    test.store(x, flat({i, j}), x(flat({i, j})) * row(i.index));
    test.output({i, j}, x(flat({i, j})));
  });
}

TEST(Map, GuardsKeepLoadsInsideTheirBuffers) {
  expect_for_shapes([](Case& test, const Axis& i, const Axis& j) {
    const Sym half = floor_div(j.extent, 2);
    const Sym rest = j.extent - half;
    const Expr joined =
        expr::guard(less(j.index, half), test.random(i.extent * half)(i.index * half + j.index),
                    test.random(rest)(j.index - half));
    const Expr shifted = test.random((i.extent - 1) * j.extent)(flat({i, j}) - j.extent);
    const Expr padded = expr::guard(less(0, i.index), shifted, f32(-3));
    const Expr never = expr::guard(call(Lt, joined, f32(-9)), test.random(0)(0), padded);
    test.output({i, j},
                joined + padded + never + expr::guard(less(0, i.index), shifted * joined, joined));
  });
}

TEST(Map, InterleavesAShortInnerAxis) {
  for (const int width : {2, 3, 4}) {
    Case test;
    const Axis i = test.axis(53);
    const Axis j = test.axis(width);
    test.kernel.axes = {i, j};
    test.output({i, j}, call(Exp, matrix(test, j, i)) * matrix(test, i, j));
    expect_matches_evaluator(test);
  }
}

TEST(Map, EmptyExtentsTouchNothing) {
  for (const auto& [rows, columns] : {std::pair{0, 5}, {5, 0}}) {
    for (const bool symbolic : {false, true}) {
      Case test(symbolic);
      const Axis i = test.axis(test.size(rows));
      const Axis j = test.axis(test.size(columns));
      test.kernel.axes = {i, j};
      const Expr x = matrix(test, i, j);
      test.output({i, j}, softmax(j, x));
      test.output({i}, sum({j}, x));
      expect_matches_evaluator(test);
    }
  }
}

TEST(Map, NothingIsHoistedOutOfAnEmptyLoop) {
  for (const bool is_reduction : {false, true}) {
    Case test(true);
    const Axis i = test.axis(test.size(3)), j = test.axis(test.size(0));
    const Expr position = test.buffer(Int64, {0, 9, 0})(i.index);
    const Expr checked = expr::check(call(Lt, position, expr::index(1)), position, 1, 0);
    const Buffer empty = test.random(j.extent);
    const Expr value = empty(j.index) * empty(100 * i.index) * empty(0, checked);
    test.kernel.axes = is_reduction ? Axes{i} : Axes{i, j};
    test.output(test.kernel.axes, is_reduction ? sum({j}, value) : value);
    for (const std::string& cpu : cpus()) EXPECT_TRUE(run_compiled(test, cpu).fault.empty());
  }
}

TEST(Map, ReportsAFailedCheckAndReadsElementZero) {
  for (const bool by_row : {false, true}) {
    Case test(true);
    const Axis i = test.axis(test.size(19));
    const Axis j = test.axis(test.size(19));
    test.kernel.axes = {i, j};
    std::vector<double> positions(19, 2);
    positions[17] = 1e9;
    const Sym limit = test.size(3);
    const Expr position = test.buffer(Int64, positions)(by_row ? i.index : j.index);
    const Expr checked = expr::check(call(Lt, position, expr::index(limit)), position, limit, 4);
    test.output({i, j}, test.random(limit + 19)(by_row ? j.index : i.index, checked));
    EXPECT_THAT(evaluate(test).fault, testing::ElementsAre(4, 1000000000, 3));
    expect_matches_evaluator(test);
  }
}

TEST(Map, OrderedPointsSeeEarlierStores) {
  for (const bool by_row : {false, true}) {
    expect_for_shapes([&](Case& test, const Axis& i, const Axis& j) {
      test.kernel.ordered = true;
      const Buffer bins = test.random(j.extent + 3);
      const Expr bin = test.random(i.extent + j.extent, Int64, 0, 3)(by_row ? i.index : j.index);
      const Sym offset = by_row ? j.index : 0;
      test.store(bins, offset, bins(offset, bin) + matrix(test, i, j), bin);
    });
  }
}

TEST(Reduction, RunsSeveralPassesOverARowOrAColumn) {
  expect_for_shapes([](Case& test, const Axis& i, const Axis& j) {
    const Expr x = gelu(matrix(test, i, j));
    test.output({i, j}, softmax(j, x));
    test.output({i}, sum({j}, x * x));
  });
  expect_for_shapes([](Case& test, const Axis& i, const Axis& j) {
    test.kernel.axes = {j, i};
    test.output({i, j}, softmax(i, matrix(test, i, j)));
  });
}

TEST(Reduction, EveryOperationWorksAlongEachAxisAndOverBoth) {
  using enum ReduceOp;
  for (const DType dtype : {Float64, Int8, Bool}) {
    for (const int kept : {0, 1, 2}) {
      Case test(kept == 2);
      const Axes axes{test.axis(test.size(21)), test.axis(test.size(70))};
      const Expr x = matrix(test, axes[0], axes[1], dtype);
      test.kernel.axes = kept == 2 ? Axes{} : Axes{axes[kept]};
      for (const ReduceOp op : {Sum, Prod, ReduceOp::Max, ReduceOp::Min, ArgMax, ArgMin}) {
        test.output(test.kernel.axes, expr::reduce(op, kept == 2 ? axes : Axes{axes[1 - kept]}, x));
      }
      expect_matches_evaluator(test);
    }
  }
}

TEST(Reduction, ExtremesKeepNanAndFindTheFirstPosition) {
  constexpr int kLength = 90;
  std::vector<double> values(4 * kLength, -INFINITY);
  values[kLength + 85] = values[kLength + 40] = NAN;
  values[kLength + 3] = values[2 * kLength + 89] = values[3 * kLength + 33] =
      values[3 * kLength + 18] = 1;
  Case test;
  const Axis i = test.axis(4);
  const Axis j = test.axis(kLength);
  test.kernel.axes = {i};
  const Expr x = test.buffer(Float32, values)(flat({i, j}));
  const Buffer largest = test.output({i}, expr::reduce(ReduceOp::Max, {j}, x));
  const Buffer where = test.output({i}, expr::reduce(ReduceOp::ArgMax, {j}, x));
  const Outcome outcome = evaluate(test);
  EXPECT_TRUE(std::isnan(outcome.element(largest, 1)));
  for (int row = 0; const int position : {0, 40, 89, 18}) {
    EXPECT_EQ(outcome.element(where, row++), position);
  }
  expect_matches_evaluator(test);
}

TEST(Reduction, LongSumsStayAccurate) {
  for (const auto& [rows, columns, symbolic] :
       {std::tuple{8000001, 1, false}, {8000001, 1, true}, {300001, 16, false}}) {
    Case test(symbolic);
    const Axis i = test.axis(test.size(rows));
    const Axis j = test.axis(columns);
    test.kernel.axes = {j};
    const Buffer x = test.buffer(Float32, std::vector<double>(columns, 0.1));
    const Buffer total = test.output({j}, sum({i}, x(j.index)));
    EXPECT_NEAR(run_compiled(test, "").element(total, 0), rows * 0.1, rows * 0.1 * 5e-6);
  }
}

TEST(Reduction, BlocksOfALongSumCoverEveryElement) {
  for (const int kept : {0, 1}) {
    for (const bool symbolic : {false, true}) {
      Case test(symbolic);
      const Axis i = test.axis(test.size(kept == 0 ? 2 : 513));
      const Axis j = test.axis(test.size(kept == 0 ? 16385 : 17));
      const Axis k = test.axis(test.size(2));
      test.kernel.axes = {kept == 0 ? i : j};
      const Buffer x = test.random(i.extent * j.extent * 2, Int8);
      test.output(test.kernel.axes,
                  sum({k, kept == 0 ? j : i}, expr::cast(Float32, x(flat({k, i, j})))));
      expect_matches_evaluator(test, 0);
    }
  }
}

TEST(Reduction, WindowsSlideOverPaddedChannels) {
  for (const auto& [channels, stride, symbolic] :
       {std::tuple{32, 1, false}, {21, 2, false}, {1, 2, false}, {21, 1, true}}) {
    Case test(symbolic);
    const Sym side = test.size(20);
    const Sym out = ceil_div(side, stride);
    const Axis y = test.axis(out), x = test.axis(out), c = test.axis(test.size(channels));
    const Axis dy = test.axis(3), dx = test.axis(3);
    test.kernel.axes = {y, x, c};
    const Sym row = y.index * stride + dy.index - 1;
    const Sym column = x.index * stride + dx.index - 1;
    const auto inside = [&](const Sym& at) { return call(And, less(-1, at), less(at, side)); };
    const Expr element =
        test.random(side * side * c.extent)((row * side + column) * c.extent + c.index);
    const auto padded = [&](double fill) {
      return expr::guard(call(And, inside(row), inside(column)), element, f32(fill));
    };
    test.output({y, x, c}, sum({dy, dx}, padded(0) * test.random(9 * c.extent)(flat({dy, dx, c}))));
    test.output({y, x, c}, expr::reduce(ReduceOp::Max, {dy, dx}, padded(-INFINITY)));
    expect_matches_evaluator(test);
  }
}

TEST(Schedule, MergesContiguousAxesIntoOneLoop) {
  Case test;
  const Axes axes = test.kernel.axes = {test.axis(64), test.axis(3), test.axis(5)};
  test.output(axes, call(Relu, test.random(960)(flat(axes))));
  EXPECT_THAT(loops_of(test), AllOf(HasSubstr("share"), testing::Not(HasSubstr("for")),
                                    testing::Not(HasSubstr("lanes <"))));
}

TEST(Schedule, ComputesTheExponentialsOfASoftmaxOnce) {
  Case test;
  const Axes axes = test.kernel.axes = {test.axis(11), test.axis(16)};
  test.output(axes, softmax(axes[1], matrix(test, axes[0], axes[1])));
  const std::string text = loops_of(test);
  EXPECT_THAT(text, HasSubstr("exp"));
  EXPECT_EQ(text.find("exp"), text.rfind("exp")) << text;
}

TEST(Schedule, PrefetchesTheNextRowDuringASlowPass) {
  Case test;
  const Axis i = test.axis(3);
  const Axis j = test.axis(9600);
  test.kernel.axes = {i};
  const Expr x = matrix(test, i, j);
  test.output({i}, sum({j}, call(Exp, x - expr::reduce(ReduceOp::Max, {j}, x))));
  EXPECT_THAT(loops_of(test), AllOf(HasSubstr("prefetch"), testing::Not(HasSubstr("lanes <"))));
  expect_matches_evaluator(test);
}

TEST(Map, SumsProductsOfBytesBesideFloat64s) {
  Case test;
  const Axis column = test.axis(64), step = test.axis(50), byte = test.axis(4);
  test.kernel.axes = {column};
  const Expr left = test.random(200, UInt8, 0, 256)(flat({step, byte}));
  const Expr right = test.random(200 * 64, Int8, -128, 128)(flat({step, column, byte}));
  const Expr total = sum({step, byte}, expr::cast(Int32, left) * expr::cast(Int32, right));
  // This sum puts the columns across the lanes.
  const Axis row = test.axis(900);
  const Expr scale = sum({row}, matrix(test, row, column, Float64));
  test.output({column}, expr::cast(Float64, total) * scale);
  expect_matches_evaluator(test);
}

TEST(Schedule, TransposesInRegisters) {
  Case test;
  const Axes axes = test.kernel.axes = {test.axis(32), test.axis(96)};
  test.output(axes, matrix(test, axes[1], axes[0]));
  const std::string code = codegen::Jit().llvm_text(passes::schedule(test.kernel, {64, 32}));
  EXPECT_THAT(code, testing::Not(HasSubstr("gather")));
  expect_matches_evaluator(test);
}

TEST(Schedule, GivesEachPieceOfAConcatenationItsOwnLoop) {
  Case test;
  const Axis i = test.axis(1024);
  test.kernel.axes = {i};
  test.output({i}, expr::guard(less(i.index, 256), test.random(256)(i.index),
                               test.random(768)(i.index - 256)));
  EXPECT_THAT(loops_of(test), testing::Not(HasSubstr("guard")));
  expect_matches_evaluator(test);
}

}  // namespace
}  // namespace braze::test
