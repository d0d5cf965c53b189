#include "passes/emit/plan_memory.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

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
        const MemoryPlan::Entry& entry = plan.of(node.output());
        offsets.push_back(entry.arena_offset.value_or(kPool));
        EXPECT_TRUE(!entry.arena_offset || offsets.back() + entry.arena_bytes <= plan.arena_bytes);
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

/// Random launches in a few blocks, with guards, and what a plan has to respect.
class RandomLaunches {
 public:
  /// Steps count launches and guards. A buffer is live from its own through that of its last use.
  struct Buffer {
    int bytes, block, first, last;
    int reused = -1;  ///< The buffer whose memory it takes over.
    bool is_gone = false;
    bool leaves_block = false;
  };

  explicit RandomLaunches(unsigned seed) : random_(seed) {
    for (const int steps = 2 + below(30); step_ < steps; ++step_) {
      const int kind = buffers.empty() ? 2 : below(12);
      if (kind == 0) {
        text += fmt::format("jump -> b{0}\nb{0}:\n", ++blocks_);
        block_ = blocks_;
      } else if (kind == 1) {
        add_guard();
      } else {
        add_launch();
      }
    }
    const int result = use_some_buffer();
    buffers[result].leaves_block = true;
    text += fmt::format("return(%{})\n{}", kFirstId + result, cold_text_);
  }

  static constexpr int kFirstId = 5;
  std::string text;
  std::vector<Buffer> buffers;

 private:
  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }

  int use_some_buffer() {
    int chosen = below(buffers.size());
    while (buffers[chosen].is_gone) ++chosen;
    buffers[chosen].last = step_;
    buffers[chosen].leaves_block |= buffers[chosen].block != block_;
    return chosen;
  }

  void add_guard() {
    text += fmt::format("guard(%2) -> b{}\n", ++blocks_);
    cold_text_ += fmt::format(
        "b{0}:\n%{1}: boxed = builtin(%{2}) name=\"str\"\nraise(%{1}) type=\"ValueError\"\n",
        blocks_, 100 + blocks_, kFirstId + use_some_buffer());
  }

  void add_launch() {
    const int input = buffers.empty() ? -1 : use_some_buffer();
    const bool reuses = input >= 0 && buffers[input].block == block_ && below(4) == 0;
    const bool varies = below(6) == 0;
    const int count = varies ? 100 : below(70);
    text += fmt::format("%{0}: f32[{1}] = map(&%{2}, {1}){3}\n", kFirstId + buffers.size(),
                        varies ? "s3" : std::to_string(count), input < 0 ? 1 : kFirstId + input,
                        reuses ? " reuses=True" : "");
    if (reuses) buffers[input].is_gone = true;
    buffers.push_back({4 * count, block_, step_, step_, reuses ? input : -1});
  }

  std::mt19937 random_;
  std::string cold_text_;
  int step_ = 0;
  int block_ = 0;
  int blocks_ = 0;
};

TEST(PlanMemory, NeverLetsRandomBuffersThatLiveAtOnceOverlap) {
  int sharing = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    const RandomLaunches launches(seed);
    const std::vector<RandomLaunches::Buffer>& buffers = launches.buffers;
    const Offsets offsets = offsets_in(launches.text);
    for (int later = 0; later < std::ssize(buffers); ++later) {
      const RandomLaunches::Buffer& b = buffers[later];
      ASSERT_TRUE(b.reused < 0 || offsets[b.reused] == offsets[later]) << launches.text;
      if (offsets[later] == kPool) continue;
      ASSERT_FALSE(b.leaves_block) << launches.text;
      ASSERT_EQ(offsets[later] % 64, 0) << launches.text;
      for (int earlier = 0; earlier < later; ++earlier) {
        const RandomLaunches::Buffer& a = buffers[earlier];
        const bool overlap = offsets[earlier] != kPool &&
                             std::max(offsets[earlier], offsets[later]) <
                                 std::min(offsets[earlier] + a.bytes, offsets[later] + b.bytes);
        if (!overlap || b.reused == earlier) continue;
        ASSERT_LT(a.last, b.first) << earlier << " and " << later << " in\n" << launches.text;
        ++sharing;
      }
    }
  }
  EXPECT_GT(sharing, 1000);
}

}  // namespace
}  // namespace braze::passes
