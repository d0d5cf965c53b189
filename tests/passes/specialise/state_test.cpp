#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tests/support/program.h"

namespace braze::testing {
namespace {

TEST(State, AttributesLastFromCallToCallAndMayChangeType) {
  Model model = compile(R"(
    class Stream(nn.Module):
        def __init__(self):
            super().__init__()
            self.calls, self.past, self.sizes = 0, None, []
        def forward(self, x):
            self.calls += 1
            self.past = x if self.past is None else torch.cat([self.past, x])
            self.sizes.append(len(x))
            return self.calls, self.past.tolist(), self.sizes
    model = Stream()
  )");

  EXPECT_EQ(repr(model.call({{floats({1})}})), "(1, [1.0], [1])");
  EXPECT_EQ(repr(model.call({{floats({2, 3})}})), "(2, [1.0, 2.0, 3.0], [1, 2])");
  EXPECT_EQ(repr(model.call({{floats({4})}})), "(3, [1.0, 2.0, 3.0, 4.0], [1, 2, 1])");
}

TEST(State, EarlierCodeHearsOfAnAttributeThatLaterCodeWrites) {
  Model model = compile(R"(
    GAIN = 1
    def f(changes: bool):
        global GAIN
        if changes:
            GAIN = 2.5
        return GAIN
  )");

  EXPECT_EQ(repr(model.call({{false}})), "1");
  EXPECT_EQ(repr(model.call({{true}})), "2.5");
  EXPECT_EQ(repr(model.call({{false}})), "2.5");
}

TEST(State, AGlobalThatOnlyAFunctionLeadsToIsAmongTheChanges) {
  const std::filesystem::path folder = ::testing::TempDir() + "state-" + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  std::ofstream(folder / "counter.py") << "calls = 0\ndef count():\n global calls\n calls += 1\n";
  std::ofstream(folder / "main.py") << "from counter import count\ndef main():\n count()\n";
  const Model model = Model::from_file(folder / "main.py");
  std::filesystem::remove_all(folder);

  model.call({});

  EXPECT_THAT(model.changed_paths(), ::testing::ElementsAre(".count.__globals__.calls"));
}

TEST(State, EarlierCodeHearsOfAWeightThatLaterCodeWrites) {
  Model model = compile(R"(
    weight = torch.eye(2)
    def f(x, changes: bool):
        if changes:
            weight.t()[0].mul_(3)
        return x @ (weight * 2)
  )");
  const Tensor x = floats({1, 1}, {1, 2});

  EXPECT_THAT(model.call({{x, false}}), IsCloseTo(floats({2, 2}, {1, 2})));
  EXPECT_THAT(model.call({{x, true}}), IsCloseTo(floats({6, 2}, {1, 2})));
  EXPECT_THAT(model.call({{x, false}}), IsCloseTo(floats({6, 2}, {1, 2})));
}

TEST(State, ResultsOfEarlierCallsStayAsTheyWere) {
  Model model = compile(R"(
    def f(x):
        fresh = torch.zeros(2)
        fresh[0] = x[0]
        return fresh, [1]
  )");

  const Value first = model.call({{floats({1})}});
  first.as_tuple().items[1].as_list().emplace_back(2);
  EXPECT_EQ(repr(model.call({{floats({5})}})), "(tensor([5., 0.]), [1])");
  EXPECT_EQ(repr(first), "(tensor([1., 0.]), [1, 2])");
}

TEST(State, AWeightThatWasLoadedMayBeWritten) {
  const Tensor given = floats({1, 2});
  Model model = compile(R"(
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = nn.Parameter(torch.zeros(2))
        def forward(self):
            return self.weight.data.add_(1) + 0
    model = Net()
  )",
                        {.weights = NamedTensors{{"weight", given}}});

  EXPECT_THAT(model.call({}), IsCloseTo(floats({2, 3})));
  EXPECT_THAT(model.call({}), IsCloseTo(floats({3, 4})));
}

TEST(Construction, NeverDrawsWeightsThatAreReplaced) {
  Model model = compile(R"(
    model = nn.Embedding(1000, 1000, padding_idx=0)
  )",
                        {.weights = NamedTensors{{"weight", random_floats({1000, 1000})}}});

  EXPECT_EQ(model.statistics().launched, 0);
}

TEST(State, OfTwoRanksNeedsNoDispatch) {
  Model model = compile(R"(
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.past = torch.zeros(0)
        def forward(self, x):
            before = torch.stack([self.past, self.past], self.past.dim()).sum()
            self.past = torch.cat([self.past, x[None]])
            return self.past.sum() + before
    model = Net()
  )");
  const Arguments arguments{{floats({1, 2})}};
  EXPECT_THAT(model.call(arguments).as_tensor().to_doubles(), ::testing::ElementsAre(3));
  EXPECT_THAT(model.call(arguments).as_tensor().to_doubles(), ::testing::ElementsAre(12));
  EXPECT_EQ(model.inspect(Stage::Ir, arguments).find("dispatch"), std::string::npos);
}

TEST(State, AListOfTheSameItemsIsNoneUntilItChanges) {
  Model model = compile(R"(
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.parts = [torch.ones(2)]
        def forward(self, grows):
            self.parts = parts = [part.to("cpu") for part in self.parts]
            if grows:
                parts.append(parts[0])
            return len(self.parts)
    model = Net()
  )");
  EXPECT_EQ(model.inspect(Stage::Ir, {{false}}).find("setitem"), std::string::npos);
  EXPECT_EQ(model.call({{false}}).as_int(), 1);
  EXPECT_EQ(model.call({{true}}).as_int(), 2);
  EXPECT_EQ(model.call({{false}}).as_int(), 2);
}

}  // namespace
}  // namespace braze::testing
