#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

TEST(ShareCommonSubexpressions, ComputesARepeatedProductOnce) {
  const Trial trial = try_out("\ndef f(x, w): return (x @ w) * (x @ w).sigmoid()",
                              {random_floats({8, 8}), random_floats({8, 8})});
  EXPECT_EQ(count_of("matmul", trial.graph), 1) << trial.graph;
}

TEST(ShareCommonSubexpressions, KeepsTwoResultsApart) {
  const Trial trial = try_out("\ndef f(x): return x.exp(), x.exp()", {random_floats({3})});
  const std::vector<Value>& results = trial.result.as_tuple().items;
  EXPECT_NE(results[0].as_tensor().storage(), results[1].as_tensor().storage());
}

TEST(ShareCommonSubexpressions, KeepsApartWhatIsWrittenLater) {
  const std::string source = R"(
    def f(x):
        a, b = x * 2, x * 2
        a[0] = 0
        return a + b
  )";
  EXPECT_THAT(try_out(source, {floats({1, 2})}).result, IsCloseTo(floats({2, 8})));
}

TEST(ShareCommonSubexpressions, ComputesAgainAfterAWrite) {
  const std::string source = R"(
    def f(x):
        before = x.sum()
        x[0] = 10
        return x * (x.sum() - before)
  )";
  EXPECT_THAT(try_out(source, {floats({1, 2})}).result, IsCloseTo(floats({90, 18})));
}

TEST(ShareCommonSubexpressions, DrawsRandomNumbersTwice) {
  Model model = compile("\ndef f(): return torch.equal(torch.rand(8), torch.rand(8))");
  EXPECT_FALSE(model.call({}).as_bool());
}

}  // namespace
}  // namespace braze::testing
