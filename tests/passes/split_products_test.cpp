#include "tests/passes/scenario.h"

namespace braze::testing {
namespace {

/// The longest depth of any contraction.
std::int64_t longest_depth(const Scenario& s) {
  std::int64_t longest = 0;
  for (const ir::Node* node : s.launches()) {
    if (const std::optional<ir::Contraction>& product = node->launch.kernel->contraction) {
      longest = std::max(longest, product->depth.back().extent.constant());
    }
  }
  return longest;
}

TEST(SplitProducts, CutsALongDepthThatNoCountOfPartsDivides) {
  Scenario s(1, Engine::EvaluatorAsGpu);
  s.finish({s.build.matmul(s.input({4, 8209}), transposed(s.input({4, 8209}), 0, 1))});
  EXPECT_EQ(longest_depth(s), 1024);
}

TEST(SplitProducts, LeavesAShorterOneWhole) {
  Scenario s(1, Engine::EvaluatorAsGpu);
  s.finish({s.build.matmul(s.input({4, 2048}), s.input({2048, 4}))});
  EXPECT_EQ(longest_depth(s), 2048);
}

}  // namespace
}  // namespace braze::testing
