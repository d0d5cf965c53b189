#include <fmt/format.h>

#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

constexpr const char* kWeights = R"(
    HALVES = torch.randn(70, 96).half()
    BYTES = torch.randint(-128, 128, (70, 96), dtype=torch.int8)
    SCALES = torch.rand(70, 3, 1) / 100
    def f(x): return )";

/// The kernels of a function of 96 columns.
std::string kernels_of(const std::string& result, int rows, double tolerance = 1e-5) {
  const std::vector<Value> arguments{random_floats({rows, 96})};
  try_out(kWeights + result, arguments, tolerance);
  return compile(kWeights + result).inspect(Stage::Kernels, {arguments});
}

TEST(NarrowProducts, WeightsStayNarrowInMemory) {
  for (const int rows : {3, 67}) {
    EXPECT_THAT(kernels_of("F.linear(x, HALVES.float())", rows), HasSubstr("f16*"));
    EXPECT_THAT(kernels_of("F.linear(x.bfloat16(), HALVES.bfloat16())", rows, 1e-2),
                HasSubstr("bf16*"));
    for (const char* weight : {"BYTES * SCALES[:, 0]", "(BYTES.float() - 3) * 0.01"}) {
      EXPECT_THAT(kernels_of(fmt::format("F.linear(x, {})", weight), rows), HasSubstr("i8*"))
          << weight;
    }
    kernels_of("F.linear(x, (BYTES.view(70, 3, 32) * SCALES).flatten(1))", rows);
  }
}

TEST(NarrowProducts, AWeightThatSeveralProductsWidenIsPackedOnce) {
  const Trial trial =
      try_out(std::string(kWeights) + "[F.linear(y, BYTES * SCALES[:, 0]) for y in (x, x * x)]",
              {random_floats({5, 96})});
  EXPECT_EQ(count_of("constant ", trial.graph), 2) << trial.graph;
}

TEST(NarrowProducts, BytesMultiplyExactly) {
  for (const char* left : {"(x * 127.9).to(torch.int8)", "(x.abs() * 255.9).to(torch.uint8)"}) {
    for (const char* product :
         {"{}.int() @ BYTES.int().t()", "{}[:, :93].int() @ BYTES[:, :93].t().int()",
          "{0}.int().view(-1, 2, 48).transpose(0, 1) @ BYTES.int().view(2, 48, 70)",
          "{}.int() @ (x * 99).to(torch.int8).int().t().repeat(1, 3)"}) {
      const std::string result = fmt::format(fmt::runtime(product), left);
      kernels_of(result, 13, 0);
    }
    EXPECT_THAT(kernels_of(fmt::format("{}.int() @ BYTES.int().t()", left), 1, 0),
                HasSubstr("contract"));
  }
}

TEST(NarrowProducts, NotOfIntegersThatMayBeWider) {
  EXPECT_THAT(kernels_of("(x * 1000).int() @ BYTES.int().t()", 5, 0), Not(HasSubstr("contract")));
  kernels_of("(lambda a: (a[0].add_(300), a @ BYTES.int().t()))((x * 99).to(torch.int8).int())", 5,
             0);
}

}  // namespace
}  // namespace braze::testing
