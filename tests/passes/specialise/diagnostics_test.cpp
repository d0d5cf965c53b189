#include <algorithm>

#include "tests/support/program.h"

namespace braze::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string rendered_error(const char* source, const Arguments& arguments) {
  try {
    compile(source).call(arguments);
  } catch (const Error& error) {
    return error.render();
  }
  return "";
}

/// The line of each error that `check` lists.
std::vector<int> lines_listed(const char* source, const Arguments& arguments) {
  std::vector<int> lines;
  for (const Error& error : compile(source, {.survey = true}).check(arguments)) {
    lines.push_back(error.places.at(0).line);
  }
  return lines;
}

TEST(Diagnostics, NameTheLineTheShapesAndTheSubmodules) {
  const std::string text = rendered_error(R"(
    class Gate(nn.Module):
        def forward(self, x):
            return x + x[:, :2]
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.blocks = nn.Sequential(nn.ReLU(), Gate())
        def forward(self, x):
            return self.blocks(x)
    model = Net()
  )",
                                          {{random_floats({4, 3})}});

  EXPECT_THAT(text,
              HasSubstr("test.py:4:16: error: RuntimeError: tensors of sizes [4, 3] and [4, 2]"));
  EXPECT_THAT(text, HasSubstr("return x + x[:, :2]\n               ^~~~~~~~~~~~"));
  EXPECT_THAT(text, HasSubstr("test.py:10:16: note: in 'blocks.1', called here"));
}

TEST(Diagnostics, LeaveOutTheMiddleOfADeepRecursion) {
  const std::string text =
      rendered_error("\ndef f(n=100):\n    return f(n - 1) if n else 1 / n", {});

  EXPECT_THAT(text, HasSubstr("note: 80 more calls\n"));
  EXPECT_EQ(std::ranges::count(text, '\n'), 24);
}

TEST(Diagnostics, SuggestACloseName) {
  EXPECT_THAT(rendered_error("\ndef f(total):\n    return totl", {{1}}),
              HasSubstr("did you mean 'total'?"));
  EXPECT_THAT(rendered_error("\ndef f():\n    return nn.Linear(1, 1).wieght", {}),
              HasSubstr("did you mean 'weight'?"));
  EXPECT_THAT(rendered_error("\ndef f(x):\n    return x.unsqeeze(0)", {{floats({1})}}),
              HasSubstr("did you mean 'unsqueeze'?"));
  EXPECT_THAT(rendered_error("\ndef f(x):\n    return torch.sofmax(x)", {{floats({1})}}),
              HasSubstr("did you mean 'softmax'?"));
}

TEST(Missing, CountsOnlyWhereItIsUsed) {
  const char* source = R"(
    import no_such_package
    LOG = no_such_package.open_log("run")
    TABLE = torch.no_such_table(3)
    class Data(no_such_package.Dataset):
        pass
    def main(uses_it: int):
        return TABLE[0] if uses_it else 1
  )";
  Model model = compile(source);

  EXPECT_THAT(model.call({{0}}), IsCloseTo(1));
  EXPECT_THAT(error_of(model, {{1}}), HasSubstr("torch.no_such_table is not supported yet"));
}

TEST(Missing, IsNeverSkippedWhereItMightChangeAModel) {
  EXPECT_THAT(rendered_error(R"(
    import no_such_package
    model = nn.Linear(1, 1)
    report = no_such_package.prune(model)
  )",
                             {}),
              HasSubstr("test.py:4:10: error: the module 'no_such_package' is not supported"));
}

TEST(Missing, IsNeverSkippedInAFunctionThatCanReachAModel) {
  EXPECT_THAT(rendered_error(R"(
    model = nn.Linear(1, 1)
    def prune():
        torch.no_such_operator_(model.weight)
    report = prune()
  )",
                             {}),
              HasSubstr("test.py:4:5: error: torch.no_such_operator_ is not supported"));
}

TEST(Missing, CannotBeCaught) {
  EXPECT_THAT(rendered_error(R"(
    def f(x):
        try:
            return torch.no_such_operator(x)
        except Exception:
            return x
  )",
                             {{floats({1})}}),
              HasSubstr("not supported yet"));
}

TEST(Check, ListsAllThatIsUnsupportedInOneGo) {
  EXPECT_THAT(lines_listed(R"(
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.first = nn.NoSuchLayer(3)
            self.second = nn.Linear(3, 3)
        def forward(self, x):
            x = torch.no_such_operator(self.second(self.first(x)))
            if x.sum() > 0:
                x = F.no_such_function(x)
            for row in x:
                x = eval("row")
            return x
    model = Net()
  )",
                           {{random_floats({3})}}),
              ElementsAre(5, 8, 10, 12));
}

TEST(Check, ListsAnErrorOnlyIfItIsCertain) {
  const char* source = R"(
    def f(x, n: int):
        assert n > 0
        return x @ x
  )";

  EXPECT_THAT(lines_listed(source, {{random_floats({2, 2}), 0}}), IsEmpty());
  EXPECT_THAT(lines_listed(source, {{random_floats({2, 3}), 0}}), ElementsAre(4));
}

}  // namespace
}  // namespace braze::testing
