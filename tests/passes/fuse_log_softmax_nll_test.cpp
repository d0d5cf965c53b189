#include <cmath>
#include <limits>

#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

void expect_fused(const Trial& trial) {
  EXPECT_THAT(trial.launches, Contains(HasSubstr("cross_entropy"))) << trial.graph;
  EXPECT_THAT(trial.launches, Each(Not(HasSubstr("log_softmax")))) << trial.graph;
}

void expect_left_alone(const Trial& trial) {
  EXPECT_THAT(trial.launches, Contains(HasSubstr("log_softmax"))) << trial.graph;
  EXPECT_THAT(trial.launches, Each(Not(HasSubstr("cross_entropy")))) << trial.graph;
}

Value scalar(double value) { return Tensor::of(DType::Float32, {}, {value}); }

/// The rows' probabilities are (1/4, 3/4), (1/2, 1/2) and (1/8, 7/8).
Tensor logits() { return floats({0, std::log(3), 5, 5, 0, std::log(7)}, {3, 2}); }

TEST(FuseLogSoftmaxNll, HonoursWeightsIgnoredTargetsAndEveryReduction) {
  const double first = std::log(4);
  const double second = std::log(2);
  const double third = std::log(8);
  const std::pair<std::string, Value> cases[] = {
      {"reduction='none'", floats({first, second, third})},
      {"reduction='sum'", scalar(first + second + third)},
      {"reduction='mean'", scalar((first + second + third) / 3)},
      {"weight, reduction='none'", floats({2 * first, 5 * second, 2 * third})},
      {"weight, reduction='sum'", scalar(2 * first + 5 * second + 2 * third)},
      {"weight", scalar((2 * first + 5 * second + 2 * third) / 9)},
      {"ignore_index=1, reduction='none'", floats({first, 0, third})},
      {"ignore_index=1", scalar((first + third) / 2)},
      {"weight, ignore_index=0", scalar(second)},
  };
  for (const auto& [options, expected] : cases) {
    const Trial trial = try_out(R"(
      def loss(x, target, weight):
          return F.nll_loss(F.log_softmax(x, 1), target, )" +
                                    options + ")",
                                {logits(), int64s({0, 1, 0}), floats({2, 5})});
    expect_fused(trial);
    EXPECT_THAT(trial.result, IsCloseTo(expected)) << options;
  }
}

TEST(FuseLogSoftmaxNll, NeverStoresTheLogProbabilities) {
  const std::string source = R"(
    def loss(x, target):
        return nn.NLLLoss()(nn.LogSoftmax(dim=-1)(x), target)
  )";
  const Trial trial =
      try_out(source, {random_floats({32, 3000}), int64s(std::vector<double>(32, 2999))});
  expect_fused(trial);
  EXPECT_THAT(trial.graph, Not(::testing::ContainsRegex("f32\\[[^]]*(3000|96000)")));
}

TEST(FuseLogSoftmaxNll, TakesAnyRankAndLayoutAndWhatStandsBetween) {
  // The input is [2, 3, 4], and the targets are [2, 4].
  for (const std::string operands : {
           "x[0, 0].log_softmax(0), target[0, 0]",
           "x.log_softmax(1), target",
           "x.view(2, 3, 2, 2).log_softmax(1), target.view(2, 2, 2)",
           "x.view(1, 3, 2, 2, 2).log_softmax(-4), target.view(1, 2, 2, 2)",
           "x[0].t().log_softmax(1), target[0]",
           "x[:, :, ::2].log_softmax(1), target[:, 1::2]",
           "x[:1, :, 0].expand(4, 3).log_softmax(1), target[1]",
           "x[0].log_softmax(0).t(), target[0]",
           "x.log_softmax(-1).view(6, 4), target.view(8)[:6]",
           "x.log_softmax(-1).transpose(1, 2).contiguous(), target[:, :3]",
           "x.log_softmax(1).double(), target",
           "x.log_softmax(1, dtype=torch.float64).float(), target",
       }) {
    expect_fused(try_out("\ndef loss(x, target): return F.nll_loss(" + operands + ")",
                         {random_floats({2, 3, 4}), int64s({2, 0, 1, 1, -100, 2, 0, 2}, {2, 4})}));
  }
}

TEST(FuseLogSoftmaxNll, KeepsTheRoundingOfACastBetweenTheTwo) {
  const std::string source = R"(
    def loss(x, target):
        return F.nll_loss(x.log_softmax(1).bfloat16().float(), target, reduction="none")
  )";
  const Trial trial = try_out(source, {logits(), int64s({0, 1, 0})});
  expect_fused(trial);
  EXPECT_THAT(trial.result, IsCloseTo(floats({1.3828125, 0.69140625, 2.078125}), 0));
}

TEST(FuseLogSoftmaxNll, LeavesASoftmaxOverTheBatchAlone) {
  expect_left_alone(try_out("\ndef loss(x, target): return F.nll_loss(x.log_softmax(0), target)",
                            {random_floats({5, 5}), int64s({3, 0, 4, 4, 1})}));
}

TEST(FuseLogSoftmaxNll, LeavesLogProbabilitiesWithASecondReaderAlone) {
  for (const std::string reader : {"log_p", "log_p.exp().sum()"}) {
    const std::string source = R"(
      def loss(x, target):
          log_p = x.log_softmax(1)
          return F.nll_loss(log_p, target), )" +
                               reader;
    expect_left_alone(try_out(source, {logits(), int64s({0, 1, 0})}));
  }
}

TEST(FuseLogSoftmaxNll, LeavesLogitsThatChangeBeforeTheLossAlone) {
  const std::string source = R"(
    def loss(x, target):
        log_p = x.log_softmax(1)
        x.zero_()
        return F.nll_loss(log_p, target, reduction="sum")
  )";
  const Trial trial = try_out(source, {logits(), int64s({0, 1, 0})});
  expect_left_alone(trial);
  EXPECT_THAT(trial.result, IsCloseTo(scalar(std::log(64))));
}

TEST(FuseLogSoftmaxNll, CopesWithExtremeRows) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::string source = R"(
    def loss(x, target):
        return F.nll_loss(x.log_softmax(1), target, reduction="none")
  )";
  const Tensor x = floats({std::nan(""), 1, 1000, -1000, -kInfinity, 0, -kInfinity, 0}, {4, 2});
  EXPECT_THAT(try_out(source, {x, int64s({-100, 1, 1, 0})}).result,
              IsCloseTo(floats({0, 2000, 0, kInfinity})));
}

TEST(FuseLogSoftmaxNll, ReportsATargetOutOfRange) {
  Model model = compile("\ndef loss(x, target): return F.nll_loss(x.log_softmax(1), target)");
  EXPECT_EQ(error_of(model, {{logits(), int64s({1, -1, 0})}}),
            "IndexError: Target -1 is out of bounds.");
}

}  // namespace
}  // namespace braze::testing
