#include <array>

#include "braze/wrap.h"
#include "tests/support/program.h"

namespace braze::testing {
namespace {

constexpr const char* kRings = R"(
  class Node:
      def __init__(self, x):
          self.x = x
          self.parent = None
          self.children = {}

  def chain(x, n: int):
      root = node = Node(x)
      for i in range(n):
          child = Node(x)
          child.parent = node
          node.children[i] = (child, i)
          node = child
      return root

  def depth(node):
      count = 0
      while node.children:
          child = node.children[count][0]
          assert child.parent is node
          node, count = child, count + 1
      return count

  class Trees(nn.Module):
      def __init__(self):
          super().__init__()
          self.kept = []

      def forward(self, x, n: int, trips: int):
          first = chain(x, n)
          total = 0
          for _ in range(trips):
              total += depth(chain(x, n))
          assert trips >= 0
          return total + depth(first)

      def keep(self, x, n: int):
          self.kept.clear()
          self.kept.append(chain(x, n))

      def measure(self):
          return depth(self.kept[0])

      def give(self, x, n: int):
          return chain(x, n)

  model = Trees()
)";

/// Tells whether anything still holds a tensor that it gave out.
class Probe {
 public:
  Tensor tensor() {
    const auto owner = std::make_shared<int>();
    owner_ = owner;
    return wrap(numbers_.data(), {2}, {1}, owner);
  }
  [[nodiscard]] bool is_held() const { return !owner_.expired(); }

 private:
  std::array<float, 2> numbers_{};
  std::weak_ptr<int> owner_;
};

TEST(Cycles, GoWithTheirCallButNotWhileItUsesThem) {
  Probe probe;
  const Model model = compile(kRings);
  EXPECT_EQ(model.call({{probe.tensor(), 3, 0}}).as_int(), 3);
  EXPECT_FALSE(probe.is_held());
  EXPECT_EQ(model.call({{probe.tensor(), 700, 20}}).as_int(), 21 * 700);
  EXPECT_FALSE(probe.is_held());
  EXPECT_THROW(static_cast<void>(model.call({{probe.tensor(), 3, -1}})), Error);
  EXPECT_FALSE(probe.is_held());
}

TEST(Cycles, StayInTheStateUntilTheyAreDropped) {
  Probe first;
  Probe second;
  {
    Instance instance(compile(kRings));
    instance.call("keep", {{first.tensor(), 40}});
    EXPECT_EQ(instance.call("measure", {}).as_int(), 40);
    instance.call("keep", {{second.tensor(), 50}});
    EXPECT_FALSE(first.is_held());
    EXPECT_EQ(instance.clone().call("measure", {}).as_int(), 50);
  }
  EXPECT_FALSE(second.is_held());
}

TEST(Cycles, AreLeftWholeInAResult) {
  Probe probe;
  const Value root = Instance(compile(kRings)).call("give", {{probe.tensor(), 1}});
  Dict& children = root.as_object().fields.find("children")->as_dict();
  const Object& child = children.find(0)->as_tuple().items[0].as_object();
  EXPECT_EQ(child.fields.find("parent")->container(), root.container());
  children.erase(0);
}

}  // namespace
}  // namespace braze::testing
