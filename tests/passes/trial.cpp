#include "tests/passes/trial.h"

#include <cstring>
#include <map>

namespace braze::testing {
namespace {

/// Tensors keep their strides, and those that share memory still do.
Arguments copies_of(const std::vector<Value>& values) {
  std::map<const Storage*, std::shared_ptr<Storage>> storages;
  Arguments copies{values};
  for (Value& value : copies.positional) {
    if (!value.is(Value::Tag::Tensor)) continue;
    const Tensor tensor = value.as_tensor();
    const Storage& original = *tensor.storage();
    std::shared_ptr<Storage>& copy = storages[&original];
    if (!copy) copy = Storage::allocate(original.bytes());
    std::memcpy(copy->data(), original.data(), original.bytes());
    value = Tensor(copy, tensor.dtype(), tensor.sizes(), tensor.strides(), tensor.offset());
  }
  return copies;
}

}  // namespace

Trial try_out(const std::string& source, const std::vector<Value>& arguments, double tolerance) {
  Model model = compile(source);
  Model reference = compile(source, {.reference = true});
  Trial trial{model.inspect(Stage::Optimized, {arguments}), launches_of(model, {arguments})};
  SCOPED_TRACE(source + "\n" + trial.graph);
  for (const bool is_first : {true, false}) {
    const Arguments given = copies_of(arguments);
    const Arguments given_to_reference = copies_of(arguments);
    const Value result = model.call(given);
    EXPECT_THAT(result, IsCloseTo(reference.call(given_to_reference), tolerance));
    EXPECT_THAT(given.positional, IsCloseTo(given_to_reference.positional, tolerance));
    if (!is_first) continue;
    trial.result = result;
    trial.arguments = given.positional;
  }
  return trial;
}

int count_of(const std::string& part, const std::string& text) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace braze::testing
