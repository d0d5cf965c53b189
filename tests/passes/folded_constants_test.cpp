#include "passes/folded_constants.h"

#include <set>

#include "api/engine.h"
#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

constexpr std::size_t kWeightBytes = sizeof(float) * 256 * 256;

/// The constants of about a weight's size in the code for a call.
std::set<std::shared_ptr<Storage>> weights_for(const Model& model, const Value& argument,
                                               std::string_view method = "") {
  api::Engine& engine = api::engine_of(model);
  const std::lock_guard lock(engine.exclusive);
  const std::int64_t site = engine.site_of(engine.method(method), runtime::Keywords(1));
  const runtime::VariantPtr variant = engine.variant_for(site, {&argument, 1}, false);
  std::set<std::shared_ptr<Storage>> weights;
  for (const Value& value : variant->program.values) {
    if (value.is(Value::Tag::Storage) && value.as_storage()->bytes() >= kWeightBytes) {
      weights.insert(value.as_storage());
    }
  }
  return weights;
}

const std::string kNetwork = R"(
    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = nn.Parameter(torch.randn(256, 256) / 16)
        def forward(self, x):
            return F.linear(x, self.weight / self.weight.norm(dim=0))
        def squashed(self, x):
            return self(x).tanh()
        def halves(self, x):
            return self(x[0]), F.linear(x[1], self.weight / self.weight.amax(dim=0) / 16)
        def grow(self):
            self.weight[0] += 1
    model = Network()
  )";

TEST(FoldedConstants, SpecialisationsAndMethodsShareAPackedWeight) {
  Model model = compile(kNetwork);
  const auto first = weights_for(model, random_floats({64, 256}));
  ASSERT_THAT(first, SizeIs(1));
  for (const Shape& sizes : {Shape{48, 256}, Shape{2, 30, 256}, Shape{256}}) {
    const Tensor x = random_floats(sizes);
    EXPECT_EQ(weights_for(model, x), first);
    EXPECT_THAT(model.call({{x}}), IsCloseTo(run_reference(kNetwork, {{x}})));
  }
  EXPECT_EQ(weights_for(model, random_floats({64, 256}), "squashed"), first);
}

TEST(FoldedConstants, AnotherFormulaOfTheSameWeightHasItsOwnResult) {
  Model model = compile(kNetwork);
  const auto first = weights_for(model, random_floats({64, 256}));
  ASSERT_THAT(first, SizeIs(1));
  const Tensor x = random_floats({2, 64, 256});
  EXPECT_THAT(weights_for(model, x, "halves"),
              ::testing::AllOf(SizeIs(2), Contains(*first.begin())));
  EXPECT_THAT(model.call("halves", {{x}}),
              IsCloseTo(run_reference(kNetwork, {{x}}, {.entry = "model.halves"})));
}

TEST(FoldedConstants, NoneIsUsedOnceItsInputIsState) {
  Model model = compile(kNetwork);
  Model reference = compile(kNetwork, {.reference = true});
  const Tensor x = random_floats({64, 256});
  const auto stale = weights_for(model, x);
  ASSERT_THAT(stale, SizeIs(1));
  model.call("grow", {});
  reference.call("grow", {});
  EXPECT_THAT(model.call({{x}}), IsCloseTo(reference.call({{x}})));
  EXPECT_THAT(weights_for(model, x), Not(Contains(*stale.begin())));
}

TEST(FoldedConstants, KeepsNothingAliveAndForgetsWhatIsWritten) {
  passes::FoldedConstants folded;
  const std::shared_ptr<Storage> weight = Storage::allocate(4);
  const auto name = folded.name_of(weight);
  std::shared_ptr<Storage> result = Storage::allocate(4);
  folded.note(name, result);
  EXPECT_EQ(folded.find(folded.name_of(weight)), result);
  folded.forget(weight);
  EXPECT_EQ(folded.find(folded.name_of(weight)), nullptr);
  result.reset();
  EXPECT_EQ(folded.find(name), nullptr);
}

}  // namespace
}  // namespace braze::testing
