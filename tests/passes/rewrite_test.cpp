#include <cmath>
#include <limits>

#include "ir/graph_text.h"
#include "ir/verify.h"
#include "ir/views.h"
#include "passes/passes.h"
#include "tests/passes/scenario.h"

namespace braze::testing {
namespace {

using namespace ir;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

View mean_loss(Scenario& s, const View& x, const std::vector<double>& classes) {
  const View target = s.input({x.sizes[0]}, DType::Int64, classes);
  return s.build.nll_loss(x, target, std::nullopt, Reduction::Mean, -100);
}

TEST(FuseLogSoftmaxNll, NeverStoresTheLogProbabilities) {
  Scenario s;
  const View x = transposed(s.build.log_softmax(s.input({3000, 32}), 0), 0, 1);
  s.finish({mean_loss(s, s.build.copy(x, DType::BFloat16), std::vector<double>(32, 7))});
  ASSERT_THAT(s.launch_names(), ElementsAre("cross_entropy", "cross_entropy"));
  for (const Var* output : s.launches()[0]->outputs) EXPECT_EQ(output->layout.numel(), 32);
}

TEST(FuseLogSoftmaxNll, LeavesAnotherDimensionOrASecondReaderAlone) {
  for (const int dim : {0, 1}) {
    Scenario s;
    const View x = s.build.log_softmax(s.input({3, 3}), dim);
    std::vector<View> results{mean_loss(s, x, {2, 0, 0})};
    if (dim == 1) results.push_back(x);
    s.finish(results);
    EXPECT_THAT(s.launch_names(), Each(Not(HasSubstr("cross_entropy"))));
  }
}

TEST(FuseLogSoftmaxNll, IgnoresARowThatIsNotFinite) {
  Scenario s;
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const View x = s.input({2, 2}, DType::Float32, {nan, 1, 0, std::log(3)});
  s.finish({mean_loss(s, s.build.log_softmax(x, 1), {-100, 0})});
  EXPECT_THAT(s.outputs[0].to_doubles(), ElementsAre(DoubleNear(std::log(4), 1e-6)));
}

TEST(FuseLogSoftmaxNll, ReportsATargetOutOfRange) {
  Scenario s;
  s.finish({mean_loss(s, s.build.log_softmax(s.input({2, 3}), 1), {1, -1})});
  EXPECT_EQ(s.error, "IndexError: Target -1 is out of bounds.");
}

TEST(FoldBatchNorm, LeavesOneBiasAfterAProduct) {
  Scenario s;
  const View x = s.linear(s.input({5, 6}), 4);
  const View variance = s.weight({4}, DType::Float32, {1, 2, 3, 4});
  s.finish({s.build.batch_norm(x, s.weight({4}), variance, s.weight({4}), s.weight({4}), 1e-5)});
  ASSERT_THAT(s.launch_names(), ElementsAre("matmul_add"));
  EXPECT_THAT(s.launches()[0]->inputs, SizeIs(3));
  EXPECT_THAT(s.folded, SizeIs(6));
}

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

TEST(FoldConstants, LeavesAFaultToTheCall) {
  Scenario s;
  const View table = s.map(ScalarOp::Exp, {s.weight({3})});
  const View picked = s.build.gather(table, {{s.weight({2}, DType::Int64, {0, 3})}}, false);
  s.finish({s.map(ScalarOp::Add, {picked, s.input({2})})});
  EXPECT_THAT(s.launch_names(), ElementsAre("gather", "add"));
  EXPECT_THAT(s.error, HasSubstr("IndexError"));
}

TEST(FoldConstants, SharesPackedWeightsAmongSteps) {
  Scenario s;
  const View weight = s.weight({8, 8});
  s.finish({s.build.matmul(s.build.matmul(s.input({4, 8}), weight), weight)});
  ASSERT_THAT(s.launches(), SizeIs(2));
  EXPECT_EQ(std::get<Var*>(s.launches()[0]->inputs[1]), std::get<Var*>(s.launches()[1]->inputs[1]));
}

TEST(FoldConstants, SharesPackedWeightsAmongBlocks) {
  Scenario s;
  const View weight = s.weight({8, 8});
  const View first = s.build.matmul(s.input({4, 8}), weight);
  s.finish({s.build.matmul(first, weight)}, [](Graph& graph) {
    // The second product, the tuple and the return.
    split_entry(graph, std::prev(graph.entry().nodes.end(), 3));
  });
  ASSERT_THAT(s.optimised.blocks, SizeIs(2));
  ASSERT_THAT(s.launches(), SizeIs(2));
  EXPECT_EQ(std::get<Var*>(s.launches()[0]->inputs[1]), std::get<Var*>(s.launches()[1]->inputs[1]));
}

TEST(InPlaceRelu, OverwritesOnlyAnIntermediateThatDies) {
  for (const bool is_still_needed : {false, true}) {
    Scenario s;
    const View x = s.map(ScalarOp::Neg, {s.input({6})});
    // A gather has its source stored.
    const View picked = s.build.gather(x, {{s.input({2}, DType::Int64, {5, 0})}}, false);
    std::vector<View> results{picked, s.map(ScalarOp::Relu, {x})};
    if (is_still_needed) results.push_back(x);
    s.finish(results);
    EXPECT_THAT(s.launches().front()->launch.reuses, IsEmpty());
    EXPECT_THAT(s.launches().back()->launch.reuses, SizeIs(is_still_needed ? 0 : 1));
  }
}

TEST(ShareCommonSubexpressions, KeepsTwoResultsApart) {
  Scenario s;
  const View x = s.input({3});
  s.finish({s.map(ScalarOp::Exp, {x}), s.map(ScalarOp::Exp, {x})});
  EXPECT_NE(s.outputs[0].storage(), s.outputs[1].storage());
}

TEST(RemoveDeadCode, DropsAWriteThatNothingReads) {
  Scenario s;
  s.build.store(s.build.full(DType::Float32, {3}, Sym(0)), s.input({3}));
  s.finish({});
  EXPECT_THAT(s.launches(), IsEmpty());
}

TEST(SimplifyControlFlow, MergesBlocksAndDropsADeadCycle) {
  Graph graph = parse_graph(R"(
    b0(%0: boxed):
      %1: bool = builtin(%0) name="truth"
      jump -> b1(3)
    b1(s2: int):
      jump -> b2(s2)
    b2(s3: int):
      branch(%1) -> b3, b4
    b3:
      jump -> b2(s3 + 1)
    b4:
      jump -> b5
    b5:
      return(s2)
    b6:
      jump -> b5
  )");
  passes::simplify_control_flow(graph);
  passes::remove_dead_code(graph);
  passes::simplify_control_flow(graph);
  verify(graph);
  ASSERT_THAT(graph.blocks, SizeIs(3));
  EXPECT_THAT(graph.blocks[1]->parameters, IsEmpty());
  EXPECT_THAT(to_text(graph), HasSubstr("return(3)"));
}

}  // namespace
}  // namespace braze::testing
