#include "tools/snapshot.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace braze::tools {
namespace {

Value copy_of(const Value& value, Device device);

List copy_of(const List& items, Device device) {
  List copy;
  for (const Value& item : items) copy.push_back(copy_of(item, device));
  return copy;
}

Tensor copy_of(const Tensor& tensor, Device device) {
  const Storage& storage = *tensor.storage();
  const Tensor bytes = Tensor::empty(DType::UInt8, {static_cast<std::int64_t>(storage.bytes())});
  std::memcpy(bytes.data(), storage.data(), storage.bytes());
  return {bytes.to(device).storage(), tensor.dtype(),  tensor.sizes(),
          tensor.strides(),           tensor.offset(), tensor.signs()};
}

Value copy_of(const Value& value, Device device) {
  if (value.is(Value::Tag::Tensor)) return copy_of(value.as_tensor(), device);
  if (value.is(Value::Tag::Tuple)) return Tuple{copy_of(value.as_tuple().items, device)};
  if (value.is(Value::Tag::List)) return copy_of(value.as_list(), device);
  if (!value.is(Value::Tag::Dict)) return value;
  Dict copy;
  for (const auto& [key, item] : value.as_dict().items()) copy.set(key, copy_of(item, device));
  return copy;
}

bool same(const Value& a, const Value& b);

bool same(const Tensor& a, const Tensor& b) {
  const Storage& ours = *a.storage();
  const Storage& theirs = *b.storage();
  return a.dtype() == b.dtype() && a.sizes() == b.sizes() && a.strides() == b.strides() &&
         a.offset() == b.offset() && ours.bytes() == theirs.bytes() &&
         std::memcmp(ours.data(), theirs.data(), ours.bytes()) == 0;
}

template <class Key>
bool same(const std::pair<Key, Value>& a, const std::pair<Key, Value>& b) {
  return same(Value(a.first), Value(b.first)) && same(a.second, b.second);
}

template <class Item>
bool same(const std::vector<Item>& a, const std::vector<Item>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const Item& x, const Item& y) { return same(x, y); });
}

bool same(const Value& a, const Value& b) {
  if (a.tag() != b.tag()) return false;
  switch (a.tag()) {
    case Value::Tag::Tensor: return same(a.as_tensor(), b.as_tensor());
    case Value::Tag::Tuple: return same(a.as_tuple().items, b.as_tuple().items);
    case Value::Tag::List: return same(a.as_list(), b.as_list());
    case Value::Tag::Dict: return same(a.as_dict().items(), b.as_dict().items());
    default: return repr(a) == repr(b);
  }
}

}  // namespace

Arguments deep_copy(const Arguments& arguments, Device device) {
  Arguments copy{.positional = copy_of(arguments.positional, device)};
  for (const auto& [name, value] : arguments.named)
    copy.named.emplace_back(name, copy_of(value, device));
  return copy;
}

bool is_unchanged(const Arguments& copy, const Arguments& original) {
  return same(copy.positional, original.positional) && same(copy.named, original.named);
}

}  // namespace braze::tools
