#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

TEST(RemoveDeadCode, DropsWhatNothingReads) {
  const std::string source = R"(
    def f(x, count):
        unused = x @ x
        scratch = torch.zeros(2, 2)
        scratch[0] = x[1]
        for _ in range(count):
            unused = unused.tanh()
        return -x
  )";
  EXPECT_THAT(try_out(source, {random_floats({2, 2}), 3}).launches, ElementsAre("neg"));
}

TEST(RemoveDeadCode, KeepsAWriteThatTheCallerCanSee) {
  const Trial trial = try_out("\ndef f(x): x[1:].mul_(2)", {floats({1, 2})});
  EXPECT_THAT(trial.arguments[0], IsCloseTo(floats({1, 4})));
}

TEST(RemoveDeadCode, KeepsAWriteThatAViewCanSee) {
  const std::string source = R"(
    def f(x):
        y = x + 1
        last = y[1:]
        y.mul_(2)
        return last
  )";
  EXPECT_THAT(try_out(source, {floats({1, 2})}).result, IsCloseTo(floats({6})));
}

TEST(RemoveDeadCode, KeepsWhatIsPrintedOrAsserted) {
  const std::string source = R"(
    def f(x):
        print(x.sum().item())
        assert x.min() > 0, "not positive"
  )";
  std::string printed;
  Model model = compile(source, {.print = [&](std::string_view text) { printed += text; }});
  EXPECT_EQ(error_of(model, {{floats({-1, 4})}}), "AssertionError: not positive");
  EXPECT_EQ(printed, "3.0\n");
}

}  // namespace
}  // namespace braze::testing
