#include <gtest/gtest.h>

#include "tests/codegen/kernels.h"

namespace braze::test {
namespace {

TEST(Fuzz, RandomKernelsMatchTheEvaluator) {
  // Run with --gtest_random_seed=N for other kernels.
  constexpr int kCount = 24;
  const int first = GTEST_FLAG_GET(random_seed) * kCount;
  for (int seed = first; seed < first + kCount && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    expect_matches_evaluator(random_case(seed), 0);
  }
}

}  // namespace
}  // namespace braze::test
