#include "tools/c_values.h"

#include <stdexcept>
#include <utility>

namespace braze::tools {
namespace {

using Tag = Value::Tag;

List values_of(const braze_items& items) {
  List list;
  for (const braze_value& item : std::span(items.values, items.count)) {
    list.push_back(value_of(item));
  }
  return list;
}

std::shared_ptr<ClassInfo> class_named(std::string name) {
  return std::make_shared<ClassInfo>(ClassInfo{.id = 1, .name = std::move(name)});
}

Tuple tuple_of(const braze_items& items) {
  if (items.class_name == nullptr) return {values_of(items)};
  const auto type = class_named(items.class_name);
  for (const braze_value& item : std::span(items.values, items.count)) {
    if (item.name != nullptr) type->fields.emplace_back(item.name);
  }
  return {values_of(items), type};
}

Dict dict_of(const braze_items& items) {
  Dict dict;
  for (std::size_t i = 0; i < items.count; ++i) {
    const braze_value& item = items.values[i];
    dict.set(items.keys != nullptr ? value_of(items.keys[i]) : Value(item.name), value_of(item));
  }
  return dict;
}

Tensor tensor_of(const braze_tensor& tensor) {
  const auto dtype = static_cast<DType>(tensor.dtype);
  Shape sizes(tensor.sizes, tensor.sizes + tensor.rank);
  if (braze_numel(&tensor) == 0) return Tensor::empty(dtype, std::move(sizes));
  return {Storage::wrap(tensor.data, braze_numel(&tensor) * size_of(dtype), nullptr), dtype,
          std::move(sizes), Shape(tensor.strides, tensor.strides + tensor.rank)};
}

}  // namespace

CArguments::CArguments(const Arguments& arguments) {
  for (const Value& value : arguments.positional) values_.push_back(convert(value));
  for (const auto& [name, value] : arguments.named) {
    values_.push_back(braze_named(name.c_str(), convert(value)));
  }
}

braze_value CArguments::convert(const Value& value) {
  switch (value.tag()) {
    case Tag::None: return braze_none();
    case Tag::Bool: return braze_bool(value.as_bool() ? 1 : 0);
    case Tag::Int: return braze_int(value.as_int());
    case Tag::Float: return braze_float(value.as_float());
    case Tag::Complex: return braze_complex(value.as_complex().real, value.as_complex().imag);
    case Tag::Str:
      return {.kind = BRAZE_KIND_STR,
              .as = {.text = {value.as_str().data(), value.as_str().size()}}};
    case Tag::DType: return braze_dtype_value(static_cast<braze_dtype>(value.as_dtype()));
    case Tag::Tensor: {
      const Tensor& x = value.as_tensor();
      return {.kind = BRAZE_KIND_TENSOR,
              .as = {.tensor = {x.data(), static_cast<braze_dtype>(x.dtype()), x.rank(),
                                x.sizes().data(), x.strides().data(), BRAZE_CPU}}};
    }
    case Tag::Tuple:
      return braze_tuple(convert_all(value.as_tuple().items), value.as_tuple().items.size());
    case Tag::List: return braze_list(convert_all(value.as_list()), value.as_list().size());
    case Tag::Dict: {
      List keys;
      List items;
      for (const auto& [key, item] : value.as_dict().items()) {
        keys.push_back(key);
        items.push_back(item);
      }
      return braze_dict(convert_all(keys), convert_all(items), items.size());
    }
    default: throw std::logic_error("no command line makes the argument " + repr(value));
  }
}

const braze_value* CArguments::convert_all(const List& items) {
  std::vector<braze_value>& array = arrays_.emplace_back();
  for (const Value& item : items) array.push_back(convert(item));
  return array.data();
}

void throw_as_own(const braze_error& error) {
  if (error.status == BRAZE_BUG) throw std::logic_error(error.message);
  std::vector<Place> places;
  for (const braze_place& place : std::span(error.places, error.place_count)) {
    places.push_back({place.file, place.line, place.column, place.width, place.text, place.note});
  }
  throw Error(error.status == BRAZE_UNSUPPORTED ? Error::Kind::Unsupported : Error::Kind::Program,
              error.type, error.message, std::move(places));
}

Value value_of(const braze_value& result) {
  const auto& as = result.as;
  switch (result.kind) {
    case BRAZE_KIND_NONE: return {};
    case BRAZE_KIND_BOOL: return as.integer != 0;
    case BRAZE_KIND_INT: return as.integer;
    case BRAZE_KIND_FLOAT: return as.real;
    case BRAZE_KIND_COMPLEX: return Complex{as.parts[0], as.parts[1]};
    case BRAZE_KIND_STR: return std::string(as.text.data, as.text.size);
    case BRAZE_KIND_DTYPE: return static_cast<DType>(as.dtype);
    case BRAZE_KIND_TENSOR: return tensor_of(as.tensor);
    case BRAZE_KIND_TUPLE: return tuple_of(as.items);
    case BRAZE_KIND_LIST: return values_of(as.items);
    case BRAZE_KIND_DICT: return dict_of(as.items);
    case BRAZE_KIND_OBJECT:
      return Object{.type = class_named(as.items.class_name), .fields = dict_of(as.items)};
    case BRAZE_KIND_OPAQUE: return Object{.type = class_named(as.text.data), .is_stand_in = true};
    default: throw std::logic_error("a result of the unknown kind " + std::to_string(result.kind));
  }
}

}  // namespace braze::tools
