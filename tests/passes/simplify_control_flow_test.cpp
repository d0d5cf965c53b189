#include <gmock/gmock.h>

#include "ir/graph_text.h"
#include "ir/verify.h"
#include "passes/passes.h"

namespace braze::testing {
namespace {

using namespace ir;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

TEST(SimplifyControlFlow, MergesBlocksAndDropsADeadCycle) {
  Graph graph = parse_graph(R"(
    b0(%0: boxed):
      %1: bool = builtin(%0) name="truth"
      jump -> b1(3)
    b1(s2: int):
      jump -> b2(s2)
    b2(s3: int):
      branch(%1) -> b3, b4
    b3:
      jump -> b2(s3 + 1)
    b4:
      jump -> b5
    b5:
      return(s2)
    b6:
      jump -> b5
  )");
  passes::simplify_control_flow(graph);
  passes::remove_dead_code(graph);
  passes::simplify_control_flow(graph);
  verify(graph);
  ASSERT_THAT(graph.blocks, SizeIs(3));
  EXPECT_THAT(graph.blocks[1]->parameters, IsEmpty());
  EXPECT_THAT(to_text(graph), HasSubstr("return(3)"));
}

}  // namespace
}  // namespace braze::testing
