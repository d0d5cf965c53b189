#include "ir/views.h"
#include "tests/passes/scenario.h"
#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

/// The launches for a GPU of a function with this body. Its operands are square, so that sizes do
/// not tell the dimensions apart.
std::vector<std::string> launches_for(const std::string& body, Device device = Device::Cuda) {
  Model model = compile("\ndef attend(q, k, v, bias): " + body,
                        {.device = device, .target = device == Device::Cuda ? "sm_80" : ""});
  const Shape sizes{2, 4, 16, 16};
  return launches_of(model, {{random_floats(sizes), random_floats(sizes), random_floats(sizes),
                              random_floats({16, 16})}});
}

TEST(FindAttention, HoweverItIsSpelled) {
  for (const char* body : {
           "return F.scaled_dot_product_attention(q, k, v, is_causal=True)",
           "return F.scaled_dot_product_attention(q, k[:, :2], v[:, :2], bias, enable_gqa=True)",
           "return F.scaled_dot_product_attention(q[:, :, :1], k, v).transpose(1, 2).flatten(2)",
           "return F.dropout((q @ k.mT / 4 + bias).softmax(-1), 0.1, False) @ v",
           "return (q.flatten(0, 1) @ k.flatten(0, 1)).view(2, 4, 16, 16).softmax(-1) @ v",
           "return (k @ q.mT).softmax(-2).mT @ v",
           "s = q @ k; p = (s - s.amax(-1, True)).exp(); return p / p.sum(-1, True) @ v",
       }) {
    EXPECT_THAT(launches_for(body), ElementsAre("attention")) << body;
  }
}

TEST(FindAttention, AmongOtherWork) {
  for (const char* body : {
           "return (30 * (q @ k.mT).tanh()).masked_fill(bias < 0, -1e9).softmax(3) @ v",
           "return (q @ k.mT + q @ bias).softmax(-1) @ v",
           "return torch.einsum('bhij,bhjd->bhid', torch.einsum('bhid,bhjd->bhij', q, k)"
           ".softmax(-1), v)",
           "return (q.half() @ k.half()).float().softmax(-1).half() @ v.half()",
       }) {
    EXPECT_THAT(launches_for(body), Contains("attention")) << body;
  }
}

TEST(FindAttention, NotWhereTheMeaningDiffers) {
  for (const char* body : {
           "return (q @ k.mT).softmax(-2) @ v",
           "return (q @ k.mT).softmax(-1).mT @ v",
           "return v @ (q @ k.mT).softmax(-1)",
           "return ((q @ k.mT).softmax(-1) * bias) @ v",
           "return (q @ k.mT).softmax(-1)[..., :8] @ v[:, :, :8]",
           "return (q @ k.mT).softmax(-1).long().float() @ v",
           "return F.scaled_dot_product_attention(q, k, v, dropout_p=0.5)",
           "s = q @ k.mT; return (s + s.mT).softmax(-1) @ v",
           "s = q @ k; p = (s - s.amax(-1, True)).exp(); return p / (1 + p.sum(-1, True)) @ v",
           "s = q @ k; p = (s - s.amin(-1, True)).exp(); return p / p.sum(-1, True) @ v",
           "p = (q @ k.mT).softmax(-1); return p @ v, p",
           "p = (q @ k.mT).softmax(-1); k.zero_(); return p @ v",
           "p = (q @ k.mT + bias).softmax(-1); bias.zero_(); return p @ v",
       }) {
    EXPECT_THAT(launches_for(body), Not(Contains("attention"))) << body;
  }
}

TEST(FindAttention, NotForOneQueryOnACpu) {
  EXPECT_THAT(launches_for("return (q[:, :, :1] @ k.mT).softmax(-1) @ v", Device::Cpu),
              Not(Contains("attention")));
}

TEST(FindAttention, KeepsTheMeaningAndDoesNotWaitForAnEpilogueAcrossAWrite) {
  Scenario s(1, Engine::EvaluatorAsGpu);
  const Sym keys = s.symbol(7);
  const View q = s.input({2, 5, 3});
  const View scores = s.build.matmul(q, transposed(s.input({2, keys, 3}), 1, 2));
  const View biased = s.map(ScalarOp::Add, {scores, ir::spread(s.input({keys}), scores.sizes, 2)});
  const View result = s.build.matmul(s.softmax(biased), s.input({2, keys, 4}));
  s.build.store(q, s.input({2, 5, 3}));
  s.finish({s.map(ScalarOp::Relu, {result})});
  EXPECT_EQ(s.launches().front()->launch.name, "attention");
}

}  // namespace
}  // namespace braze::testing
