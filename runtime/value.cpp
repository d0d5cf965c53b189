#include "braze/value.h"

#include "runtime/builtins.h"
#include "runtime/complex.h"
#include "runtime/fail.h"
#include "runtime/recycler.h"

namespace braze {
namespace {

constexpr std::string_view kTagNames[] = {"NoneType", "bool",    "int",    "float", "str",
                                          "dtype",    "Tensor",  "tuple",  "list",  "dict",
                                          "object",   "Storage", "complex"};

/// The destruction of nested containers on one thread.
struct Teardown {
  static constexpr int kDeepest = 100;

  int depth = 0;
  std::vector<std::shared_ptr<void>> postponed;
};
thread_local Teardown* teardown = nullptr;

void discard(List& list) { runtime::recycle(list); }
void discard(Tuple& tuple) { runtime::recycle(tuple.items); }
void discard(Dict& dict) { dict = {}; }
void discard(Object& object) { object = {}; }

/// Leaves what lies deep to the outermost destructor, or a long chain would overflow the stack.
template <class Container>
struct Holder {
  explicit Holder(Container&& content) : content(std::move(content)) {}

  ~Holder() {
    if (!teardown) {
      Teardown outermost;
      teardown = &outermost;
      discard(content);
      while (!outermost.postponed.empty()) std::exchange(outermost.postponed, {});
      teardown = nullptr;
    } else if (teardown->depth < Teardown::kDeepest) {
      ++teardown->depth;
      discard(content);
      --teardown->depth;
    } else {
      teardown->postponed.push_back(std::make_shared<Container>(std::move(content)));
    }
  }

  Container content;
};

template <class Container, class Shared = Container>
std::shared_ptr<Shared> share(Container content) {
  auto holder = runtime::make_recycled<Holder<Container>>(std::move(content));
  Container* address = &holder->content;
  return {std::move(holder), address};
}

}  // namespace

Value::Value(std::string text) : data_(runtime::make_recycled<std::string>(std::move(text))) {}
Value::Value(Tuple tuple) : data_(share<Tuple, const Tuple>(std::move(tuple))) {}
Value::Value(List list) : data_(share(std::move(list))) {}
Value::Value(Dict dict) : data_(share(std::move(dict))) {}
Value::Value(Object object) : data_(share(std::move(object))) {}

std::shared_ptr<const void> Value::container() const {
  switch (tag()) {
    case Tag::Tuple: return get<Tag::Tuple>();
    case Tag::List: return get<Tag::List>();
    case Tag::Dict: return get<Tag::Dict>();
    case Tag::Object: return get<Tag::Object>();
    default: return nullptr;
  }
}

void Value::fail_as(Tag expected) const {
  const std::string_view actual = runtime::type_name(*this);
  if (expected == Tag::Int) {
    fail("TypeError", "'{}' object cannot be interpreted as an integer", actual);
  }
  fail("TypeError", "must be {}, not {}",
       expected == Tag::Float ? "real number" : kTagNames[static_cast<int>(expected)], actual);
}

std::string_view runtime::type_name(const Value& value) {
  if (value.is(Value::Tag::Tuple) && value.as_tuple().type) return value.as_tuple().type->name;
  if (value.is(Value::Tag::Object) && value.as_object().type) return value.as_object().type->name;
  return kTagNames[static_cast<int>(value.tag())];
}

std::int64_t runtime::type_key(const Value& value) {
  const Value::Tag tag = value.tag();
  const auto id_of = [](const std::shared_ptr<const ClassInfo>& type) {
    return type ? type->id : 0;
  };
  switch (tag) {
    case Value::Tag::DType: return type_key(tag, static_cast<int>(value.as_dtype()));
    case Value::Tag::Tensor:
      return tensor_key(value.as_tensor().dtype(), value.as_tensor().rank(),
                        value.as_tensor().signs());
    case Value::Tag::Tuple:
      return type_key(tag, std::ssize(value.as_tuple().items), id_of(value.as_tuple().type));
    case Value::Tag::Object: return type_key(tag, id_of(value.as_object().type));
    default: return type_key(tag);
  }
}

}  // namespace braze
