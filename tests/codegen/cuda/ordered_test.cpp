#include <gmock/gmock.h>

#include "tests/codegen/cuda/emulated.h"

namespace braze::test {
namespace {

namespace expr = ir::expr;
using enum DType;
using enum ScalarOp;
using testing::HasSubstr;

enum class Way : std::uint8_t { Overwrite, Fill, Accumulate, Decay };

struct Scatter {
  Way way;
  int batch, count, width;  ///< target[b, index[b, i], k] takes source[b, i, k].
  int size = 50;
  DType dtype = Float32;
  bool is_symbolic = false;
  int beyond = 0;  ///< How far indices may be out of range.
};

/// As the primitive `scatter` writes it.
Case case_of(const Scatter& shape) {
  Case test(shape.is_symbolic);
  const Axis b = test.axis(test.size(shape.batch));
  const Axis i = test.axis(test.size(shape.count));
  const Axis k = test.axis(test.size(shape.width));
  test.kernel.axes = {b, i, k};
  test.kernel.ordered = true;
  const Sym size = test.size(shape.size);
  const Expr given =
      test.random(b.extent * i.extent, Int64, -shape.size, shape.size + shape.beyond)(flat({b, i}));
  const Expr valid =
      call(And, call(Le, expr::index(-size), given), call(Lt, given, expr::index(size)));
  const Expr checked = expr::check(valid, given, size, 0);
  const Expr row =
      expr::apply(Where, {call(Lt, checked, expr::index(0)), checked + expr::index(size), checked});
  const Expr gathered = row * expr::index(k.extent);
  const Sym offset = (b.index * size * k.extent + k.index) * min(size, 1);

  const Buffer target = test.random(b.extent * size * k.extent, shape.dtype);
  const Expr old = target(offset, gathered);
  Expr value = test.random(b.extent * i.extent * k.extent, shape.dtype, -9, 9)(flat({b, i, k}));
  if (shape.way == Way::Fill) value = expr::real(shape.dtype, 7);
  if (shape.way == Way::Accumulate) value = old + value;
  if (shape.way == Way::Decay) value = old * f32(0.5) + value;
  test.store(target, offset, expr::apply(Where, {valid, value, old}), gathered);
  return test;
}

TEST(CudaScatter, GivesTheResultOfRunningInOrder) {
  std::vector<Case> cases;
  for (const Way way : {Way::Overwrite, Way::Fill, Way::Accumulate, Way::Decay}) {
    for (const Scatter& shape : {Scatter{way, 1, 1100, 1, 900},
                                 {way, 3, 20, 1, 9},
                                 {way, 2, 150, 11},
                                 {way, 5, 3, 70, 2},
                                 {way, 2, 9, 3, 4, Float32, true}}) {
      cases.push_back(case_of(shape));
    }
  }
  for (const DType dtype : {Bool, Int8, Int32, Int64, Float64}) {
    cases.push_back(case_of({Way::Accumulate, 1, 90, 2, 50, dtype}));
  }
  expect_emulation_matches_evaluator(cases);
}

TEST(CudaScatter, StoresNothingForAnIndexOutOfRange) {
  std::vector<Case> cases;
  for (const Way way : {Way::Overwrite, Way::Fill, Way::Accumulate, Way::Decay}) {
    cases.push_back(case_of({way, 1, 60, 2, 3, Float32, false, 1}));
    EXPECT_THAT(evaluate(cases.back()).fault, testing::ElementsAre(0, 3, 3));
  }
  expect_emulation_matches_evaluator(cases);
}

TEST(CudaScatter, OverlappingStoresAndChainsOfPointsKeepTheirOrder) {
  std::vector<Case> cases(2);
  for (const bool is_chain : {false, true}) {
    Case& test = cases[is_chain ? 1 : 0];
    const Axes axes = test.kernel.axes = {test.axis(9), test.axis(40)};
    test.kernel.ordered = true;
    const Buffer target = test.random(60);
    const Sym at = 2 * axes[0].index + axes[1].index;
    const Expr value = test.random(360)(flat(axes));
    test.store(target, at + 1, is_chain ? target(at) + value : value);
  }
  expect_emulation_matches_evaluator(cases);
}

TEST(CudaScatter, RunsInParallelAsFarAsItsResultAllows) {
  EXPECT_THAT(cuda_text(case_of({Way::Accumulate, 1, 999, 1})), HasSubstr("atomicAdd"));
  EXPECT_THAT(cuda_text(case_of({Way::Accumulate, 1, 999, 1, 50, Int8})),
              HasSubstr("is_first_for"));
  EXPECT_THAT(cuda_text(case_of({Way::Overwrite, 1, 999, 1})), HasSubstr("is_last_for<1024>"));
  // Neither needs a word between threads: equal values may race, and rows cannot meet.
  for (const Scatter& shape : {Scatter{Way::Fill, 1, 999, 1}, {Way::Accumulate, 9, 2, 99}}) {
    EXPECT_THAT(cuda_text(case_of(shape)),
                testing::Not(testing::AnyOf(HasSubstr("atomic"), HasSubstr("_for<"))));
  }
  // With sizes that come later, rows are still known not to meet: eight share a block.
  EXPECT_THAT(cuda_text(case_of({Way::Overwrite, 2, 9, 3, 4, Float32, true})),
              HasSubstr("threadIdx.x % 8"));
}

}  // namespace
}  // namespace braze::test
