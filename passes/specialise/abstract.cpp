#include "passes/specialise/abstract.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "runtime/compare.h"
#include "runtime/complex.h"
#include "runtime/fail.h"

namespace braze::specialise {

std::vector<Condition> Flag::facts_if(bool value) const {
  std::vector<Condition> facts;
  if (implied && implied->when == value) facts = implied->conditions;
  facts.push_back(value ? condition : !condition);
  return facts;
}

DType TensorObject::dtype() const {
  return is_complex ? runtime::complex_dtype(storage->dtype) : storage->dtype;
}

Abstract::Abstract(const Value& known) {
  if (known.is(Tag::Int)) {
    data_ = Sym(known.as_int());
  } else {
    data_ = known;
  }
}

std::optional<Value> Abstract::known() const {
  if (const auto* value = get_if<Value>()) return *value;
  if (const auto* integer = get_if<Sym>(); integer != nullptr && integer->is_constant()) {
    return integer->constant();
  }
  return std::nullopt;
}

std::optional<Tag> Abstract::tag() const {
  if (const auto* value = get_if<Value>()) return value->tag();
  if (get_if<Sym>() != nullptr) return Tag::Int;
  if (tensor() != nullptr) return Tag::Tensor;
  if (tuple() != nullptr) return Tag::Tuple;
  if (const Object* value = object()) {
    if (value->is(Object::Kind::List)) return Tag::List;
    return value->is(Object::Kind::Dict) || value->is(Object::Kind::Table) ? Tag::Dict
                                                                           : Tag::Object;
  }
  if (get_if<Flag>() != nullptr) return Tag::Bool;
  if (get_if<Real>() != nullptr) return Tag::Float;
  if (const Form* only = form()) return only->tag;
  return std::nullopt;
}

Abstract tuple_of(Abstracts items, Object* type) {
  // Tuples that share their parts could take for ever to walk.
  constexpr std::size_t kMostLeaves = 10'000'000;
  std::size_t leaves = 0;
  for (const Abstract& item : items) {
    leaves += item.tuple() != nullptr ? item.tuple()->leaves + 1 : 1;
  }
  if (leaves > kMostLeaves) unsupported("a tuple of over {} nested items", kMostLeaves);
  return std::make_shared<const TupleObject>(TupleObject{std::move(items), type, leaves});
}

namespace {

bool same_box(const Boxed& a, const Boxed& b) {
  const auto* left = std::get_if<ir::Var*>(&a.operand);
  const auto* right = std::get_if<ir::Var*>(&b.operand);
  return &a == &b || (left != nullptr && right != nullptr && *left == *right && a.forms == b.forms);
}

template <class T, class Same>
bool both(const Abstract& a, const Abstract& b, Same same) {
  return a.get_if<T>() != nullptr && b.get_if<T>() != nullptr &&
         same(*a.get_if<T>(), *b.get_if<T>());
}

/// Marks a key that is no str.
std::string marked(char kind, const std::string& text) { return std::string{'\0', kind} + text; }

}  // namespace

bool identical(const Abstract& a, const Abstract& b) {
  const auto same_var = [](const auto& x, const auto& y) { return x.var == y.var; };
  return both<Object*>(a, b, std::equal_to()) || both<Sym>(a, b, std::equal_to()) ||
         both<TensorRef>(a, b, std::equal_to()) || both<Value>(a, b, runtime::identical) ||
         both<Flag>(a, b, same_var) || both<Real>(a, b, same_var) ||
         both<BoxedRef>(a, b,
                        [](const BoxedRef& x, const BoxedRef& y) { return same_box(*x, *y); }) ||
         both<TupleRef>(a, b,
                        [](const TupleRef& x, const TupleRef& y) {
                          return x == y || (x->type == y->type &&
                                            std::ranges::equal(x->items, y->items, identical));
                        }) ||
         (a.is_unbound() && b.is_unbound());
}

std::optional<std::string> key_of(const Abstract& value) {
  if (const std::optional<Value> known = value.known()) {
    if (known->is(Tag::Str)) {
      return known->as_str().starts_with('\0') ? marked('s', known->as_str()) : known->as_str();
    }
    if (known->is(Tag::Complex) && known->as_complex().imag == 0) {
      return key_of(Value(known->as_complex().real));
    }
    if (known->is(Tag::Complex)) {
      return marked('c', repr(Complex{known->as_complex().real + 0.0, known->as_complex().imag}));
    }
    if (known->is(Tag::Float)) {
      const double real = known->as_float();
      if (real != std::trunc(real) || std::abs(real) >= 0x1p63) return marked('f', repr(*known));
      return marked('i', std::to_string(static_cast<std::int64_t>(real)));
    }
    return value.is_number() ? marked('i', std::to_string(known->as_int()))
                             : marked('v', repr(*known));
  }
  if (const TupleObject* tuple = value.tuple()) {
    std::string text;
    for (const Abstract& item : tuple->items) {
      const std::optional<std::string> key = key_of(item);
      if (!key) return std::nullopt;
      text += fmt::format("{}:{}", key->size(), *key);
    }
    return marked('t', text);
  }
  if (const Object* object = value.object()) return marked('o', std::to_string(object->id));
  if (const TensorObject* tensor = value.tensor();
      tensor != nullptr && tensor->born != kMayHaveTwin) {
    return marked('p', fmt::format("{}", static_cast<const void*>(tensor)));
  }
  return std::nullopt;
}

const Abstract* Contents::find(const std::string& key) const {
  const auto found = positions.find(key);
  return found == positions.end() ? nullptr : &items[found->second];
}

void Contents::set(const std::string& key, const Abstract& original_key, Abstract value) {
  const auto [position, is_new] = positions.try_emplace(key, static_cast<int>(items.size()));
  if (is_new) {
    keys.push_back(original_key);
    items.push_back(std::move(value));
  } else {
    items[position->second] = std::move(value);
  }
}

void Contents::set(const std::string& name, Abstract value) {
  set(name, Value(name), std::move(value));
}

void Contents::erase(const std::string& key) {
  const int gone = positions.extract(key).mapped();
  keys.erase(keys.begin() + gone);
  items.erase(items.begin() + gone);
  for (auto& [other, position] : positions) position -= position > gone ? 1 : 0;
}

}  // namespace braze::specialise
