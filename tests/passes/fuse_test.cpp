#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

TEST(Fuse, APointwiseChainIsOneKernel) {
  const std::string source = R"(
    def f(x, y):
        return torch.relu(x * y + 1) - x
  )";
  const Trial trial = try_out(source, {floats({1, -2, 3}), floats({4, 5, -0.25})});
  EXPECT_THAT(trial.launches, ElementsAre("mul_add_relu_sub"));
  EXPECT_THAT(trial.result, IsCloseTo(floats({4, 2, -2.75})));
}

TEST(Fuse, ViewsBroadcastsAndCastsDoNotEndAKernel) {
  const std::string source = R"(
    def f(x, row):
        y = (x * 2).t()[1:, ::2].half().float() + row
        return torch.cat([y.exp(), F.pad(y, (0, 0, 1, 0))]).reshape(-1) * 3
  )";
  EXPECT_THAT(try_out(source, {random_floats({34, 9}), random_floats({17})}).launches, SizeIs(1));
}

TEST(Fuse, AReductionTakesTheWorkBeforeAndAfterIt) {
  const std::string source = R"(
    def distance(x, y):
        return ((x - y) ** 2).sum(1).sqrt()
  )";
  const Trial trial = try_out(source, {floats({4, 5, 6, 13}, {2, 2}), floats({1, 1})});
  EXPECT_THAT(trial.launches, ElementsAre("sub_mul_sum_sqrt"));
  EXPECT_THAT(trial.result, IsCloseTo(floats({5, 13})));
}

TEST(Fuse, ANormalisationIsOneKernelWithItsNeighbours) {
  for (const std::string normalised : {"z.softmax(-1)", "F.layer_norm(z, z.shape[-1:])"}) {
    // The second width is known only at run time.
    for (const std::string width : {"70", "width.item()"}) {
      const std::string source = R"(
        def f(x, y, width):
            n = )" + width + R"(
            z = x.narrow(2, 0, n) + y.narrow(2, 0, n)
            return torch.tanh()" +
                                 normalised + ")";
      const Trial trial =
          try_out(source, {random_floats({3, 4, 80}), random_floats({3, 4, 80}), int64s({70})});
      EXPECT_THAT(trial.launches, SizeIs(1)) << trial.graph;
    }
  }
}

TEST(Fuse, AKernelAlsoStoresWhatLaterOnesNeed) {
  const std::string source = R"(
    def lstm_cell(from_input, from_hidden, cell):
        i, f, g, o = (from_input + from_hidden).chunk(4, 1)
        cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
        return o.sigmoid() * cell.tanh(), cell
  )";
  const Trial trial =
      try_out(source, {random_floats({8, 256}), random_floats({8, 256}), random_floats({8, 64})});
  EXPECT_THAT(trial.launches, SizeIs(1));
}

TEST(Fuse, ReductionsOfTheSameElementsShareAKernel) {
  for (const std::string pair : {"x.amin(0), x.amax(0)", "x.log_softmax(1).max(1)"}) {
    const Trial trial = try_out("\ndef f(x): return " + pair, {random_floats({300, 40})});
    EXPECT_THAT(trial.launches, SizeIs(1)) << trial.graph;
  }
}

TEST(Fuse, AProductTakesItsBiasAndActivation) {
  const std::string source = R"(
    WEIGHT = torch.tensor([[1.0, 2.0], [3.0, -4.0], [0.5, 0.0]])
    def f(x, bias):
        return F.linear(x, WEIGHT, bias).relu()
  )";
  const Trial trial = try_out(source, {floats({1, 1, 2, 0}, {2, 2}), floats({1, 0, -1})});
  EXPECT_THAT(trial.launches, ElementsAre("matmul_add_relu"));
  EXPECT_THAT(trial.result, IsCloseTo(floats({4, 0, 0, 3, 6, 0}, {2, 3})));
}

TEST(Fuse, AProductTakesItsEpilogueThroughAReshapeButNoReduction) {
  const std::string source = R"(
    LINEAR = nn.Linear(16, 24)
    def f(x, residual):
        y = F.gelu(LINEAR(x).view(3, 4, 24)) + residual.transpose(0, 1)
        return y.softmax(-1)
  )";
  const Trial trial = try_out(source, {random_floats({12, 16}), random_floats({4, 3, 24})});
  EXPECT_THAT(trial.launches, ElementsAre(HasSubstr("matmul_add"), HasSubstr("max_sub_exp_sum")));
}

TEST(Fuse, AResidualBlockIsItsConvolutionsAndTheirPadding) {
  const std::string source = R"(
    def layer(window, groups):
        convolution = nn.Conv2d(8, 8, window, padding=window // 2, groups=groups)
        return nn.Sequential(convolution, nn.BatchNorm2d(8)).eval()
    FULL, DEPTHWISE, POINTWISE = layer(3, 1), layer(3, 8), layer(1, 1)
    def main(x):
        x = FULL(x).relu()
        return (POINTWISE(DEPTHWISE(x).relu()) + x).relu().sum((2, 3))
  )";
  const Trial trial = try_out(source, {random_floats({1, 8, 14, 14})});
  EXPECT_THAT(trial.launches, ElementsAre("pad", "convolution_add_relu", "convolution_add_relu",
                                          "convolution_add_relu", "sum"));
  EXPECT_EQ(count_of("f32[1, 8, 14, 14] strides [1568, 1, 112, 8]", trial.graph), 3);
}

TEST(Fuse, AnActivationStaysOutOfTheWindowsThatReadIt) {
  const std::string source = R"(
    def f(x, weight):
        for stride in (1, 2):
            x = F.conv2d(x, weight, stride=stride, padding=1, groups=8).relu()
        return x
  )";
  EXPECT_THAT(
      try_out(source, {random_floats({1, 8, 16, 16}), random_floats({8, 1, 3, 3})}).launches,
      ElementsAre("convolution_relu", "convolution_relu"));
}

TEST(Fuse, WhatTwoProductsReadIsComputedOnce) {
  const std::string source = R"(
    def f(x, a, b):
        shared = x.tanh()
        return shared @ a, shared @ b
  )";
  const Trial trial =
      try_out(source, {random_floats({16, 16}), random_floats({16, 16}), random_floats({16, 16})});
  EXPECT_THAT(trial.launches, ElementsAre("tanh", "matmul", "matmul"));
}

TEST(Fuse, ExpensiveWorkIsNotRepeatedAlongABroadcast) {
  const std::string source = R"(
    def f(x, row):
        return x + row.tanh()
  )";
  EXPECT_THAT(try_out(source, {random_floats({64, 64}), random_floats({64})}).launches,
              ElementsAre("tanh", "add"));
}

TEST(Fuse, LongRecurrencesAndStencilsStaySmall) {
  const std::string source = R"(
    def f(a, b):
        for _ in (0,) * 200:
            a, b = 0.75 * a + 0.25 * b, 0.75 * b + 0.25 * a
        for rows in (8, 20) * 20:
            a = torch.maximum(a[:-1], a[1:])
            b = b.view(rows, -1).t().contiguous()
        return a, b
  )";
  const Arguments arguments{{random_floats({200}), random_floats({200})}};
  EXPECT_THAT(try_out(source, arguments.positional).launches, SizeIs(Le(50)));
  EXPECT_THAT(compile(source).inspect(Stage::Kernels, arguments), SizeIs(Le(200000)));
}

TEST(Fuse, EqualLayersShareTheirCode) {
  const std::string source = R"(
    LAYERS = [nn.Linear(16, 16) for _ in range(3)]
    def f(x, sequence):
        for step, layer in enumerate(LAYERS, 1):
            x = torch.tanh(layer(x) + sequence[step])
        return x
  )";
  Model model = compile(source);
  model.call({{random_floats({3, 16}), random_floats({4, 16})}});
  EXPECT_EQ(model.statistics().launched, 3);
  EXPECT_EQ(model.statistics().compiled, 1);
}

TEST(Fuse, AWriteTakesWorkThatReadsOnlyTheElementItWrites) {
  const Trial trial = try_out("\ndef f(x): x[1:] = x[1:] * 2", {floats({1, 2, 3, 4})});
  EXPECT_THAT(trial.launches, SizeIs(1));
  EXPECT_THAT(trial.arguments[0], IsCloseTo(floats({1, 4, 6, 8})));
}

TEST(Fuse, AWriteTakesNoWorkThatReadsItsNeighbours) {
  const Trial trial = try_out("\ndef f(x): x[1:] = x[:-1] * 2", {floats({1, 2, 3, 4})});
  EXPECT_THAT(trial.launches, SizeIs(2));
  EXPECT_THAT(trial.arguments[0], IsCloseTo(floats({1, 2, 4, 6})));
}

TEST(Fuse, AReadDoesNotPassAWriteThroughAnotherName) {
  const std::string source = R"(
    def f(x, maybe_x):
        before = -x
        maybe_x.fill_(7)
        return before + x
  )";
  const Tensor x = floats({1, 2});
  const Trial trial = try_out(source, {x, x});
  EXPECT_THAT(trial.launches, SizeIs(3));
  EXPECT_THAT(trial.result, IsCloseTo(floats({6, 5})));
}

TEST(Fuse, AFailedIndexLeavesWhatFollowsUnwritten) {
  Model model = compile("\ndef f(table, index, out): out.copy_(table[index])");
  const Tensor out = floats({0, 0});
  EXPECT_EQ(error_of(model, {{floats({1, 2, 3, 4}), int64s({1, 4}), out}}),
            "IndexError: index 4 is out of bounds for size 4");
  EXPECT_THAT(out, IsCloseTo(floats({0, 0})));
}

TEST(SplitReductions, ALongSumGetsAParallelStage) {
  for (const Shape& sizes : {Shape{100000}, Shape{100003}, Shape{3, 200, 150}}) {
    EXPECT_THAT(try_out("\ndef f(x): return x.abs().sum()", {random_floats(sizes)}).launches,
                SizeIs(2));
  }
}

TEST(SplitConcatenations, NoKernelGrowsWithTheParts) {
  std::vector<Value> parts;
  parts.reserve(70);
  for (int i = 0; i < 70; ++i) parts.emplace_back(random_floats({2, 1 + i % 2}));
  EXPECT_THAT(try_out("\ndef f(*parts): return torch.cat(parts, 1)", parts).launches,
              SizeIs(::testing::Ge(3)));
}

}  // namespace
}  // namespace braze::testing
