#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

std::string bytecode_of(const std::string& source, const std::vector<Value>& arguments) {
  try_out(source, arguments);
  return compile(source).inspect(Stage::Bytecode, {arguments});
}

TEST(PlanMemory, AChainOfAnyLengthTakesTurnsInTwoBuffers) {
  const std::string source = R"(
    def f(x, w):
        for _ in (0,) * 8:
            x = torch.tanh(x @ w)
        return x
  )";
  const std::string code = bytecode_of(source, {random_floats({8, 8}), random_floats({8, 8})});
  EXPECT_THAT(code, HasSubstr("arena bytes 512\n"));
  EXPECT_EQ(count_of("allocate", code), 1);  // The result.
}

TEST(PlanMemory, ASkipConnectionKeepsItsRoom) {
  const std::string source = R"(
    def f(x, w):
        skip = x @ w
        return (skip @ w @ w) @ skip
  )";
  EXPECT_THAT(bytecode_of(source, {random_floats({8, 8}), random_floats({8, 8})}),
              HasSubstr("arena bytes 768\n"));
}

TEST(PlanMemory, ALaterCallLeavesAnEarlierResultAlone) {
  Model model = compile("\ndef f(x): return (x @ x @ x)[0]");
  const Value first = model.call({{floats({2, 0, 0, 2}, {2, 2})}});
  model.call({{random_floats({2, 2})}});
  EXPECT_THAT(first, IsCloseTo(floats({8, 0})));
}

TEST(PlanMemory, EachLevelOfARecursionHasItsOwnRoom) {
  const std::string source = R"(
    def f(x, depth):
        if depth == 0:
            return x
        square = x @ x
        return square @ f(square @ x, depth - 1)
  )";
  EXPECT_THAT(try_out(source, {floats({1, 1, 0, 1}, {2, 2}), 4}).result,
              IsCloseTo(floats({1, 161, 0, 1}, {2, 2})));
}

}  // namespace
}  // namespace braze::testing
