#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

/// `f(x)` runs `body` on `wide`, an image of 40 channels.
Trial try_on_wide_image(const std::string& body, Shape sizes = {1, 2, 67, 25}) {
  const std::string source = R"(
    EXPAND, PROJECT = nn.Conv2d(2, 40, 1), nn.Conv2d(40, 3, 1)
    DEPTHWISE = nn.Conv2d(40, 40, 3, padding=1, groups=40)
    def f(x):
        wide = EXPAND(x).relu()
        )";
  return try_out(source + body, {random_floats(std::move(sizes))});
}

TEST(ChainStages, KeepsTheWideImagesOfABlockWithinOneLaunch) {
  EXPECT_THAT(try_on_wide_image("return PROJECT(DEPTHWISE(wide).relu()).amax(1)").launches,
              ElementsAre("stages_convolution", "max"));
}

TEST(ChainStages, PoolsEachImageOfABatchWithoutTheRowsOfItsNeighbours) {
  EXPECT_THAT(
      try_on_wide_image("return PROJECT(F.max_pool2d(wide, 3, 2, 1))", {2, 2, 35, 25}).launches,
      ElementsAre("stages_convolution_pad", "convolution_add"));
}

TEST(ChainStages, LeavesAnImageThatIsSmallOrReadTwiceOrOutOfOrder) {
  const std::pair<std::string, Shape> cases[] = {
      {"return PROJECT(DEPTHWISE(wide)).amax(1)", {1, 2, 13, 13}},
      {"return PROJECT(F.max_pool2d(wide, 2)), wide.sum(1)", {1, 2, 67, 25}},
      {"return PROJECT(F.max_pool2d(wide.flip(2), 2))", {1, 2, 42, 42}}};
  for (const auto& [body, sizes] : cases) {
    EXPECT_THAT(try_on_wide_image(body, sizes).launches, Contains("convolution_add_relu")) << body;
  }
}

TEST(ChainStages, LeavesAStageWhoseInputChangesBeforeTheNext) {
  EXPECT_THAT(try_on_wide_image("x.neg_(); return PROJECT(F.max_pool2d(wide, 2))").launches,
              Contains("convolution_add_relu"));
  EXPECT_THAT(try_on_wide_image("return PROJECT(F.max_pool2d(wide, 2))").launches,
              Contains("stages_convolution_max"));
}

}  // namespace
}  // namespace braze::testing
