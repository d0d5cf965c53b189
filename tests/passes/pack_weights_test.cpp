#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

TEST(PackWeights, PacksAWeightBeforeTheCallAndAnArgumentDuringIt) {
  const std::string source = R"(
    WEIGHT = torch.randn(64, 64)
    def f(x, weight):
        return F.linear(F.linear(x, WEIGHT), weight)
  )";
  EXPECT_THAT(try_out(source, {random_floats({64, 64}), random_floats({64, 64})}, 1e-4).launches,
              ElementsAre("matmul", "pack", "matmul"));
}

TEST(PackWeights, KeepsOneCopyForProductsOfAnyHeightInAnyBlock) {
  const std::string source = R"(
    LINEAR = nn.Linear(400, 400, bias=False)
    def f(prompt, steps):
        x = LINEAR(LINEAR(prompt)[:10])[-1:]
        for _ in range(steps):
            x = LINEAR(x).tanh()
        return x
  )";
  const Trial trial = try_out(source, {random_floats({37, 400}), 3});
  EXPECT_THAT(trial.launches, ElementsAre("matmul", "matmul", "matmul_tanh"));
  EXPECT_EQ(count_of("constant ", trial.graph), 1) << trial.graph;
}

}  // namespace
}  // namespace braze::testing
