#include "ir/views.h"
#include "tests/passes/scenario.h"

namespace braze::testing {
namespace {

using namespace ir;
using ::testing::ElementsAre;

TEST(Primitives, ConvolveAsPyTorchDoes) {
  Scenario s;
  const View x = s.input({1, 2, 4}, DType::Float32, {1, 2, 3, 4, 5, 6, 7, 8});
  const View weight = s.weight({2, 1, 2}, DType::Float32, {1, 10, 100, 1000});
  s.finish({s.build.convolution(x, weight, {{2}, {1}, {2}, 2})});
  EXPECT_THAT(s.outputs[0].to_doubles(), ElementsAre(20, 42, 6000, 8600));
}

TEST(Primitives, ScatterInRowMajorOrder) {
  for (const bool accumulate : {false, true}) {
    Scenario s;
    const View target = s.build.full(DType::Float32, {3}, Sym(1));
    const View source = s.input({3}, DType::Float32, {10, 20, 30});
    s.build.scatter(target, {{s.input({3}, DType::Int64, {2, 0, -1})}}, source, true, accumulate);
    s.finish({target});
    EXPECT_EQ(s.outputs[0].to_doubles(),
              accumulate ? std::vector({21., 1., 41.}) : std::vector({20., 1., 30.}));
  }
}

TEST(Primitives, ReportADivisionByZero) {
  Scenario s;
  s.finish({s.map(ScalarOp::Rem,
                  {s.input({2}, DType::Int32, {5, 6}), s.input({2}, DType::Int32, {1, 0})})});
  EXPECT_EQ(s.error, "RuntimeError: ZeroDivisionError");
}

TEST(Primitives, MapKeepsTheOrderOfItsOperandInMemory) {
  Scenario s;
  const View x = moved_dim(s.input({2, 4, 5, 3}), 3, 1);
  const View bias = spread(s.input({3}), x.sizes, 1);
  EXPECT_EQ(s.map(ScalarOp::Add, {bias, x}).strides, x.strides);
}

}  // namespace
}  // namespace braze::testing
