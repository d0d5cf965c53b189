#include <atomic>
#include <thread>

#include "braze/cancel.h"
#include "tests/support/program.h"

namespace braze::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kStream = R"(
  class Stream(nn.Module):
      def __init__(self):
          super().__init__()
          self.register_buffer("total", torch.zeros(2))
          self.recent = []
          self.calls = 0

      def forward(self, x):
          self.total += x
          self.recent.append(x * 2)
          self.calls += 1
          return self.total.clone(), torch.stack(self.recent).sum(0), self.calls

      def forget(self):
          self.recent.clear()

      def peek(self):
          return self.total * 10

  model = Stream()
)";

Value result(const std::vector<double>& total, const std::vector<double>& recent, int calls) {
  return Tuple{{floats(total), floats(recent), calls}};
}

TEST(Instance, GoesOnAfterACallIsCancelled) {
  Cancellation cancellation;
  const Cancellation::Scope watching(cancellation);
  const auto cancel = [&](std::string_view) {
    std::thread([&] { cancellation.request(); }).join();
  };
  Instance instance(compile(R"(
    calls = 0
    def f(n: int):
        global calls
        calls += 1
        try:
            if n > 0:
                print("spinning")
            while n > 0:
                n = n % 7 + 1
        except BaseException:
            return -1
        return calls
  )",
                            {.print = cancel}));
  const auto is_cancelled = ::testing::Throws<Error>(::testing::Truly(is_cancellation));

  cancellation.request();
  EXPECT_THAT([&] { instance.call({{0}}); }, is_cancelled) << "while it compiles";
  cancellation.withdraw();
  EXPECT_THAT([&] { instance.call({{1}}); }, is_cancelled) << "while it runs";
  cancellation.withdraw();
  EXPECT_EQ(instance.call({{0}}).as_int(), 2);
}

TEST(Instance, HasAStateOfItsOwn) {
  const Model model = compile(kStream);
  Instance first(model);
  first.call({{floats({1, 2})}});
  model.call({{floats({50, 50})}});
  Instance second(model);

  EXPECT_THAT(second.call({{floats({5, 5})}}), IsCloseTo(result({5, 5}, {10, 10}, 1)));
  EXPECT_THAT(first.call({{floats({1, 1})}}), IsCloseTo(result({2, 3}, {4, 6}, 2)));
}

TEST(Instance, IsClonedAndReset) {
  Instance instance(compile(kStream));
  instance.call({{floats({1, 2})}});
  Instance twin = instance.clone();
  instance.call("forget", {});

  EXPECT_THAT(twin.call({{floats({1, 1})}}), IsCloseTo(result({2, 3}, {4, 6}, 2)));
  EXPECT_THAT(instance.call({{floats({3, 3})}}), IsCloseTo(result({4, 5}, {6, 6}, 2)));
  instance.reset();
  EXPECT_THAT(instance.call({{floats({3, 3})}}), IsCloseTo(result({3, 3}, {6, 6}, 1)));
}

TEST(Instance, SeesWritesToWhatEarlierCodeTookAsConstant) {
  const Model model = compile(kStream);
  Instance reader(model);
  Instance writer(model);
  EXPECT_THAT(reader.call("peek", {}), IsCloseTo(floats({0, 0})));
  writer.call({{floats({1, 2})}});

  EXPECT_THAT(writer.call("peek", {}), IsCloseTo(floats({10, 20})));
  EXPECT_THAT(reader.call("peek", {}), IsCloseTo(floats({0, 0})));
}

TEST(Instance, KeepsACopyOfAListApartFromItsOriginal) {
  Instance instance(compile(R"(
    class Lists(nn.Module):
        def __init__(self):
            super().__init__()
            self.first = self.second = [1, 2]
        def forward(self):
            self.first = list(self.first)
        def grow(self):
            self.second.append(3)
            return len(self.first)
    model = Lists()
  )"));
  instance.call({});
  EXPECT_THAT(instance.call("grow", {}), IsCloseTo(2));
}

TEST(Instance, LeavesTheCallersWeightsAlone) {
  const Tensor total = floats({7, 7});
  const Model model = compile(kStream, {.weights = NamedTensors{{"total", total}}});
  model.call({{floats({1, 2})}});

  EXPECT_THAT(model.call("peek", {}), IsCloseTo(floats({80, 90})));
  EXPECT_THAT(Value(total), IsCloseTo(floats({7, 7})));
}

TEST(Instance, DrawsItsOwnRandomNumbers) {
  const Model model = compile(R"(
    torch.manual_seed(3)
    def main():
        return torch.rand(4)
  )");
  Instance first(model);
  const Value drawn = first.call({});

  EXPECT_THAT(Instance(model).call({}), IsCloseTo(drawn));
  EXPECT_THAT(first.call({}), ::testing::Not(IsCloseTo(drawn)));
}

TEST(SharedModel, ServesManyThreadsWithChangingSizes) {
  const Model model = compile(R"(
    calls = 0
    def main(x):
        return (x * 2).sum()
    def count():
        global calls
        calls += 1
        return calls
  )");
  constexpr int kThreads = 4;
  constexpr int kCalls = 200;
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < kThreads; ++thread) {
      threads.emplace_back([&, thread] {
        for (int i = 0; i < kCalls; ++i) {
          const std::vector<double> ones(1 + (i + thread) % 9, 1.0);
          const double sum = model.call({{floats(ones)}}).as_tensor().to_doubles()[0];
          wrong += sum != 2.0 * static_cast<double>(ones.size());
          model.call("count", {});
        }
      });
    }
  }
  EXPECT_EQ(wrong, 0);
  EXPECT_THAT(model.call("count", {}), IsCloseTo(kThreads * kCalls + 1));
}

Example with_open_rows(const Tensor& x, List others = {}) {
  others.insert(others.begin(), x);
  return {.arguments = {others}, .open_sizes = {{"rows", x, 0}}};
}

TEST(Prepare, LeavesNothingToCompileForAnyOpenSize) {
  const Model model = compile(R"(
    def main(x, scale: float, repeats: int):
        for _ in range(repeats):
            x = x * scale
        return x.sum(0)
  )");
  model.prepare(with_open_rows(random_floats({5, 2}), {0.5, 1}));
  const std::int64_t compiled = model.statistics().compiled;

  for (const int rows : {0, 1, 2, 9}) {
    const Tensor x = floats(std::vector<double>(std::size_t{2} * rows, 1.0), {rows, 2});
    EXPECT_THAT(model.call({{x}, {{"repeats", 2}, {"scale", 3}}}),
                IsCloseTo(floats({9.0 * rows, 9.0 * rows})));
  }
  EXPECT_EQ(model.statistics().compiled, compiled);
}

TEST(Prepare, CanBeTheOnlyWayToCompile) {
  Model model = compile("\ndef main(x):\n    return x + 1\n", {.compiles_on_call = false});
  model.prepare(with_open_rows(random_floats({5, 2})));

  EXPECT_EQ(error_of(model, {{random_floats({7, 2})}}), "");
  EXPECT_THAT(error_of(model, {{random_floats({7, 3})}}), HasSubstr("no call like (f32[7, 3])"));
}

TEST(Prepare, CoversEveryTypeThatARecursionReturns) {
  const Model model = compile(R"(
    def fold(x, seen):
        seen.append(x.size(0))
        if x.size(0) == 0:
            return None
        if x.size(0) == 1:
            return x[0]
        rest = fold(x[1:], seen)
        return x[0] if rest is None else rest * 2 + x[0]

    def main(x):
        seen = []
        return fold(x, seen), sum(seen)
  )",
                              {.compiles_on_call = false});
  model.prepare(with_open_rows(floats({0, 0})));

  EXPECT_THAT(model.call({{floats({1, 1, 0, 1})}}),
              IsCloseTo(Tuple{{Tensor::of(DType::Float32, {}, {11}), 10}}));
  EXPECT_THAT(model.call({{floats({})}}), IsCloseTo(Tuple{{Value(), 0}}));
}

TEST(Prepare, LetsAProgramChangeAListOfTensors) {
  const Model model = compile(R"(
    def main(cache):
        cache.append(cache[-1] * 2)
        return torch.cat(cache)
  )",
                              {.compiles_on_call = false});
  model.prepare({.arguments = {{List{floats({0})}}}});
  const Value cache = List{floats({3})};

  EXPECT_THAT(model.call({{cache}}), IsCloseTo(floats({3, 6})));
  EXPECT_EQ(cache.as_list().size(), 2);
}

TEST(Prepare, BranchesOnADimensionThatHasFewValues) {
  const Model model =
      compile("\ndef main(x):\n    return x.sum(int(x[0, 0]) % 2)\n", {.compiles_on_call = false});
  model.prepare({.arguments = {{random_floats({2, 2})}}});

  EXPECT_THAT(model.call({{floats({0, 1, 2, 3}, {2, 2})}}), IsCloseTo(floats({2, 4})));
  EXPECT_THAT(model.call({{floats({1, 1, 2, 3}, {2, 2})}}), IsCloseTo(floats({2, 5})));
}

std::string refusal_of(const std::string& source, const Example& example) {
  try {
    compile(source, {.compiles_on_call = false}).prepare(example);
  } catch (const Error& error) {
    return error.kind == Error::Kind::Unsupported ? error.message : "";
  }
  return "";
}

TEST(Prepare, NamesAVariableWhoseRankHasNoBound) {
  EXPECT_THAT(refusal_of(R"(
    def main(x, n: int):
        grown = x
        for _ in range(n):
            grown = torch.stack([grown, grown])
        return grown
  )",
                         {.arguments = {{floats({1}), 1}}}),
              HasSubstr("the variable 'grown'"));
}

TEST(Prepare, NeverFixesAnOpenSize) {
  EXPECT_THAT(
      refusal_of("\ndef main(x):\n    return x.unbind(0)\n", with_open_rows(floats({1, 2}))),
      HasSubstr("an open size"));
}

}  // namespace
}  // namespace braze::testing
