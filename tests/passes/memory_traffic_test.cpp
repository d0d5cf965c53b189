// The rules by which large tensors are read and written fewer times.
#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

Trial try_function(const std::string& result, const Shape& sizes) {
  return try_out("\ndef f(x): return " + result, {random_floats(sizes)}, 1e-4);
}

TEST(LoopOrder, ANormalisationOverAnyDimensionIsOneKernel) {
  for (const char* result : {"x.softmax(1)", "x.log_softmax(0)", "F.normalize(x, dim=1) + 1",
                             "(x - x.mean((0, 2), True)) * x.amax((0, 2), True)"}) {
    EXPECT_THAT(try_function(result, {5, 9, 71}).launches, SizeIs(1)) << result;
  }
}

TEST(LoopOrder, AFewColumnsAreLeftInTheOrderOfMemory) {
  EXPECT_THAT(try_function("x.softmax(1)", {20, 60, 3}).launches, Not(SizeIs(1)));
}

TEST(Fuse, ADifferenceFromTheMeanIsComputedAgainRatherThanStored) {
  const Trial trial = try_function("F.group_norm(x, 8)[:, :, 1:] * 2", {2, 16, 300});
  EXPECT_EQ(count_of("f32[2, 8, 2, 300]", trial.graph), 0);
}

TEST(MergeLaunches, ThoseThatReadTheSameElements) {
  EXPECT_THAT(try_function("x.amax(0), (x * x).sum(0)", {9, 70}).launches, SizeIs(1));
  EXPECT_THAT(try_function("x.sin(), x.cos()", {9, 70}).launches, SizeIs(1));
  EXPECT_THAT(try_function("x.amax(0), x.sum(1)", {9, 9}).launches, SizeIs(2));
  EXPECT_THAT(try_function("x[0].sin(), x[1].cos()", {9, 70}).launches, SizeIs(2));
}

TEST(MergeLaunches, NotAcrossAWrite) {
  const std::string source = R"(
    def f(x):
        before = x.sin()
        x[0] = 1
        return before, x.cos()
  )";
  EXPECT_THAT(try_out(source, {random_floats({40})}).launches, SizeIs(3));
}

TEST(MergeLaunches, OfSizesKnownLater) {
  const std::string source = R"(
    def f(x, n, scale):
        y = x.narrow(1, 2, n)
        return y.amax(0), (y * scale).sum(0)
  )";
  EXPECT_THAT(try_out(source, {random_floats({9, 70}), 33, 0.5}).launches, SizeIs(1));
}

TEST(SplitReductions, TallColumnsAreSummedInBands) {
  EXPECT_THAT(try_function("x.sum(0)", {3001, 24}).launches, SizeIs(2));
}

TEST(Pieces, AReflectionIsReadInRuns) {
  for (const char* mode : {"reflect", "replicate"}) {
    for (const char* counts : {"[1, 1, 0, 2]", "[3, 19, 1, 0]"}) {
      const std::string result = "F.pad(x, " + std::string(counts) + ", '" + mode + "')";
      try_function(result + ", " + result + ".argmax(2)", {2, 3, 37});
      Model model = compile("\ndef f(x): return " + result);
      EXPECT_THAT(model.inspect(Stage::Llvm, {{random_floats({2, 3, 101})}}),
                  Not(HasSubstr("gather.v")))
          << result;
    }
  }
}

}  // namespace
}  // namespace braze::testing
