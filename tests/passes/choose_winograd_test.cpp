#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

/// `f(x)` convolves 32 channels with `weight`, and adds its input.
Trial try_with(const std::string& weight, const std::string& input = "x") {
  const std::string source = R"(
    NOISE = torch.randn(32, 32, 3, 3) / 16
    WEIGHT = )" + weight + R"(
    def f(x):
        x = ()" + input + R"().contiguous(memory_format=torch.channels_last)
        return (F.conv2d(x, WEIGHT, padding=1) + x).relu()
  )";
  return try_out(source, {random_floats({1, 32, 8, 11})});
}

TEST(ChooseWinograd, KeepsTheEpilogueAndTakesOverThePadding) {
  const std::string source = R"(
    FIRST, SECOND = nn.Conv2d(4, 32, 1), nn.Conv2d(32, 32, 3, padding=1)
    def f(x):
        y = FIRST(x)
        return (SECOND(y) + y).relu()
  )";
  EXPECT_THAT(try_out(source, {random_floats({1, 4, 8, 11})}).launches,
              ElementsAre("convolution_add", "winograd_add_relu"));
}

TEST(ChooseWinograd, LeavesThePaddingOfAnInputThatChangesMeanwhile) {
  const std::string source = R"(
    CONVOLUTION = nn.Conv2d(32, 32, 3)
    def f(x):
        x = x.permute(0, 3, 1, 2)
        padded = F.pad(x, (1, 1, 1, 1))
        x.mul_(2)
        return CONVOLUTION(padded)
  )";
  EXPECT_THAT(try_out(source, {random_floats({1, 8, 11, 32})}).launches,
              ElementsAre("pad", "mul_store", "winograd_add"));
}

TEST(ChooseWinograd, LeavesSumsOfIntegersExact) {
  const Trial trial = try_with("(NOISE * 50).round()", "(x * 9).round()");
  EXPECT_THAT(trial.launches, Each(Not(HasSubstr("winograd"))));
  EXPECT_THAT(try_with("NOISE").launches, Contains(HasSubstr("winograd")));
}

TEST(ChooseWinograd, LeavesWeightsThatAreNotFinite) {
  EXPECT_THAT(try_with("NOISE.masked_fill(NOISE == NOISE.max(), torch.inf)").launches,
              Each(Not(HasSubstr("winograd"))));
}

}  // namespace
}  // namespace braze::testing
