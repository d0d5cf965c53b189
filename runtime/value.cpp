#include "braze/value.h"

#include "runtime/builtins.h"
#include "runtime/fail.h"

namespace braze {
namespace {

constexpr std::string_view kTagNames[] = {"NoneType", "bool",  "int",    "float",
                                          "str",      "dtype", "Tensor", "tuple",
                                          "list",     "dict",  "object", "Storage"};

}  // namespace

Value::Value(std::string text) : data_(std::make_shared<const std::string>(std::move(text))) {}
Value::Value(Tuple tuple) : data_(std::make_shared<const Tuple>(std::move(tuple))) {}
Value::Value(List list) : data_(std::make_shared<List>(std::move(list))) {}
Value::Value(Dict dict) : data_(std::make_shared<Dict>(std::move(dict))) {}
Value::Value(Object object) : data_(std::make_shared<Object>(std::move(object))) {}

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
      return type_key(tag, static_cast<int>(value.as_tensor().dtype()), value.as_tensor().rank());
    case Value::Tag::Tuple:
      return type_key(tag, std::ssize(value.as_tuple().items), id_of(value.as_tuple().type));
    case Value::Tag::Object: return type_key(tag, id_of(value.as_object().type));
    default: return type_key(tag);
  }
}

}  // namespace braze
