#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "braze/tensor.h"

namespace braze {

class Value;
class Dict;
struct Tuple;
struct Object;
using List = std::vector<Value>;

struct Complex {
  double real = 0;
  double imag = 0;
};

/// A Python value. As in Python, copies of a list, dict or object refer to the same one.
class Value {
 public:
  enum class Tag : std::uint8_t {
    None,
    Bool,
    Int,
    Float,
    Str,
    DType,
    Tensor,
    Tuple,
    List,
    Dict,
    Object,
    Storage,
    Complex
  };

  Value() = default;
  Value(bool value) : data_(value) {}
  Value(int value) : data_(std::int64_t{value}) {}
  Value(std::int64_t value) : data_(value) {}
  Value(double value) : data_(value) {}
  Value(Complex value) : data_(value) {}
  Value(const char* text) : Value(std::string(text)) {}
  Value(std::string text);  ///< UTF-8.
  Value(DType dtype) : data_(dtype) {}
  Value(Tensor tensor) : data_(std::move(tensor)) {}
  Value(Tuple tuple);
  Value(List list);
  Value(Dict dict);
  Value(Object object);
  Value(std::shared_ptr<Storage> storage) : data_(std::move(storage)) {}
  Value(const void*) = delete;  // Or any pointer would become a bool.

  [[nodiscard]] Tag tag() const { return static_cast<Tag>(data_.index()); }
  [[nodiscard]] bool is(Tag expected) const { return tag() == expected; }

  // Each throws a TypeError for a value of another type. A bool is an int, an int a float, and a
  // float a complex.
  [[nodiscard]] bool as_bool() const { return get<Tag::Bool>(); }
  [[nodiscard]] std::int64_t as_int() const { return is(Tag::Bool) ? as_bool() : get<Tag::Int>(); }
  [[nodiscard]] double as_float() const {
    return is(Tag::Int) || is(Tag::Bool) ? static_cast<double>(as_int()) : get<Tag::Float>();
  }
  [[nodiscard]] Complex as_complex() const {
    return is(Tag::Complex) ? get<Tag::Complex>() : Complex{as_float()};
  }
  [[nodiscard]] const std::string& as_str() const { return *get<Tag::Str>(); }
  [[nodiscard]] DType as_dtype() const { return get<Tag::DType>(); }
  [[nodiscard]] const Tensor& as_tensor() const { return get<Tag::Tensor>(); }
  [[nodiscard]] const Tuple& as_tuple() const { return *get<Tag::Tuple>(); }
  [[nodiscard]] List& as_list() const { return *get<Tag::List>(); }
  [[nodiscard]] Dict& as_dict() const { return *get<Tag::Dict>(); }
  [[nodiscard]] Object& as_object() const { return *get<Tag::Object>(); }
  [[nodiscard]] const std::shared_ptr<Storage>& as_storage() const { return get<Tag::Storage>(); }

  /// The tuple, list, dict or object that this and its copies share. Null for any other value.
  [[nodiscard]] std::shared_ptr<const void> container() const;

 private:
  using Data =
      std::variant<std::monostate, bool, std::int64_t, double, std::shared_ptr<const std::string>,
                   DType, Tensor, std::shared_ptr<const Tuple>, std::shared_ptr<List>,
                   std::shared_ptr<Dict>, std::shared_ptr<Object>, std::shared_ptr<Storage>,
                   Complex>;

  template <Tag kTag>
  [[nodiscard]] const std::variant_alternative_t<std::size_t(kTag), Data>& get() const {
    if (!is(kTag)) fail_as(kTag);
    return *std::get_if<std::size_t(kTag)>(&data_);
  }
  [[noreturn]] void fail_as(Tag expected) const;

  Data data_;
};

/// What the runtime knows of a class that the program defines.
struct ClassInfo {
  std::int64_t id = 0;  ///< Positive, and unique within a model.
  std::string name;
  std::vector<std::string> fields;  ///< Of a named tuple, which prints as `Name(field=...)`.
};

struct Tuple {
  std::vector<Value> items;
  std::shared_ptr<const ClassInfo> type;  ///< Null for a plain tuple.
};

/// Keeps its keys in the order of insertion. Keys compare as in Python: 1, 1.0 and True are one.
class Dict {
 public:
  using Item = std::pair<Value, Value>;

  [[nodiscard]] const Value* find(const Value& key) const;
  void set(const Value& key, Value value);
  /// Whether the key was there.
  bool erase(const Value& key);
  [[nodiscard]] const std::vector<Item>& items() const { return items_; }

 private:
  [[nodiscard]] std::size_t position_of(const Value& key) const;
  [[nodiscard]] std::size_t bucket_of(const Value& key) const;
  void reindex();

  std::vector<Item> items_;
  std::vector<std::uint32_t> buckets_;  ///< Positions plus one; a small dict has no buckets.
};

/// An instance of a class, or a stand-in for what only the compiler can look into, such as a
/// function. A stand-in has a `type` of its own, and prints as that type's name.
struct Object {
  std::shared_ptr<const ClassInfo> type;
  bool is_stand_in = false;
  Dict fields;
};

std::string repr(const Value& value);  ///< As Python's `repr`; tensors as PyTorch prints them.
std::string str(const Value& value);   ///< As Python's `str`.

}  // namespace braze
