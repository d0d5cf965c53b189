#include "ir/views.h"
#include "tests/passes/scenario.h"

namespace braze::testing {
namespace {

using namespace ir;
using ::testing::ElementsAre;
using ::testing::Le;
using ::testing::SizeIs;

View sigmoid(Scenario& s, const View& x) {
  return s.map(ScalarOp::Pow,
               s.map(ScalarOp::Add, s.map(ScalarOp::Exp, {s.map(ScalarOp::Neg, {x})}), 1), -1);
}

TEST(Fuse, ANormalisationIsOneKernelWithItsNeighbours) {
  for (const bool is_symbolic : {false, true}) {
    for (const auto normalise : {&Scenario::softmax, &Scenario::layer_norm}) {
      Scenario s;
      const Syms sizes{is_symbolic ? s.symbol(3) : 3, 4, is_symbolic ? s.symbol(70) : 70};
      const View sum = s.map(ScalarOp::Add, {s.input(sizes), s.input(sizes)});
      s.finish({s.map(ScalarOp::Tanh, {(s.*normalise)(sum)})});
      EXPECT_THAT(s.launches(), SizeIs(1));
    }
  }
}

TEST(Fuse, AKernelAlsoStoresWhatLaterOnesNeed) {
  Scenario s;
  const View gates = s.map(ScalarOp::Add, {s.input({8, 256}), s.input({8, 256})});
  const auto gate = [&](int i) { return sigmoid(s, narrowed(gates, 1, 64 * i, 64)); };
  const View kept = s.map(ScalarOp::Mul, {gate(1), s.input({8, 64})});
  const View cell = s.map(ScalarOp::MulAdd, {gate(0), gate(2), kept});
  s.finish({s.map(ScalarOp::Mul, {gate(3), s.map(ScalarOp::Tanh, {cell})}), cell});
  EXPECT_THAT(s.launches(), SizeIs(1));
}

TEST(Fuse, ColumnMeansAndVariancesShareAKernel) {
  Scenario s;
  const View x = transposed(s.input({300, 40}), 0, 1);
  const auto mean = [&](const View& y) {
    return s.map(ScalarOp::Div, s.build.reduce(ReduceOp::Sum, y, 1), 300);
  };
  const View first = mean(x);
  const View centred = s.map(ScalarOp::Sub, {x, repeated(mean(x), 1, 300)});
  s.finish({first, mean(s.map(ScalarOp::Mul, {centred, centred}))});
  EXPECT_THAT(s.launches(), SizeIs(1));
}

TEST(Fuse, MaxAndArgMaxShareAKernel) {
  Scenario s;
  const View x = s.build.log_softmax(s.input({1, 50}), 1);
  s.finish({s.build.reduce(ReduceOp::Max, x, 1), s.build.reduce(ReduceOp::ArgMax, x, 1)});
  EXPECT_THAT(s.launches(), SizeIs(1));
}

TEST(Fuse, AProductTakesItsEpilogueThroughAReshape) {
  Scenario s;
  const View x = reshaped(s.linear(s.input({12, 16}), 24), {3, 4, 24});
  const View gelu = s.map(ScalarOp::Mul, {x, s.map(ScalarOp::Erf, {x})});
  const View sum = s.map(ScalarOp::Add, {gelu, transposed(s.input({4, 3, 24}), 0, 1)});
  s.finish({s.softmax(sum)});
  ASSERT_THAT(s.launch_names(), ElementsAre("matmul_add_erf_mul", "max_sub_exp_sum_div"));
  EXPECT_THAT(to_text(*s.launches()[0]->launch.kernel), Not(::testing::HasSubstr("mod(")));
}

TEST(Fuse, AResidualBlockIsItsConvolutionsAndTheirPadding) {
  Scenario s;
  const auto layer = [&](const View& x, int window, int groups) {
    const View y = s.build.convolution(x, s.weight({8, 8 / groups, window, window}),
                                       {{1, 1}, {window / 2, window / 2}, {1, 1}, groups});
    const View variance = s.map(ScalarOp::Abs, {s.weight({8})});
    return s.build.batch_norm(y, s.weight({8}), variance, s.weight({8}), s.weight({8}), 0.5);
  };
  const View x = s.map(ScalarOp::Relu, {layer(s.input({1, 8, 14, 14}), 3, 1)});
  const View depthwise = s.map(ScalarOp::Relu, {layer(x, 3, 8)});
  const View y = s.map(ScalarOp::Relu, {s.map(ScalarOp::Add, {layer(depthwise, 1, 1), x})});
  s.finish({s.build.reduce(ReduceOp::Sum, y, 2)});
  ASSERT_THAT(s.launch_names(), ElementsAre("pad", "convolution_add_relu", "convolution_add_relu",
                                            "convolution_add_relu", "sum"));
  for (int i = 0; i < 4; ++i) EXPECT_EQ(s.launches()[i]->output()->layout.strides[1], 1) << i;
  EXPECT_FALSE(s.launches()[2]->launch.kernel->contraction);
}

TEST(Fuse, AnActivationStaysOutOfTheWindowsThatReadIt) {
  Scenario s;
  View x = s.input({1, 8, 16, 16});
  for (const int stride : {1, 2}) {
    x = s.build.convolution(x, s.weight({8, 1, 3, 3}), {{stride, stride}, {1, 1}, {1, 1}, 8});
    x = s.map(ScalarOp::Relu, {x});
  }
  s.finish({x});
  EXPECT_THAT(s.launch_names(), ElementsAre("convolution_relu", "convolution_relu"));
}

TEST(Fuse, ExpensiveWorkIsNotRepeatedAlongABroadcast) {
  Scenario s;
  const View row = s.map(ScalarOp::Tanh, {s.input({64})});
  s.finish({s.map(ScalarOp::Add, {s.input({64, 64}), spread(row, {64, 64}, 1)})});
  EXPECT_THAT(s.launch_names(), ElementsAre("tanh", "add"));
}

TEST(Fuse, LongRecurrencesAndStencilsStaySmall) {
  Scenario s;
  View a = s.input({200});
  View b = s.input({200});
  for (int round = 0; round < 200; ++round) {
    const auto blend = [&](const View& x, const View& y) {
      return s.map(ScalarOp::Add, {s.map(ScalarOp::Mul, x, 0.75), s.map(ScalarOp::Mul, y, 0.25)});
    };
    std::tie(a, b) = std::pair(blend(a, b), blend(b, a));
  }
  for (int round = 0; round < 40; ++round) {
    const Sym length = a.sizes[0] - 1;
    a = s.map(ScalarOp::Max, {narrowed(a, 0, 0, length), narrowed(a, 0, 1, length)});
  }
  for (int round = 0; round < 40; ++round) {
    const View turned = transposed(reshaped(b, round % 2 == 0 ? Syms{8, 25} : Syms{20, 10}), 0, 1);
    b = s.build.copy(turned, b.dtype(), Layout::contiguous(turned.sizes));
  }
  s.finish({a, b});
  EXPECT_THAT(s.launches(), SizeIs(Le(50)));
  for (const Node* node : s.launches()) EXPECT_LT(to_text(*node->launch.kernel).size(), 20000);
}

TEST(Fuse, EqualLayersGiveEqualKernels) {
  Scenario s;
  const Sym rows = s.symbol(3);
  const View sequence = s.input({4, 16});
  View x = s.input({rows, 16});
  for (int step = 1; step < 4; ++step) {
    const View row = spread(reshaped(narrowed(sequence, 0, step, 1), {16}), x.sizes, 1);
    x = s.map(ScalarOp::Tanh, {s.map(ScalarOp::Add, {s.linear(x, 16), row})});
  }
  s.finish({x});
  ASSERT_THAT(s.launches(), SizeIs(3));
  EXPECT_EQ(to_text(*s.launches()[0]->launch.kernel), to_text(*s.launches()[2]->launch.kernel));
}

TEST(Fuse, AStoreInlinesOnlyWhatReadsTheElementItWrites) {
  for (const int shift : {0, 1}) {
    Scenario s;
    const View x = s.input({9});
    s.build.store(narrowed(x, 0, 1, 8), s.map(ScalarOp::Mul, narrowed(x, 0, 1 - shift, 8), 2));
    s.finish({});
    EXPECT_THAT(s.launches(), SizeIs(1 + shift));
  }
}

TEST(Fuse, AReadDoesNotPassAWriteThroughAnotherName) {
  Scenario s;
  const View x = s.input({4});
  const View before = s.map(ScalarOp::Neg, {x});
  s.build.store(s.alias(x), broadcast(s.build.full(DType::Float32, {}, Sym(7)), {4}));
  s.finish({s.map(ScalarOp::Add, {before, s.map(ScalarOp::Neg, {x})})});
  EXPECT_THAT(s.launches(), SizeIs(3));
}

TEST(Fuse, AFailedIndexLeavesWhatFollowsUnwritten) {
  Scenario s;
  const View rows = s.build.gather(s.weight({4, 2}), {{s.input({2}, DType::Int64, {1, 4})}}, true);
  s.build.store(s.input({2, 2}), rows);
  s.finish({});
  EXPECT_EQ(s.error, "IndexError: index 4 is out of bounds for size 4");
}

TEST(SplitReductions, ALongSumGetsAParallelStage) {
  for (const Syms& sizes : {Syms{100000}, Syms{100003}, Syms{3, 200, 150}}) {
    Scenario s;
    const View x = s.map(ScalarOp::Abs, {s.input(sizes)});
    s.finish({s.build.reduce(ReduceOp::Sum, x, x.rank())});
    ASSERT_THAT(s.launches(), SizeIs(2));
    EXPECT_GE(s.launches()[0]->output()->layout.numel().constant(), 16);
  }
}

TEST(SplitConcatenations, NoKernelGrowsWithTheParts) {
  Scenario s;
  std::vector<View> parts;
  for (int i = 0; i < 70; ++i) parts.push_back(s.input({2, 1 + i % 2}));
  s.finish({s.build.cat(parts, 1)});
  for (const Node* node : s.launches()) EXPECT_THAT(node->inputs, SizeIs(Le(40)));
}

}  // namespace
}  // namespace braze::testing
