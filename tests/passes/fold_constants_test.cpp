#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

TEST(FoldConstants, DoesWorkOnWeightsBeforeTheCall) {
  const std::string source = R"(
    WEIGHT = torch.tensor([3.0, 4.0])
    def f(x):
        return x * (WEIGHT / WEIGHT.norm())
  )";
  const Trial trial = try_out(source, {floats({10, 20})});
  EXPECT_THAT(trial.launches, ElementsAre("mul"));
  EXPECT_THAT(trial.result, IsCloseTo(floats({6, 16})));
}

TEST(FoldConstants, LeavesABufferThatIsWrittenToTheCall) {
  Model model = compile(R"(
    COUNT = torch.zeros(2)
    def f(x):
        y = x + COUNT * COUNT
        COUNT[1] += 1
        return y
  )");
  for (const double square : {0, 1, 4}) {
    EXPECT_THAT(model.call({{floats({0, 0})}}), IsCloseTo(floats({0, square})));
  }
}

TEST(FoldConstants, SeesAWriteByAnotherKindOfCall) {
  Model model = compile(R"(
    SCALE = torch.full((2,), 3.0)
    def f(x, update=None):
        if update is not None:
            SCALE.copy_(update)
        return x * (SCALE * SCALE)
  )");
  const Tensor x = floats({1, 2});
  EXPECT_THAT(model.call({{x}}), IsCloseTo(floats({9, 18})));
  model.call({{x, floats({2, 2})}});
  EXPECT_THAT(model.call({{x}}), IsCloseTo(floats({4, 8})));
}

TEST(FoldConstants, GivesEachCallAResultOfItsOwn) {
  Model model = compile("\nWEIGHT = torch.ones(2)\ndef f(): return WEIGHT * 2");
  *model.call({}).as_tensor().data<float>() = 7;
  EXPECT_THAT(model.call({}), IsCloseTo(floats({2, 2})));
}

TEST(FoldConstants, LeavesAFaultToTheCallThatReachesIt) {
  Model model = compile(R"(
    TABLE, INDEX = torch.ones(3), torch.tensor([0, 3])
    def f(x):
        return x + TABLE.exp()[INDEX] if x.sum() > 0 else x
  )");
  EXPECT_EQ(error_of(model, {{floats({-1, 0})}}), "");
  EXPECT_THAT(error_of(model, {{floats({1, 0})}}), HasSubstr("IndexError"));
}

TEST(FoldConstants, ResultsOutliveTheGraph) {
  const std::string source = R"(
    WEIGHT = torch.arange(1024.0)
    def f(x):
        return x + WEIGHT.sqrt()
  )";
  const Arguments arguments{{random_floats({1024})}};
  const Value expected = run_reference(source, arguments);
  Model model = compile(source);
  model.call(arguments);
  // These would be given the folded constant's memory, had it gone back to the pool.
  std::vector<Tensor> others;
  others.reserve(16);
  for (int i = 0; i < 16; ++i) others.push_back(random_floats({1024}));
  EXPECT_THAT(model.call(arguments), IsCloseTo(expected));
}

TEST(FoldConstants, KeepsNoTableOfWhatIndicesGive) {
  for (const std::string body :
       {"x.flip(1) + x.roll(3, 1)", "x.roll(-5, 0) * 2", "x.tril(2) + torch.eye(64)",
        "x[torch.arange(128) // 2] + 1", "x.masked_fill(torch.arange(64) % 3 == 0, 0)"}) {
    const std::string source = "\ndef f(x): return " + body;
    const Arguments arguments{{random_floats({64, 64})}};
    const Trial trial = try_out(source, arguments.positional);
    EXPECT_THAT(trial.launches, SizeIs(1)) << trial.graph;
    EXPECT_THAT(trial.graph, Not(HasSubstr("constant ")));
    EXPECT_THAT(compile(source).inspect(Stage::Kernels, arguments), Not(HasSubstr("check")));
  }
}

TEST(FoldConstants, KeepsATableOfWhatIsDearToCompute) {
  const Trial trial =
      try_out("\ndef f(x): return x * torch.arange(64.0).sin()", {random_floats({64, 64})});
  EXPECT_THAT(trial.launches, ElementsAre("mul"));
  EXPECT_EQ(count_of("constant ", trial.graph), 1);
}

}  // namespace
}  // namespace braze::testing
