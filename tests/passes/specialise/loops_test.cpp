#include <fmt/core.h>

#include "tests/support/program.h"

namespace braze::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;

TEST(Loops, AShortOneUnrollsAndFuses) {
  Model model = compile(R"(
    def f(x):
        for i in range(4):
            x = x * 2 + i
        return x
  )");

  EXPECT_THAT(launches_of(model, {{floats({1})}}), SizeIs(1));
  EXPECT_THAT(model.call({{floats({1})}}), IsCloseTo(floats({27})));
}

TEST(Loops, ALongOneStays) {
  Model model = compile(R"(
    def f(x):
        for i in range(1000):
            x = x + i
        return x
  )");

  EXPECT_THAT(launches_of(model, {{floats({0})}}), SizeIs(1));
  EXPECT_THAT(model.call({{floats({0})}}), IsCloseTo(floats({499500})));
  EXPECT_EQ(model.statistics().launched, 1000);
}

TEST(Loops, ALongOneUnrollsIfItPicksLayers) {
  Model model = compile(R"(
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.ModuleList([nn.Linear(2, 2) for _ in range(20)])
        def forward(self, x):
            for i in range(len(self.layers)):
                x = self.layers[i](x)
            return x
    model = Net()
  )");

  EXPECT_THAT(model.inspect(Stage::Optimized, {{random_floats({3, 2})}}), Not(HasSubstr("branch")));
}

TEST(Loops, AGrowingCacheCompilesNothingPerTrip) {
  const auto compiled_for = [](int steps) {
    const std::string source = fmt::format(R"(
      def f(keys):
          outputs = []
          while len(outputs) < {} and keys[-1, 0] < 100:
              outputs.append((keys @ keys[-1]).softmax(0) @ keys)
              keys = torch.cat([keys, outputs[-1][None]])
          return torch.stack(outputs)
    )",
                                           steps);
    Model model = compile(source);
    const Arguments arguments{{random_floats({2, 8})}};
    EXPECT_THAT(model.call(arguments), IsCloseTo(run_reference(source, arguments)));
    EXPECT_THAT(model.inspect(Stage::Ir, arguments), Not(HasSubstr("dispatch")));
    return model.statistics().compiled;
  };

  EXPECT_EQ(compiled_for(5), compiled_for(200));
}

TEST(Loops, AnOptionalStateNeedsNoDispatch) {
  Model model = compile(R"(
    def f(x, n: int):
        state = None
        for _ in range(n):
            state = x if state is None else state * 2
        return state
  )");

  EXPECT_THAT(model.inspect(Stage::Ir, {{floats({1}), 3}}), Not(HasSubstr("dispatch")));
  EXPECT_THAT(model.call({{floats({1}), 3}}), IsCloseTo(floats({4})));
  EXPECT_THAT(model.call({{floats({1}), 0}}), IsCloseTo(Value()));
}

TEST(Loops, AChecksRaiseDoesNotEndFusion) {
  Model model = compile(R"(
    def f(x, n: int):
        with torch.no_grad():
            y = x.exp()
            assert n > 0, f"{n} is too small"
            return y + n
  )");

  EXPECT_THAT(launches_of(model, {{floats({0}), 1}}), SizeIs(1));
  EXPECT_EQ(error_of(model, {{floats({0}), -2}}), "AssertionError: -2 is too small");
}

TEST(Budgets, DeeplyNestedLoopsSettleSoon) {
  constexpr int kDepth = 18;
  std::string source = "\ndef f(x, n: int):\n    count = 0\n";
  for (int depth = 1; depth <= kDepth; ++depth) {
    source += std::string(4 * depth, ' ') + "for _ in range(n):\n";
  }
  source += std::string(4 * (kDepth + 1), ' ') + "x, count = x + 1, count + 3\n    return x, count";

  EXPECT_EQ(repr(compile(source).call({{floats({0}), 1}})), "(tensor([1.]), 3)");
}

TEST(Budgets, RecursionHasALimit) {
  Model model = compile(R"(
    def f(n):
        return 0 if n == 0 else 1 + f(n - 1)
  )");

  EXPECT_THAT(model.call({{100}}), IsCloseTo(100));
  EXPECT_THAT(error_of(model, {{-1}}), HasSubstr("RecursionError"));
  EXPECT_THAT(model.call({{3}}), IsCloseTo(3));
}

TEST(Budgets, InliningStopsBeforeTheStackEnds) {
  std::string source = "\ndef f():\n";
  for (int depth = 1; depth <= 30; ++depth) source += std::string(depth, ' ') + "if True:\n";
  Model model = compile(source + std::string(31, ' ') + "return f()");

  EXPECT_THAT(error_of(model, {}), HasSubstr("RecursionError"));
}

TEST(Budgets, TuplesThatDoubleAreRefused) {
  Model model = compile(R"(
    def f():
        t = ()
        for _ in range(60):
            t = (t, t)
        return t
  )");

  EXPECT_THAT(error_of(model, {}), HasSubstr("not supported"));
}

}  // namespace
}  // namespace braze::testing
