#include "tests/support/program.h"

namespace braze::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

/// Calls the model, checks the result, and gives how many kernels that call compiled.
std::int64_t compiled_by(Model& model, const char* source, const Arguments& arguments) {
  const std::int64_t before = model.statistics().compiled;
  EXPECT_THAT(model.call(arguments), IsCloseTo(run_reference(source, arguments)));
  return model.statistics().compiled - before;
}

TEST(Signature, MakesASymbolOfASizeThatChanges) {
  const char* source = R"(
    def f(x):
        return (x * 2).softmax(-1)
  )";
  Model model = compile(source);

  EXPECT_EQ(compiled_by(model, source, {{random_floats({3, 20})}}), 1);
  EXPECT_EQ(compiled_by(model, source, {{random_floats({5, 20})}}), 1);
  for (const std::int64_t rows : {2, 3, 17, 100}) {
    EXPECT_EQ(compiled_by(model, source, {{random_floats({rows, 20})}}), 0);
  }
}

TEST(Signature, OneArgumentMayBePassedTwice) {
  Model model = compile(R"(
    def f(a, b):
        return a is b
  )");
  const Tensor x = floats({1});
  const Value list = List{1};

  EXPECT_EQ(repr(model.call({{x, floats({1})}})), "False");
  EXPECT_EQ(repr(model.call({{x, x}})), "True");
  EXPECT_EQ(repr(model.call({{list, Value(List{1})}})), "False");
  EXPECT_EQ(repr(model.call({{list, list}})), "True");
}

TEST(Signature, MindsSizesOfZeroAndOneAndSizesThatWereEqualOnce) {
  const char* source = R"(
    def f(a, b):
        return (a[:, None] * b).squeeze(), a.size(0) == b.size(0)
  )";
  Model model = compile(source);

  for (const auto& [left, right] : {std::pair(2, 2), {3, 3}, {4, 5}, {1, 5}, {0, 1}, {6, 6}}) {
    compiled_by(model, source, {{random_floats({left}), random_floats({right})}});
  }
}

TEST(Signature, CompilesNothingForAnotherNumber) {
  const char* source = R"(
    def f(x, start: int, gain: float):
        return x[start : start + 2] * gain
  )";
  Model model = compile(source);

  EXPECT_EQ(compiled_by(model, source, {{random_floats({9}), 1, 0.5}}), 1);
  EXPECT_EQ(compiled_by(model, source, {{random_floats({9}), 8, -3.0}}), 0);
}

TEST(Signature, SpecialisesForAnIntThatPicksADimension) {
  Model model = compile(R"(
    def f(x, dim: int):
        return x.sum(dim)
  )");
  const Tensor x = floats({1, 2, 3, 4}, {2, 2});

  EXPECT_THAT(model.call({{x, 0}}), IsCloseTo(floats({4, 6})));
  EXPECT_THAT(model.call({{x, 1}}), IsCloseTo(floats({3, 7})));
  EXPECT_THAT(model.inspect(Stage::Ir, {{x, 1}}), Not(HasSubstr("dispatch")));
}

TEST(Signature, FollowsStridesOffsetsAndOverlap) {
  Model model = compile(R"(
    def f(a, b):
        a.add_(10)
        return a + b
  )");
  const Tensor whole = floats({1, 2, 3, 4});
  const Tensor odd(whole.storage(), DType::Float32, {2}, {2}, 1);
  const Tensor front(whole.storage(), DType::Float32, {2}, {1});

  EXPECT_THAT(model.call({{odd, front}}), IsCloseTo(floats({13, 26})));
  EXPECT_THAT(model.call({{front, front}}), IsCloseTo(floats({22, 44})));
}

TEST(Signature, KnowsThatPermutedImagesOfAnySizeAreDense) {
  Model model = compile(R"(
    def f(x):
        return (x * 2).permute(0, 2, 3, 1).view(-1)
  )");
  for (const std::int64_t side : {3, 4, 5, 6}) {
    const Tensor pixels = random_floats({2, side, side + 4, 200});
    const Tensor x(pixels.storage(), DType::Float32, {2, 200, side, side + 4},
                   {pixels.strides()[0], 1, pixels.strides()[1], 200});
    EXPECT_EQ(model.call({{x}}).as_tensor().data<float>()[201], 2 * pixels.data<float>()[201]);
  }
}

TEST(Signature, ReturnsAViewJustWhenTheSizesAllow) {
  Model model = compile(R"(
    def f(x, n: int):
        return x[:, :n].reshape(-1)
  )");
  const Tensor x = random_floats({3, 4});
  EXPECT_NE(model.call({{x, 3}}).as_tensor().storage(), x.storage());
  EXPECT_EQ(model.call({{x, 4}}).as_tensor().storage(), x.storage());
}

TEST(Signature, LetsTheCallerSeeAListChange) {
  Model model = compile(R"(
    def f(items, n):
        items.append(len(items) * n)
  )");
  const Value items = List{5};

  model.call({{items, 2}});
  model.call({{items, 3}});
  EXPECT_EQ(repr(items), "[5, 2, 6]");
}

}  // namespace
}  // namespace braze::testing
