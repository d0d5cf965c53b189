#include "passes/emit/plan_memory.h"

#include <gtest/gtest.h>

#include "tests/passes/emit/launches.h"

namespace braze::passes {
namespace {

using Offsets = std::vector<int>;
constexpr int kPool = -1;

/// Where the outputs of the launches lie. `body` may use the buffer %1, the bool %2 and two sizes.
Offsets offsets_in(const std::string& body) {
  const ir::Graph graph = parse_launches(R"(
    b0(%0: boxed):
      %1: f32 buffer = builtin(%0) name="tensor.storage"
      %2: bool = builtin(%0) name="truth"
      s3: int in [0, 100] = builtin(%0, 0) name="tensor.size"
      s4: int in [0, max_size] = builtin(%0, 0) name="tensor.size"
  )" + body);
  const MemoryPlan plan = plan_memory(graph);
  Offsets offsets;
  for (const auto& block : graph.blocks) {
    for (const ir::Node& node : block->nodes) {
      if (node.op == ir::Op::Launch) {
        offsets.push_back(plan.of(node.output()).arena_offset.value_or(kPool));
      }
    }
  }
  return offsets;
}

TEST(PlanMemory, ReusesTheRoomOfDeadBuffers) {
  EXPECT_EQ(offsets_in(R"(
      %5: f32[20] = map(&%1, 20)
      %6: f32[20] = map(&%5, 20)
      %7: f32[20] = map(&%6, 20)
      %8: f32[20] = map(&%7, 20)
      return(%8))"),
            (Offsets{0, 128, 0, kPool}));
}

TEST(PlanMemory, HasRoomOnlyForSizesThatAreBounded) {
  EXPECT_EQ(offsets_in(R"(
      %5: f32[s3] = map(&%1, s3)
      %6: f32[s3] = map(&%5, s3)
      %7: f32[s4] = map(&%1, s4)
      %8: f32[1000000000000] = map(&%1, 0)
      return(None))"),
            (Offsets{0, 448, kPool, kPool}));
}

TEST(PlanMemory, PlacesAnInputWhereTheOutputThatReusesItMustBe) {
  EXPECT_EQ(offsets_in(R"(
      %5: f32[4] = map(&%1, 4)
      %6: f32[4] = map(&%5, 4) reuses=True
      %7: f32[4] = map(&%6, 4)
      %8: f32[4] = map(&%7, 4)
      %9: f32[4] = map(&%8, 4) reuses=True
      return(%9))"),
            (Offsets{0, 0, 64, kPool, kPool}));
}

TEST(PlanMemory, KeepsABufferUntilTheGuardWhoseColdPathReadsIt) {
  EXPECT_EQ(offsets_in(R"(
      %5: f32[4] = map(&%1, 4)
      %6: f32[4] = map(&%1, 4)
      guard(%2) -> b1
      %7: f32[4] = map(&%1, 4)
      return(None)
    b1:
      %8: boxed = builtin(%5) name="str"
      raise(%8) type="ValueError")"),
            (Offsets{0, 64, 0}));
}

TEST(PlanMemory, LeavesOutWhatAnotherBlockUses) {
  EXPECT_EQ(offsets_in(R"(
      %5: f32[4] = map(&%1, 4)
      jump -> b1
    b1:
      %6: f32[4] = map(&%5, 4)
      return(None))"),
            (Offsets{kPool, 0}));
}

}  // namespace
}  // namespace braze::passes
