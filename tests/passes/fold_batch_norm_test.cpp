#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

/// `f(x)` returns `body`, in which `norm` is a batch norm of four channels with statistics.
Trial try_with_norm(const std::string& body, Shape sizes, double tolerance = 1e-5) {
  const std::string source = R"(
    MEAN, VARIANCE, GAIN, SHIFT = (torch.rand(4) + 0.5 for _ in range(4))
    LINEAR, CONVOLUTION = nn.Linear(6, 4), nn.Conv2d(6, 4, 3)
    DEPTHWISE = nn.Conv1d(4, 4, 2, groups=4, bias=False)
    def norm(x):
        return F.batch_norm(x, MEAN, VARIANCE, GAIN, SHIFT)
    def main(x):
        return )";
  return try_out(source + body, {random_floats(std::move(sizes))}, tolerance);
}

/// Weights and a bias. An unfolded norm needs a scale as well.
constexpr int kConstantsOfALayer = 2;

TEST(FoldBatchNorm, LeavesOneBiasAfterAProduct) {
  const std::pair<std::string, Shape> cases[] = {{"norm(LINEAR(x))", {5, 6}},
                                                 {"norm(CONVOLUTION(x))", {2, 6, 5, 5}},
                                                 {"norm(DEPTHWISE(x))", {2, 4, 5}},
                                                 {"norm(LINEAR(x).transpose(1, 2))", {2, 3, 6}}};
  for (const auto& [body, sizes] : cases) {
    const Trial trial = try_with_norm(body, sizes);
    EXPECT_THAT(trial.launches, Contains(::testing::AnyOf("matmul_add", "convolution_add")));
    EXPECT_EQ(count_of("constant ", trial.graph), kConstantsOfALayer) << trial.graph;
  }
}

TEST(FoldBatchNorm, ScalesTheWeightsAndShiftsTheBias) {
  const std::string source = R"(
    WEIGHT, BIAS = torch.tensor([[1.0, 2.0], [3.0, 4.0]]), torch.tensor([1.0, -1.0])
    MEAN, VARIANCE = torch.tensor([2.0, 0.0]), torch.tensor([3.0, 15.0])
    def f(x):
        return F.batch_norm(F.linear(x, WEIGHT, BIAS), MEAN, VARIANCE, eps=1)
  )";
  EXPECT_THAT(try_out(source, {floats({1, 1}, {1, 2})}).result,
              IsCloseTo(floats({1, 1.5}, {1, 2})));
}

TEST(FoldBatchNorm, LeavesAloneWhatItWouldGetWrong) {
  const std::pair<std::string, Shape> cases[] = {
      {"norm(LINEAR(x))", {2, 4, 6}},  // The channels are not the product's columns.
      {"norm(LINEAR(x).relu())", {5, 6}},
      {"(lambda y: (norm(y), y))(LINEAR(x))", {5, 6}},
      {"F.batch_norm(LINEAR(x), MEAN, VARIANCE, x[0, :4])", {5, 6}}};
  for (const auto& [body, sizes] : cases) {
    const Trial trial = try_with_norm(body, sizes);
    EXPECT_GT(count_of("constant ", trial.graph), kConstantsOfALayer) << trial.graph;
  }
}

TEST(FoldBatchNorm, FollowsStatisticsThatTheProgramUpdates) {
  const Trial trial = try_with_norm("norm(LINEAR(x)), MEAN.add_(1).sum()", {5, 6});
  EXPECT_GT(count_of("constant ", trial.graph), kConstantsOfALayer) << trial.graph;
}

}  // namespace
}  // namespace braze::testing
