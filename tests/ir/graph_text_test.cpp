#include "ir/graph_text.h"

#include <gmock/gmock.h>

#include <string>
#include <utility>

#include "ir/verify.h"

namespace braze::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kLoop = R"(constant %2 "fc.bias": f32 x 16

b0(%0 "x": boxed):
  %1: f32 buffer = builtin(%0) name="storage"
  s3: int in [1, max_size] = builtin(%0, 0) name="size"
  %9: f32[s3, 16] strides [1, s3] = map(%1{sizes [s3, 16], offset 4}, %2{sizes [s3, 16], strides [0, 1]}) op="add"
  %4: bool[] = full(True)
  jump -> b7(&%9, 2*s3 - 1, 0.5)

b7(%5: f32 buffer, s6: int, %7: float):
  %8: bool = item(%4)
  guard(%8) -> b1
  branch(%8) -> b2, b3

b3:
  jump -> b7(&%5, -div(s6, 3), %7)

b2:
  store(%9, %5{sizes [s3, 16]})
  return(%9)

b1:
  s10: int in [-inf, 7] = builtin(s6) name="identity"
  raise("no \"#\"\n") type="ValueError"
)";

TEST(GraphText, PrintsWhatItParsed) {
  const Graph graph = parse_graph(kLoop);
  verify(graph);
  EXPECT_EQ(to_text(graph), kLoop);
}

TEST(GraphText, TellsTensorsFromBuffers) {
  const Graph graph = parse_graph(kLoop);
  Var* sum = graph.var(9);
  EXPECT_EQ(std::get<Var*>(graph.entry().nodes.back().targets[0].arguments[0]), sum);
  EXPECT_EQ(graph.blocks[3]->nodes.back().view(0), View::of(sum));
  EXPECT_EQ(graph.var(2)->constant->bytes(), 64);
  EXPECT_EQ(graph.var(3)->symbol.range(), (Interval{1, kMaxSize}));
}

TEST(GraphText, KeepsEveryKindOfLiteral) {
  for (const std::string literal : {"None",
                                    "False",
                                    "-3",
                                    "-9223372036854775808",
                                    "-0.0",
                                    "1e+300",
                                    "1e-05",
                                    "inf",
                                    "-inf",
                                    "nan",
                                    "bf16",
                                    "complex(1.5, -2.0)",
                                    "bool",
                                    "()",
                                    "(1, \"a\")",
                                    "[[1, 2], []]",
                                    "{\"a\": [None], 2: 3.0}",
                                    "[[[[...]]]]",
                                    "tensor<i64[2, 0]>",
                                    "object<\"Cache\">",
                                    "storage<8>"}) {
    const std::string text = "b0:\n  return(" + literal + ") also=" + literal + "\n";
    EXPECT_EQ(to_text(parse_graph(text)), text);
  }
}

TEST(GraphText, PrintsAListThatContainsItself) {
  const Graph graph = parse_graph("b0:\n return([])");
  const Value list = std::get<Value>(graph.entry().nodes.back().inputs[0]);
  list.as_list().push_back(list);
  EXPECT_THAT(to_text(graph), HasSubstr("return([[[[...]]]])"));
  list.as_list().clear();
}

TEST(GraphText, ShowsWhatALaunchWritesAndReuses) {
  const Graph graph = parse_graph("b0:\n %0: f32[4] = full(1.0)\n %1: f32[4] = map(&%0, &%0, 4)");
  const SourceFile file{"models/net.py", "x = 1\ny = 2\n"};
  Node& node = graph.entry().nodes.back();
  node.op = Op::Launch;
  node.launch = {.name = "add_relu", .written = {1}, .reuses = {{0, 0}}};
  node.origin = std::make_shared<Trace>(Trace{.range = {&file, 6, 7}});
  EXPECT_THAT(to_text(graph), HasSubstr("%1: f32[4] = launch add_relu(%0, %0, 4), writes %0, "
                                        "%1 in place of %0  # net.py:2\n"));
}

TEST(GraphText, NamesWhatIsWrongWithTheText) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "expected a block"},
      {"b0:\n return(%1)", "line 2 of the graph: %1 is not defined"},
      {"b0(%0: boxed):\n return(s0)", "s0 is not defined"},
      {"b0(%0: boxed, %0: boxed):", "defined twice"},
      {"b0:\n jump -> b4", "does not define b4"},
      {"b0:\n frobnicate()", "expected an operation"},
      {"b0:\n return(\"open)", "the string does not end"},
      {"b0:\n return(complex(1.0))", "has two parts"},
      {"constant %0: f64 x 2305843009213693952", "too large"},
      {"b0:\n return(tensor<f32[65536, 65536]>)", "too large"},
      {"b0(s0: int in [1, 0]):", "the range is empty"},
      {"b0:\n launch add()", "a launch cannot be read"},
  };
  for (const auto& test : cases) {
    EXPECT_THAT([&] { parse_graph(test.first); }, ThrowsMessage<Error>(HasSubstr(test.second)));
  }
}

}  // namespace
}  // namespace braze::ir
