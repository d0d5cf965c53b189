#include "tests/runtime/calls.h"

namespace braze::runtime {
namespace {

Tuple typed(ClassInfo type, List items) {
  return {std::move(items), std::make_shared<ClassInfo>(std::move(type))};
}

TEST(Value, PrintsAsPythonDoes) {
  const std::pair<Value, const char*> cases[] = {
      {List{1e16, 1e15, 1e-5, 0.1, -0.0}, "[1e+16, 1000000000000000.0, 1e-05, 0.1, -0.0]"},
      {Tuple{{"it's"}}, "(\"it's\",)"},
      {DType::BFloat16, "torch.bfloat16"},
      {typed({1, "Point", {"x", "y"}}, {1, kNone}), "Point(x=1, y=None)"},
      {typed({2, "torch.Size"}, {2, 3}), "torch.Size([2, 3])"},
  };
  for (const auto& [value, text] : cases) EXPECT_EQ(repr(value), text);
}

TEST(Value, SurvivesAListThatContainsItself) {
  const Value a = List{};
  const Value b = List{};
  a.as_list().push_back(a);
  b.as_list().push_back(b);
  EXPECT_EQ(repr(a), "[[...]]");
  EXPECT_TRUE(equal(a, a));
  EXPECT_THROW(equal(a, b), Error);
  a.as_list().clear();
  b.as_list().clear();
}

TEST(Value, SurvivesALongChain) {
  Value chain = Tensor::empty(DType::Bool, {});
  const std::weak_ptr<Storage> end = chain.as_tensor().storage();
  for (int i = 0; i < 100000; ++i) chain = List{Tuple{{chain}}};
  EXPECT_THROW(repr(chain), Error);
  chain = {};
  EXPECT_TRUE(end.expired());
}

TEST(Dict, KeepsItsOrderAsItGrowsAndShrinks) {
  Dict dict;
  for (int i = 0; i < 200; ++i) dict.set(i * 1024, i);
  for (int i = 199; i >= 100; --i) EXPECT_TRUE(dict.erase(i * 1024));
  for (int i = 0; i < 100; i += 2) EXPECT_TRUE(dict.erase(i * 1024.0));
  for (int i = 0; i < 200; ++i) EXPECT_EQ(dict.find(i * 1024) != nullptr, i < 100 && i % 2 == 1);
  ASSERT_EQ(dict.items().size(), 50);
  for (int i = 0; i < 50; ++i) EXPECT_EQ(dict.items()[i].second.as_int(), 2 * i + 1);
}

TEST(Error, ShowsTheLineAndItsCallers) {
  const Error error(
      Error::Kind::Program, "ValueError", "no",
      {{"m.py", 2, 6, 4, "\té = f(x)"}, {"m.py", 9, 1, 1, "g()", "in 'g', called here"}});
  EXPECT_EQ(error.render(),
            "m.py:2:6: error: ValueError: no\n\té = f(x)\n\t    ^~~~\n"
            "m.py:9:1: note: in 'g', called here\n");
  EXPECT_NE(error.render(true).find("\x1b["), std::string::npos);
}

TEST(Error, LeavesOutWhatItDoesNotKnow) {
  EXPECT_EQ(Error(Error::Kind::Program, "", "no").render(), "error: no\n");
  EXPECT_EQ(Error(Error::Kind::Program, "KeyError", "", {{"w.npy"}}).render(),
            "w.npy: error: KeyError\n");
}

}  // namespace
}  // namespace braze::runtime
