#include <thread>

#include "tests/c_api/counting.h"
#include "tests/support/program.h"

namespace braze::testing {
namespace {

constexpr const char* kWindow = R"(
  class Window(nn.Module):
      def __init__(self):
          super().__init__()
          self.recent = [torch.zeros(2), torch.zeros(2)]
          self.last = torch.zeros(2)

      def forward(self, x):
          self.recent.append(x * 2)
          self.recent = self.recent[-3:]
          self.last = x
          return torch.stack(self.recent).sum(0), [torch.cat(self.recent).cumsum(0)[-2:]]

  model = Window()
)";

TEST(CallInto, NeitherAllocatesNorLocksOnceSteady) {
  Instance instance(compile(kWindow, {.threads = 1}));
  const Arguments arguments{{floats({1, 2})}};
  const std::vector outputs{floats({0, 0}), floats({0, 0})};
  const auto call_five_times = [&] {
    const long before = heap_calls() + locks_taken();
    for (int i = 0; i < 5; ++i) instance.call_into("", arguments, outputs);
    return heap_calls() + locks_taken() - before;
  };
  EXPECT_GT(call_five_times(), 0);
  EXPECT_EQ(call_five_times(), 0);
  EXPECT_THAT(outputs[0], IsCloseTo(floats({6, 12})));
  EXPECT_THAT(outputs[1], IsCloseTo(floats({14, 18})));
}

TEST(CallInto, WritesNoOutputUnlessAllFit) {
  Instance instance(compile(kWindow));
  const std::vector outputs{floats({7, 7}), floats({0})};
  EXPECT_THAT([&] { instance.call_into("", {{floats({1, 2})}}, outputs); },
              ::testing::ThrowsMessage<Error>(
                  ::testing::StrEq("outputs[1] is f32[1], but the result has f32[2]")));
  EXPECT_THAT(outputs[0], IsCloseTo(floats({7, 7})));
}

TEST(Recycling, LetsAResultOutliveItsInstanceAndThread) {
  Value result;
  std::thread([&] {
    Instance instance(compile(kWindow));
    for (int i = 0; i < 3; ++i) result = instance.call({{floats({1, 2})}});
  }).join();
  EXPECT_THAT(result, IsCloseTo(Tuple{{floats({6, 12}), List{floats({14, 18})}}}));
}

}  // namespace
}  // namespace braze::testing
