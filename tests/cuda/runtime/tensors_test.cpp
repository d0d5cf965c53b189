// Where tensors lie, and that a caller sees of its own just what it would on the CPU.

#include <thread>

#include "tests/support/program.h"

namespace braze::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Model on_gpu(const std::string& source, Options options = {}) {
  options.device = Device::Cuda;
  return compile(source, std::move(options));
}

std::vector<double> elements(const Value& value) { return value.as_tensor().to_doubles(); }

constexpr const char* kDouble = R"(
    def double(x):
        return x * 2
)";

constexpr const char* kIncrement = R"(
    def increment(x):
        return x.add_(1)
)";

TEST(GpuTensors, ResultsLieOnTheGpuAndArgumentsStayWhereTheyAre) {
  Model model = on_gpu(R"(
    TABLE = torch.tensor([5.0])
    def f(x):
        return x * 2, TABLE, x[1:]
  )");
  const Tensor x = floats({1, 2});
  const List results = model.call({{x}}).as_tuple().items;

  EXPECT_EQ(x.device(), Device::Cpu);
  EXPECT_EQ(results[0].as_tensor().device(), Device::Cuda);
  EXPECT_THAT(elements(results[0]), ElementsAre(2, 4));
  EXPECT_EQ(results[1].as_tensor().device(), Device::Cuda);
  EXPECT_THAT(elements(results[1]), ElementsAre(5));
  EXPECT_EQ(results[2].as_tensor().storage(), x.storage());
}

TEST(GpuTensors, AResultOutlivesItsModel) {
  const Value result = on_gpu(kDouble).call({{floats({1, 2})}});
  EXPECT_THAT(elements(result), ElementsAre(2, 4));
  EXPECT_THAT(elements(on_gpu(kDouble).call({{result}})), ElementsAre(4, 8));
}

TEST(GpuTensors, EachCallSeesWhatTheCallerWroteBefore) {
  Model model = on_gpu(kIncrement);
  const Tensor x = floats({1, 2});
  model.call({{x}});
  EXPECT_EQ(x.device(), Device::Cpu);
  x.data<float>()[0] = 10;
  model.call({{x}});
  EXPECT_THAT(x.to_doubles(), ElementsAre(11, 4));
}

TEST(GpuTensors, ArgumentsThatAliasStillDo) {
  Model model = on_gpu(R"(
    def f(whole, parts):
        before = whole.sum()
        parts["tail"].mul_(10)
        return [before.item(), whole.sum().item(), whole.tolist()]
  )");
  const Tensor whole = floats({1, 2, 3});
  Dict parts;
  parts.set("tail", Tensor(whole.storage(), DType::Float32, {2}, {1}, 1));

  EXPECT_EQ(repr(model.call({{whole, parts}})), "[6.0, 51.0, [1.0, 20.0, 30.0]]");
  EXPECT_THAT(whole.to_doubles(), ElementsAre(1, 20, 30));
}

TEST(GpuTensors, AWriteThroughALoopsVariableReachesTheCaller) {
  Model model = on_gpu(R"(
    def f(a, b, trips: int):
        for _ in range(trips):
            a.add_(1)
            a, b = b, a
  )");
  const Tensor a = floats({0});
  const Tensor b = floats({10});
  model.call({{a, b, 3}});
  EXPECT_THAT(a.to_doubles(), ElementsAre(2));
  EXPECT_THAT(b.to_doubles(), ElementsAre(11));
}

TEST(GpuTensors, WritesBeforeAnErrorReachTheCaller) {
  Model model = on_gpu(R"(
    def f(x, index, raises: bool):
        x.add_(1)
        if raises:
            raise ValueError("no")
        return x[index]
  )");
  const Tensor x = floats({1, 2});
  EXPECT_EQ(error_of(model, {{x, int64s({0}), true}}), "ValueError: no");
  EXPECT_THAT(x.to_doubles(), ElementsAre(2, 3));
  EXPECT_THAT(error_of(model, {{x, int64s({7}), false}}), HasSubstr("IndexError: index 7"));
  EXPECT_THAT(x.to_doubles(), ElementsAre(3, 4));
  EXPECT_THAT(elements(model.call({{x, int64s({1}), false}})), ElementsAre(5));
  EXPECT_EQ(x.device(), Device::Cpu);
}

TEST(GpuTensors, AnArgumentThatTheModelKeepsStaysTheCallers) {
  Model model = on_gpu(R"(
    kept = []
    def f(x):
        kept.append(x)
        return kept[0].add_(1) * 1
  )");
  const Tensor first = floats({1});
  model.call({{first}});
  first.data<float>()[0] = 10;

  EXPECT_THAT(elements(model.call({{floats({0})}})), ElementsAre(11));
  EXPECT_EQ(first.device(), Device::Cpu);
  EXPECT_THAT(first.to_doubles(), ElementsAre(11));
}

TEST(GpuTensors, AWrittenWeightStaysTheCallers) {
  const Tensor weight = floats({1, 2});
  Model model = on_gpu(R"(
    class Counter(nn.Module):
        def __init__(self):
            super().__init__()
            self.count = nn.Parameter(torch.zeros(2), requires_grad=False)
        def forward(self):
            return self.count.add_(1) * 2
    model = Counter()
  )",
                       {.weights = NamedTensors{{"count", weight}}});
  EXPECT_THAT(elements(model.call({})), ElementsAre(4, 6));
  EXPECT_EQ(weight.device(), Device::Cpu);
  EXPECT_THAT(elements(model.call({})), ElementsAre(6, 8));
  EXPECT_THAT(weight.to_doubles(), ElementsAre(1, 2));
}

TEST(GpuTensors, AResultThatIsStateFollowsLaterCalls) {
  Model model = on_gpu(R"(
    total = torch.zeros(2)
    def f(x):
        return total.add_(x)
  )");
  const Value total = model.call({{floats({1, 2})}});
  EXPECT_THAT(elements(total), ElementsAre(1, 2));
  model.call({{floats({1, 2})}});
  EXPECT_THAT(elements(total), ElementsAre(2, 4));
}

TEST(GpuTensors, ATensorOnTheGpuIsWrittenThere) {
  const Tensor original = floats({1, 2});
  const Tensor x = original.to(Device::Cuda);
  EXPECT_THAT(x.to_doubles(), ElementsAre(1, 2));
  on_gpu(kIncrement).call({{x}});

  EXPECT_THAT(x.to(Device::Cpu).to_doubles(), ElementsAre(2, 3));
  EXPECT_THAT(original.to_doubles(), ElementsAre(1, 2));
}

TEST(GpuTensors, OnlyADenseTensorKeepsItsStridesWhenItMoves) {
  const auto storage = floats({0, 1, 2, 3, 4, 5, 6}).storage();
  const Tensor transposed = Tensor(storage, DType::Float32, {2, 3}, {1, 2}, 1).to(Device::Cuda);
  const Tensor sparse = Tensor(storage, DType::Float32, {2, 2}, {0, 3}, 1).to(Device::Cuda);

  EXPECT_THAT(transposed.strides(), ElementsAre(1, 2));
  EXPECT_THAT(transposed.to_doubles(), ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT(sparse.strides(), ElementsAre(2, 1));
  EXPECT_THAT(sparse.to_doubles(), ElementsAre(1, 4, 1, 4));
  EXPECT_EQ(Tensor::empty(DType::Int8, {0, 3}).to(Device::Cuda).to(Device::Cpu).numel(), 0);
}

TEST(GpuTensors, AModelOnTheCpuReadsThemButCannotWriteThem) {
  const Tensor x = floats({1, 2}).to(Device::Cuda);
  EXPECT_THAT(elements(compile(kDouble).call({{x}})), ElementsAre(2, 4));
  Model writer = compile(kIncrement);
  EXPECT_THAT(error_of(writer, {{x}}), HasSubstr("cannot write to a tensor on the GPU"));
}

TEST(GpuTensors, ModelsOnSeveralThreadsShareTheirArguments) {
  const Tensor on_host = floats({1, 2});
  const Tensor on_device = on_host.to(Device::Cuda);
  const auto work = [&](Model model) {
    for (int i = 0; i < 50; ++i) {
      EXPECT_THAT(elements(model.call({{i % 2 == 0 ? on_host : on_device}})), ElementsAre(2, 4));
    }
  };
  const std::jthread other(work, on_gpu(kDouble));
  work(on_gpu(kDouble));
}

}  // namespace
}  // namespace braze::testing
