// What a call of a model asks of the driver, by the emulator's log.

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "tests/support/program.h"

namespace braze::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using Counts = std::map<std::string, int>;

constexpr std::int64_t kMebibyte = 1 << 20;

/// The emulator reads its settings once, so they are made before any test runs.
const struct Settings {
  Settings() {
    setenv("BRAZE_EMULATOR_LOG", log.c_str(), 1);
    setenv("BRAZE_EMULATOR_MEMORY", std::to_string(8 * kMebibyte).c_str(), 1);
    unsetenv("BRAZE_CUDA_NO_CACHING");
  }
  ~Settings() { std::remove(log.c_str()); }

  std::filesystem::path log =
      std::filesystem::temp_directory_path() / ("braze-driver-" + std::to_string(getpid()));
} settings;

/// How often `work` calls each function of the driver.
template <class Work>
Counts calls_in(const Work& work) {
  const auto start = std::filesystem::exists(settings.log) ? file_size(settings.log) : 0;
  work();
  std::ifstream log(settings.log);
  log.seekg(static_cast<std::streamoff>(start));
  Counts counts;
  for (std::string line; std::getline(log, line);) {
    if (line.starts_with("cu")) ++counts[line];
  }
  return counts;
}

Counts calls_of(Model& model, const Arguments& arguments) {
  return calls_in([&] { model.call(arguments); });
}

/// The second call makes the graphs.
Model warmed_up(const std::string& source, const Arguments& arguments, Options options = {}) {
  options.device = Device::Cuda;
  Model model = compile(source, std::move(options));
  for (int i = 0; i < 2; ++i) model.call(arguments);
  return model;
}

constexpr const char* kSteps = R"(
    def f(x, steps: int, shift: float):
        for _ in range(steps):
            x = (x + x.flip(0) * 0.5).sin()
        return x + shift
)";

TEST(DriverCalls, ASteadyCallIsOneGraph) {
  const Arguments arguments{{random_floats({8}).to(Device::Cuda), 10, 1.0}};
  Model model = warmed_up(kSteps, arguments);

  EXPECT_THAT(calls_of(model, arguments),
              ElementsAre(Pair("cuCtxPopCurrent_v2", 1), Pair("cuCtxPushCurrent_v2", 1),
                          Pair("cuGraphLaunch", 1), Pair("cuStreamSynchronize", 1)));
  EXPECT_EQ(model.statistics().launched, 11);
  EXPECT_THAT(model.call(arguments), IsCloseTo(run_reference(kSteps, arguments)));
}

TEST(DriverCalls, AGraphFollowsChangedArguments) {
  const Tensor x = random_floats({8}).to(Device::Cuda);
  Model model = warmed_up(kSteps, {{x, 10, 1.0}});

  for (const double shift : {2.0, 1.0}) {
    Value result;
    Counts calls = calls_in([&] { result = model.call({{x, 10, shift}}); });
    EXPECT_EQ(calls["cuGraphExecKernelNodeSetParams_v2"], 1);
    EXPECT_EQ(calls["cuGraphLaunch"], 1);
    EXPECT_THAT(result, IsCloseTo(run_reference(kSteps, {{x, 10, shift}})));
  }
}

TEST(DriverCalls, AGraphFollowsSizesOnceTheyStopChanging) {
  Model model = warmed_up(kSteps, {{random_floats({8}), 5, 1.0}});
  for (const std::int64_t size : {9, 10}) model.call({{random_floats({size}), 5, 1.0}});
  const Arguments arguments{{random_floats({5000}), 5, 1.0}};
  const Value expected = run_reference(kSteps, arguments);

  for (const int graphs : {0, 1}) {
    Value result;
    EXPECT_EQ(calls_in([&] { result = model.call(arguments); })["cuGraphLaunch"], graphs);
    EXPECT_THAT(result, IsCloseTo(expected));
  }
}

TEST(DriverCalls, ALongLoopReplaysItsOwnGraph) {
  const Arguments arguments{{random_floats({8}), 1000, 1.0}};
  Model model = compile(kSteps, {.device = Device::Cuda});
  Value result;
  Counts calls = calls_in([&] { result = model.call(arguments); });

  EXPECT_GE(calls["cuGraphLaunch"], 4);
  EXPECT_EQ(calls["cuGraphInstantiateWithFlags"], 1);
  EXPECT_EQ(calls["cuStreamSynchronize"], 1);
  EXPECT_THAT(result, IsCloseTo(run_reference(kSteps, arguments)));
}

TEST(DriverCalls, WeightsGoUpOnceAndNeverComeBack) {
  const Arguments arguments{{floats({1, 2})}};
  Model model = warmed_up(
      R"(
    class Scale(nn.Module):
        def __init__(self):
            super().__init__()
            self.scale = nn.Parameter(torch.zeros(2))
            self.register_buffer("shift", torch.zeros(2))
        def forward(self, x):
            y = x * self.scale + self.shift
            print(self.scale, self.shift, x)
            return y
    model = Scale()
  )",
      arguments, {.weights = NamedTensors{{"scale", floats({3, 4})}, {"shift", floats({5, 6})}}});
  Counts calls = calls_of(model, arguments);

  EXPECT_EQ(calls["cuMemcpyHtoDAsync_v2"], 1);
  EXPECT_EQ(calls["cuMemcpyDtoHAsync_v2"], 0);
  EXPECT_EQ(calls["cuMemAlloc_v2"], 0);
  EXPECT_THAT(model.call(arguments), IsCloseTo(floats({8, 14})));
}

TEST(DriverCalls, OnlyWrittenArgumentsComeBack) {
  const Arguments arguments{{floats({1}), floats({2}), floats({3})}};
  Model model = warmed_up(R"(
    def f(cache, a, b):
        cache.copy_(a * b)
  )",
                          arguments);
  EXPECT_EQ(calls_of(model, arguments)["cuMemcpyDtoHAsync_v2"], 1);
}

TEST(DriverCalls, OnlyReadingAValueWaits) {
  const Arguments arguments{{floats({1, 2}).to(Device::Cuda), 3}};
  Model model = warmed_up(R"(
    def f(x, trips: int):
        total = 0.0
        parts = []
        for i in range(trips):
            print(i)
            x = x * 2
            parts.append(x)
            total += x[1].item()
        return torch.cat(parts) + total
  )",
                          arguments);

  EXPECT_EQ(calls_of(model, arguments)["cuStreamSynchronize"], 3 + 1);
  EXPECT_THAT(model.call(arguments), IsCloseTo(floats({30, 32, 32, 36, 36, 44})));
}

constexpr const char* kBytes = R"(
    def f(count: int):
        return torch.ones(count, dtype=torch.int64)
)";

TEST(DriverCalls, KeptMemoryIsFreedBeforeItRunsOut) {
  const std::int64_t count = kMebibyte / 8;
  Model other = compile(kBytes, {.device = Device::Cuda});
  Model model = compile(kBytes, {.device = Device::Cuda});
  other.call({{3 * count}});
  model.call({{4 * count}});

  EXPECT_EQ(calls_of(model, {{6 * count}})["cuMemFree_v2"], 2);
  EXPECT_THAT(error_of(model, {{9 * count}}), HasSubstr("not enough GPU memory"));
  EXPECT_THAT(model.call({{2}}), IsCloseTo(int64s({1, 1})));
}

TEST(DriverCalls, AllThatIsMadeIsDestroyed) {
  Counts calls = calls_in([] {
    const Arguments arguments{{random_floats({8}).to(Device::Cuda), 10, 1.0}};
    const Value outlives_the_model = warmed_up(kSteps, arguments).call(arguments);
  });
  for (const auto& [make, destroy] : std::map<std::string, std::string>{
           {"cuDevicePrimaryCtxRetain", "cuDevicePrimaryCtxRelease_v2"},
           {"cuCtxPushCurrent_v2", "cuCtxPopCurrent_v2"},
           {"cuStreamCreate", "cuStreamDestroy_v2"},
           {"cuMemAlloc_v2", "cuMemFree_v2"},
           {"cuMemAllocHost_v2", "cuMemFreeHost"},
           {"cuModuleLoadData", "cuModuleUnload"},
           {"cuGraphCreate", "cuGraphDestroy"},
           {"cuGraphInstantiateWithFlags", "cuGraphExecDestroy"}}) {
    EXPECT_GT(calls[make], 0) << make;
    EXPECT_EQ(calls[make], calls[destroy]) << make;
  }
}

}  // namespace
}  // namespace braze::testing
