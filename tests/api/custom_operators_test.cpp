#include <algorithm>
#include <stdexcept>

#include "tests/support/program.h"

namespace braze::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Values = std::span<const Value>;

Options with(CustomOperator custom) { return {.operators = {std::move(custom)}}; }

/// Backwards, times a factor.
CustomOperator reverse(std::string body = "return x") {
  return {"my::reverse", "def reverse(x: Tensor, factor: float = 1.0): " + body, [](Values given) {
            std::vector<double> numbers = given[0].as_tensor().to_doubles();
            std::ranges::reverse(numbers);
            for (double& number : numbers) number *= given[1].as_float();
            return floats(numbers, given[0].as_tensor().sizes());
          }};
}

TEST(CustomOperator, AsSourceFusesWithItsNeighbours) {
  Model model =
      compile("\ndef main(x): return torch.ops.my.square.default(x + 1).relu()",
              with({"my::square", "import torch\ndef square(x): return torch.mul(x, x)"}));
  EXPECT_THAT(model.call({{floats({1, 2})}}), IsCloseTo(floats({4, 9})));
  EXPECT_EQ(launches_of(model, {{floats({1, 2})}}).size(), 1);
}

TEST(CustomOperator, CallsBackWithEachParameterForAnySize) {
  // With a declared result, with one of unknown sizes, and with nothing declared.
  for (const char* body : {"return x", "return (x.dtype, None)", "..."}) {
    const Model model = compile(R"(
      start = torch.ops.my.reverse(torch.tensor([1.0, 2.0]))[0]
      def main(x, times: int):
          for _ in range(times):
              x = torch.ops.my.reverse(torch.ops.my.reverse(x + start)[1:], factor=10)
          return x
    )",
                                with(reverse(body)));
    EXPECT_THAT(model.call({{floats({1, 2, 3}), 1}}), IsCloseTo(floats({30, 40}))) << body;
    EXPECT_THAT(model.call({{floats({1, 2, 3, 4}), 2}}), IsCloseTo(floats({320, 420}))) << body;
  }
}

TEST(CustomOperator, GivesNestedResultsAndViewsOfItsArguments) {
  const auto split = [](Values given) {
    const Tensor& x = given[0].as_tensor();
    return Tuple{{List{Tensor(x.storage(), x.dtype(), {2}, {2}, 1), x}, x.numel(), "four"}};
  };
  const Model model =
      compile(R"(
    def main(x):
        (odd, whole), count, name = torch.ops.my.split(x * 2)
        return odd + 1, (x - 5).relu() + whole, count + len(name)
  )",
              with({"my::split", "def split(x): return [x[1::2], x], 0, ''", split}));
  EXPECT_THAT(model.call({{floats({1, 2, 3, 4})}}),
              IsCloseTo(Tuple{{floats({5, 9}), floats({2, 4, 6, 8}), 8}}));
}

TEST(CustomOperator, RunsInOrderAndMayKeepItsArguments) {
  List kept;
  const auto keep = [&](Values given) { return kept.push_back(given[0]), Value(); };
  const Model model = compile(R"(
    def main(x):
        torch.ops.my.keep(x + 1)
        torch.ops.my.keep(7)
  )",
                              with({"my::keep", "def keep(value): ...", keep}));
  model.call({{floats({1})}});
  model.call({{floats({5})}});
  EXPECT_THAT(kept, ElementsAre(IsCloseTo(floats({2})), IsCloseTo(7), IsCloseTo(floats({6})),
                                IsCloseTo(7)));
}

constexpr const char* kReverses = "\ndef main(x):\n    return torch.ops.my.reverse(x) + 1";

TEST(CustomOperator, ThrowsAtTheUsersLine) {
  CustomOperator broken = reverse();
  broken.callback = [](Values) -> Value { throw std::out_of_range("no such row"); };
  try {
    compile(kReverses, with(broken)).call({{floats({1})}});
    FAIL();
  } catch (const Error& error) {
    EXPECT_THAT(error.render(),
                HasSubstr("test.py:3:12: error: RuntimeError: my::reverse: no such row"));
  }
}

TEST(CustomOperator, IsHeldToItsDeclaration) {
  Model model = compile(kReverses, with(reverse("return x[1:]")));
  EXPECT_EQ(error_of(model, {{floats({1, 2})}}),
            "TypeError: my::reverse is declared to give f32[1], but its callback gave f32[2]");
  EXPECT_THAT(error_of(model, {{3}}), HasSubstr("argument 'x' must be Tensor, not int"));
}

TEST(CustomOperator, NeedsANameAndAFunction) {
  const auto refusal = [](const Options& options, const char* text) {
    EXPECT_THAT([&] { compile(kReverses, options); }, ThrowsMessage<Error>(HasSubstr(text)));
  };
  refusal(with({"reverse", "def reverse(): ..."}), "named like 'space::name'");
  refusal(with({"aten::add", "def add(): ..."}), "namespace of PyTorch's own");
  refusal(with({"my::reverse", "def other(): ..."}), "defines no function 'reverse'");
  refusal({.operators = {reverse(), reverse()}}, "given twice");
}

TEST(CustomOperator, CanBePrepared) {
  const Model model = compile(kReverses, {.compiles_on_call = false, .operators = {reverse()}});
  const Tensor example = floats({0, 0});
  model.prepare({.arguments = {{example}}, .open_sizes = {{"length", example, 0}}});
  EXPECT_THAT(model.call({{floats({1, 2, 3})}}), IsCloseTo(floats({4, 3, 2})));
}

TEST(CustomOperator, WithACallbackGoesIntoNoLibrary) {
  const std::filesystem::path path = ::testing::TempDir() + "libreverses.so";
  EXPECT_THAT(
      [&] { compile(kReverses, with(reverse())).compile({{.arguments = {{floats({1})}}}}, path); },
      ThrowsMessage<Error>(HasSubstr("cannot hold my::reverse, which is a callback")));
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST(CustomOperator, ServesAnArchive) {
  // See make_custom.py.
  constexpr const char* kArchive = BRAZE_SOURCE_DIR "/tests/api/custom.pt";
  EXPECT_EQ(Model::from_file(kArchive).unknown_operators().size(), 1);

  const Model model = Model::from_file(kArchive, with(reverse()));
  EXPECT_TRUE(model.unknown_operators().empty());
  EXPECT_THAT(model.call({{floats({1, 2})}}), IsCloseTo(floats({7, 4})));
}

}  // namespace
}  // namespace braze::testing
