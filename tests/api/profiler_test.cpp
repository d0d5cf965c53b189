#include "braze/profile.h"
#include "tests/support/program.h"

namespace braze::testing {
namespace {

constexpr const char* kTotal = R"(
  class Total(nn.Module):
      def __init__(self):
          super().__init__()
          self.register_buffer("total", torch.zeros(2))

      def forward(self, x):
          self.total += x
          return self.total.clone()

      def pick(self, i):
          return self.total[i]

  model = Total()
)";

TEST(Profiler, SharesTheKernelsButNeitherTheStateNorTheCounts) {
  const Model model = compile(kTotal);
  const Arguments arguments{{floats({1, 2})}};
  model.call(arguments);
  const Statistics before = model.statistics();

  Profiler profiler(model);
  profiler.call(arguments);
  profiler.clear();
  profiler.call(arguments);
  model.call(arguments);
  EXPECT_EQ(str(profiler.call(arguments)), "tensor([3., 6.])");

  const Profile profile = profiler.profile();
  std::int64_t launches = 0;
  for (const Profile::Row& row : profile.rows) launches += row.launches;
  EXPECT_EQ(profile.calls, 2);
  EXPECT_EQ(launches, 2 * before.launched);
  EXPECT_EQ(model.statistics().compiled, before.compiled);
  EXPECT_FALSE(is_compiling(model));
}

TEST(Profiler, AnErrorKeepsItsPlace) {
  Profiler profiler(compile(kTotal));
  try {
    profiler.call("pick", {{5}});
    FAIL() << "the index is out of range";
  } catch (const Error& error) {
    EXPECT_THAT(error.places.at(0).text, ::testing::HasSubstr("self.total[i]"));
  }
}

}  // namespace
}  // namespace braze::testing
