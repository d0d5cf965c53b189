#include "tests/passes/trial.h"

namespace braze::testing {
namespace {

constexpr const char* kInPlace = "in place of";

/// Calls `f(x, 3)`. A product with `W` reads `x` from memory, so a ReLU before it stays a kernel.
Trial try_on_matrices(const std::string& source) {
  const std::string weight = "\n    W = torch.tensor([[0.0, 1.0], [2.0, 0.0]])";
  return try_out(weight + source, {floats({1, -2, -3, 4}, {2, 2}), 3});
}

void expect_relu_to_spare_its_input(const Trial& trial) {
  EXPECT_THAT(trial.launches, Contains(::testing::AnyOf("relu", "add_relu"))) << trial.graph;
  EXPECT_THAT(trial.graph, Not(HasSubstr(kInPlace)));
}

// x @ W, and its ReLU.
Value product() { return floats({-4, 1, 8, -3}, {2, 2}); }
Value rectified() { return floats({0, 1, 8, 0}, {2, 2}); }

TEST(InPlaceRelu, OverwritesAnIntermediateThatDies) {
  for (const std::string relu : {"torch.relu(h)", "h.relu()", "F.relu(h)", "nn.ReLU()(h)"}) {
    const Trial trial = try_on_matrices(R"(
    def f(x, _):
        h = x @ W
        return h @ W, )" + relu);
    EXPECT_THAT(trial.launches, ElementsAre("matmul", "matmul", "relu"));
    EXPECT_THAT(trial.graph, ::testing::ContainsRegex("launch relu.*in place of"));
    EXPECT_THAT(trial.result, IsCloseTo(Tuple{{floats({2, -4, -6, 8}, {2, 2}), rectified()}}));
  }
}

TEST(InPlaceRelu, OverwritesWhatEachTripOfALoopMakes) {
  const Trial trial = try_on_matrices(R"(
    def f(x, count):
        for _ in range(count):
            h = x @ W
            y = h @ W
            x = h.relu() @ W - y
        return x
  )");
  EXPECT_EQ(count_of(kInPlace, trial.graph), 1) << trial.graph;
}

TEST(InPlaceRelu, NeedsNoKernelWhereItCanJoinTheProduct) {
  const Trial trial = try_on_matrices("\n    def f(x, _): return F.relu(x @ W, inplace=True)");
  EXPECT_THAT(trial.launches, ElementsAre("matmul_relu"));
  EXPECT_THAT(trial.result, IsCloseTo(rectified()));
}

TEST(InPlaceRelu, SparesTheCallersTensor) {
  for (const std::string input : {"x", "x.view(4)", "x.contiguous()", "x.float()", "x.detach()"}) {
    const Trial trial = try_on_matrices("\n    def f(x, _): return torch.relu(" + input + ")");
    expect_relu_to_spare_its_input(trial);
    EXPECT_THAT(trial.arguments[0], IsCloseTo(floats({1, -2, -3, 4}, {2, 2}), 0));
  }
}

TEST(InPlaceRelu, WritesTheCallersTensorWhenTheProgramSaysSo) {
  const Trial trial = try_on_matrices("\n    def f(x, _): return F.relu(x, inplace=True)");
  EXPECT_THAT(trial.arguments[0], IsCloseTo(floats({1, 0, 0, 4}, {2, 2}), 0));
  EXPECT_EQ(trial.result.as_tensor().storage(), trial.arguments[0].as_tensor().storage());
}

TEST(InPlaceRelu, SparesAWeight) {
  const std::string source = R"(
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = nn.Parameter(torch.zeros(3))
        def forward(self):
            return self.weight.relu()
    model = Model()
  )";
  const Tensor weight = floats({-1, 2, -3});
  Model model = compile(source, {.weights = NamedTensors{{"weight", weight}}});
  EXPECT_THAT(model.inspect(Stage::Optimized, {}), Not(HasSubstr(kInPlace)));
  EXPECT_THAT(model.call({}), IsCloseTo(floats({0, 2, 0})));
  EXPECT_THAT(weight, IsCloseTo(floats({-1, 2, -3}), 0));
}

TEST(InPlaceRelu, SparesAValueThatIsStillNeeded) {
  // As a result, under another name, and by a later kernel.
  for (const std::string later : {"h", "h.t().t()", "h @ W @ W / 2"}) {
    const Trial trial = try_on_matrices(R"(
    def f(x, _):
        h = x @ W
        return h.relu() @ W, )" + later);
    expect_relu_to_spare_its_input(trial);
    EXPECT_THAT(trial.result.as_tuple().items[1], IsCloseTo(product()));
  }
}

TEST(InPlaceRelu, SparesAValueThatAListKeeps) {
  const Trial trial = try_on_matrices(R"(
    def f(x, count):
        kept = []
        for _ in range(count):
            h = x @ W
            kept.append(h)
            x = h.relu() @ W
        return kept, x
  )");
  expect_relu_to_spare_its_input(trial);
  EXPECT_THAT(trial.result.as_tuple().items[0].as_list()[0], IsCloseTo(product()));
}

TEST(InPlaceRelu, SparesAValueThatEveryTripOfALoopReads) {
  const Trial trial = try_on_matrices(R"(
    def f(x, count):
        h = x @ W
        for trip in range(count):
            x = torch.relu(h + trip) @ W + x
        return x
  )");
  expect_relu_to_spare_its_input(trial);
}

TEST(InPlaceRelu, SparesAValueThatALoopCarries) {
  const Trial trial = try_on_matrices(R"(
    def f(x, count):
        for _ in range(count):
            x = x.relu() @ W
        return x
  )");
  expect_relu_to_spare_its_input(trial);
  EXPECT_THAT(trial.arguments[0], IsCloseTo(floats({1, -2, -3, 4}, {2, 2}), 0));
}

TEST(InPlaceRelu, SparesAValueThatTheKernelReadsOutOfStep) {
  const Trial trial = try_on_matrices(R"(
    def f(x, _):
        h = x @ W
        return h @ W, torch.relu(h + h.t())
  )");
  expect_relu_to_spare_its_input(trial);
  EXPECT_THAT(trial.result.as_tuple().items[1], IsCloseTo(floats({0, 9, 9, 0}, {2, 2})));
}

}  // namespace
}  // namespace braze::testing
