// What a host that holds a program's tensors itself may ask of a model.
#include <gmock/gmock.h>

#include "braze/model.h"
#include "braze/wrap.h"

namespace braze {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

TEST(Sharing, OnlyTheModelsOwnCallsWriteToConstants) {
  float total = 0;
  float step = 2;
  const NamedTensors constants{{"total", wrap(&total, {})}, {"step", wrap(&step, {})}};
  const Model model =
      Model::from_source("def f(): total.add_(step)", "main.py", {.constants = constants});
  model.call({});
  Instance(model).call({});
  EXPECT_EQ(total, 2);
  EXPECT_FALSE(model.is_frozen(constants.at("total")));
  EXPECT_TRUE(model.is_frozen(constants.at("step")));
  EXPECT_THAT(model.changed_paths(), IsEmpty());
}

TEST(Sharing, ChangedPathsCarryTheStateOver) {
  const auto make = [] {
    return Model::from_source(R"(
import torch
class Part: pass
parts, seen, total, fixed = [Part()], [], torch.zeros(()), [1]
def f():
    parts[0].count = getattr(parts[0], "count", 0) + fixed[0]
    seen.append(1)
    return parts[0].count, len(seen), total.add_(1).item()
)",
                              "main.py");
  };
  const Model first = make();
  const Model second = make();
  first.call({});
  EXPECT_THAT(first.changed_paths(), SizeIs(3));
  for (const std::string& path : first.changed_paths()) second.set(path, first.get(path));
  EXPECT_EQ(repr(second.call({})), "(2, 2, 2.0)");
}

TEST(Sharing, TellsWhichArgumentsACallWrites) {
  const Model model = Model::from_source("def f(x, parts): parts[0].add_(x)", "main.py");
  const Tensor x = Tensor::of(DType::Float32, {1}, {1});
  const Tensor y = Tensor::of(DType::Float32, {1}, {5});
  const Writes writes = model.writes_of("", {{x, List{y}}});
  ASSERT_THAT(writes.written, SizeIs(1));
  EXPECT_EQ(writes.written[0].storage(), y.storage());
  EXPECT_FALSE(writes.may_write_others);
  EXPECT_EQ(y.to_doubles()[0], 5);
}

}  // namespace
}  // namespace braze
