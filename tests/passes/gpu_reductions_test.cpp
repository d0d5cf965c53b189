// How reductions are staged for a GPU. Their results are tested in tests/cuda/cases/reductions.py.
#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

std::size_t count_launches(const std::string& body, const Shape& sizes) {
  Model model = compile("\ndef f(x): " + body, {.device = Device::Cuda, .target = "sm_80"});
  return launches_of(model, {{random_floats(sizes)}}).size();
}

TEST(GpuReductions, RowsThatFillTheGpuOrAreShortStayWhole) {
  EXPECT_EQ(count_launches("return x.softmax(1)", {512, 1000}), 1);
  EXPECT_EQ(count_launches("return x.softmax(1)", {1, 50000}), 1);
}

TEST(GpuReductions, FewLongRowsAreSplit) {
  EXPECT_EQ(count_launches("return x.sum(1)", {9, 80000}), 2);
  EXPECT_EQ(count_launches("return x.argmax(1)", {1, 80000}), 2);
}

TEST(GpuReductions, ColumnsThatShareABlockAreSplit) {
  EXPECT_EQ(count_launches("return x.sum(0)", {4096, 64}), 2);
}

TEST(GpuReductions, AStoredScalarDoesNotTieALargeMapToOneBlock) {
  EXPECT_EQ(count_launches("y = x[0].exp(); return y, x * y", {1000}), 1);
  EXPECT_EQ(count_launches("y = x[0].exp(); return y, x * y", {200000}), 2);
}

}  // namespace
}  // namespace braze::testing
