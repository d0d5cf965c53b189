#include <fmt/format.h>

#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

struct Sizes {
  int queries, keys, features, columns;
};

std::vector<Value> operands(const Sizes& sizes) {
  return {random_floats({1, 2, sizes.queries, sizes.features}),
          random_floats({1, 2, sizes.keys, sizes.features}),
          random_floats({1, 2, sizes.keys, sizes.columns}),
          random_floats({sizes.queries, sizes.keys})};
}

std::string function_of(const std::string& body) { return "\ndef attend(q, k, v, bias): " + body; }

void expect_attention(const std::string& body, const Sizes& sizes, double tolerance = 1e-5) {
  EXPECT_THAT(try_out(function_of(body), operands(sizes), tolerance).launches,
              Contains("attention"))
      << body;
}

TEST(Attention, TakesAnyNumberOfBlocks) {
  for (const Sizes& sizes :
       {Sizes{8, 2, 1, 1}, {50, 37, 5, 19}, {9, 300, 8, 16}, {17, 70, 130, 80}}) {
    expect_attention("return (q @ k.mT / 0.3 + bias).softmax(-1) @ v", sizes);
    expect_attention("return F.scaled_dot_product_attention(q, k, v, is_causal=True)", sizes);
  }
}

TEST(Attention, ReadsOperandsOfAnyLayoutAndDtype) {
  const Sizes sizes{50, 35, 20, 18};
  expect_attention(
      "return (q @ k.mT.contiguous().add_(1)).softmax(-1) @ (v.mT.contiguous() + 1).mT", sizes);
  expect_attention(
      "return F.scaled_dot_product_attention(q, k[:, :1], v[:, :1], bias > 0, "
      "enable_gqa=True).transpose(1, 2).flatten(2).relu()",
      sizes);
  expect_attention("return F.scaled_dot_product_attention(q[:, :, :5], k[:, :1], v[:, :1])", sizes);
  expect_attention("return (q.double() @ k.double().mT).softmax(-1) @ v.double()", sizes, 1e-12);
  expect_attention("return (q.half() @ k.half().mT).softmax(-1) @ v.half()", sizes, 3e-3);
}

TEST(Attention, KeepsWhatIsNotFinite) {
  for (const char* spoil :
       {"bias[3] = -torch.inf", "bias[:, :290] = -torch.inf", "bias[2, 299] = torch.inf",
        "k[0, 1, 7, 0] = torch.nan", "v[0, 0, 298, 1] = torch.inf"}) {
    for (const char* attend :
         {"(q @ k.mT + bias).softmax(-1) @ v", "F.scaled_dot_product_attention(q, k, v, bias)",
          "F.scaled_dot_product_attention(q, k, v, is_causal=True)"}) {
      expect_attention(fmt::format("{}; return {}", spoil, attend), {8, 300, 2, 2});
    }
  }
}

TEST(Attention, GivesZerosWithoutAnyKey) {
  expect_attention(
      "n = int((bias > 9).sum()); return (q @ k[:, :, :n].mT).softmax(-1) @ v[:, :, :n]",
      {9, 5, 4, 4});
}

TEST(Attention, SkipsTheKeysBeyondAnyDiagonalOrLength) {
  for (const char* hidden :
       {"j - i >= 1", "j - i > 40", "j - i >= -55", "j >= 1", "j >= 33", "~(j <= 2 * i)"}) {
    expect_attention(fmt::format("i, j = torch.arange(60)[:, None], torch.arange(70); "
                                 "return (q @ k.mT).masked_fill({}, -torch.inf).softmax(-1) @ v",
                                 hidden),
                     {60, 70, 2, 2});
  }
}

TEST(Attention, ServesOpenLengthsWithOneKernel) {
  const std::string source = function_of(
      "past = k.size(2) - q.size(2); "
      "hidden = torch.arange(k.size(2)) > torch.arange(q.size(2))[:, None] + past; "
      "return (q @ k.mT).masked_fill(hidden, -torch.inf).softmax(-1) @ v");
  Model model = compile(source);
  for (const Sizes& sizes : {Sizes{9, 11, 4, 4}, {3, 20, 4, 4}, {60, 270, 4, 4}, {70, 7, 4, 4}}) {
    const Arguments arguments{operands(sizes)};
    EXPECT_THAT(model.call(arguments), IsCloseTo(run_reference(source, arguments)));
    EXPECT_EQ(model.statistics().launched, 1);
  }
  EXPECT_EQ(model.statistics().compiled, 2);
}

}  // namespace
}  // namespace braze::testing
