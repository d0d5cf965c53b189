#include "ir/verify.h"

#include <gmock/gmock.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "ir/graph_text.h"
#include "ir/kernel.h"

namespace braze::ir {
namespace {

using testing::HasSubstr;

std::string complaint_about(const Graph& graph) {
  try {
    verify(graph);
  } catch (const std::logic_error& error) {
    return error.what();
  }
  return "";
}

/// A graph that starts with the bool `%0`.
Graph graph_with(const std::string& rest) {
  return parse_graph("b0:\n %0: bool = builtin()\n" + rest);
}

TEST(Verify, AcceptsLoopsSharedColdPathsAndUnreachableBlocks) {
  EXPECT_EQ(complaint_about(graph_with(R"(
      s1: int = builtin()
      guard(%0) -> b3
      jump -> b1(s1)
    b1(s2: int):
      guard(%0) -> b3
      branch(%0) -> b2, b4
    b2:
      jump -> b1(s2 + s1)
    b3:
      raise(s1)
    b4:
      return(s2)
    b5:
      return(s2))")),
            "");
}

TEST(Verify, RejectsMalformedText) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "no terminator"},
      {"return(1)\n return(2)", "not the last node"},
      {"return(1, 2)", "returns 2 values"},
      {"branch(%0) -> b1\n b1:\n return(1)", "has 1 targets, not 2"},
      {"branch(1) -> b1, b1\n b1:\n return(1)", "not one bool"},
      {"branch(%0) -> b1(1), b1(2)\n b1(s1: int):\n return(1)", "a branch passes arguments"},
      {"guard(True) -> b1(1)\n return(1)\n b1(s1: int):\n raise(1)", "a guard passes arguments"},
      {"jump -> b1\n b1(s1: int):\n return(1)", "takes 1 arguments, but is given 0"},
      {"jump -> b1(1)\n b1(%1: float):\n return(1)", "wrong type"},
      {"%1: i8[1] = full(1)\n jump -> b1(&%1)\n b1(%2: u8 buffer):\n return(1)", "wrong type"},
      {"%1: i8[1] = full(1)\n return(%1{sizes [1], strides []})", "1 sizes but 0 strides"},
      {"return(%0{sizes []})", "is no buffer"},
      {"s1: int = builtin(s1)\n return(1)", "variable 1 dominates"},
      {"guard(%0) -> b1\n return(1)\n b1:\n jump -> b2\n b2:\n return(2)", "does not raise"},
      {"guard(%0) -> b1\n s1: int = builtin()\n return(1)\n b1:\n raise(s1)",
       "variable 1 dominates"},
      {"branch(%0) -> b1, b2\n b1:\n s1: int = builtin()\n jump -> b2\n"
       "b2:\n %2: f32[s1] = full(1.0)\n return(%2)",
       "variable 1 dominates"},
      {"jump -> b2\n b1:\n return(1)\n b2:\n jump -> b1", "before one that dominates it"},
  };
  for (const auto& [text, complaint] : cases) {
    EXPECT_THAT(complaint_about(graph_with(text)), HasSubstr(complaint)) << text;
  }
}

TEST(Verify, RejectsBrokenLinks) {
  const std::pair<void (*)(Graph&), const char*> cases[] = {
      {[](Graph& graph) { graph.var(0)->producer = nullptr; }, "another producer"},
      {[](Graph& graph) { graph.var(0)->block = nullptr; }, "another block"},
      {[](Graph& graph) { graph.entry().nodes.pop_front(); }, "variable 0 dominates"},
      {[](Graph& graph) { graph.add_parameter(graph.entry(), Type::Float); }, "not boxed"},
      {[](Graph& graph) { graph.entry().nodes.back().inputs = {Sym::symbol(9)}; }, "s9 is no int"},
      {[](Graph& graph) { graph.entry().nodes.back().inputs = {Value(1)}; }, "not a Sym"},
  };
  for (const auto& [spoil, complaint] : cases) {
    Graph graph = graph_with("return(%0)");
    spoil(graph);
    EXPECT_THAT(complaint_about(graph), HasSubstr(complaint));
  }
}

TEST(Verify, HoldsALaunchAgainstItsKernel) {
  using Kind = KernelParameter::Kind;
  const auto complaint = [](const std::string& operands, std::vector<int> written = {}) {
    const Graph graph = graph_with("%1: f32[4] = map(" + operands + ")\n return(%1)");
    Node& node = *graph.var(1)->producer;
    node.op = Op::Launch;
    node.launch.written = std::move(written);
    node.launch.kernel = std::make_shared<Kernel>(
        Kernel{.parameters = {{Kind::Buffer}, {Kind::Size}, {Kind::Scalar, DType::Bool}}});
    return complaint_about(graph);
  };
  EXPECT_EQ(complaint("4, %0"), "");
  EXPECT_THAT(complaint("4"), HasSubstr("takes 3 operands, but is given 2"));
  EXPECT_THAT(complaint("4, 1.5"), HasSubstr("operand 2 has the wrong type"));
  EXPECT_THAT(complaint("4, %0", {0}), HasSubstr("writes input 0, which is no buffer"));
}

}  // namespace
}  // namespace braze::ir
