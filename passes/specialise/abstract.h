#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "ir/graph.h"
#include "ir/source_graph.h"
#include "passes/specialise/facts.h"
#include "passes/specialise/forms.h"

/// The specialiser interprets the source graph over abstract values, each either known now or
/// typed and known later, and leaves behind a typed graph that computes the latter.
namespace braze::specialise {

using ir::Sym;
using ir::Syms;
using Tag = Value::Tag;

class Abstract;
class Specialiser;
using Abstracts = std::vector<Abstract>;

/// A node of the source graph, together with the calls that led to it.
using Site = std::uint64_t;

/// In place of the block that made a tensor or a closure: another object may stand for it too.
constexpr int kMayHaveTwin = -1;

struct Unbound {};

/// A bool that is known only at run time, where it is true just when `condition` holds.
struct Flag {
  /// What else follows from `a & b` being true, or from `a | b` being false.
  struct Implied {
    bool when = true;
    std::vector<Condition> conditions;
  };

  /// All that follows from its having this value.
  [[nodiscard]] std::vector<Condition> facts_if(bool value) const;

  ir::Var* var;
  Condition condition;
  std::shared_ptr<const Implied> implied;
};

/// A float that is known only at run time.
struct Real {
  ir::Var* var;
};

/// What tensors that alias have in common.
struct TensorStorage {
  DType dtype = DType::Float32;       ///< Never complex.
  ir::Var* buffer = nullptr;          ///< Unless it is constant.
  std::shared_ptr<Storage> constant;  ///< What construction left.
  bool shared = false;                ///< Whether run-time values refer to the buffer.
  std::string name;
  /// Where a copy of it, or it as a copy, was made on the guess that no write would tell that from
  /// a view.
  std::vector<Site> guesses;
};

struct TensorObject {
  [[nodiscard]] DType dtype() const;

  std::shared_ptr<TensorStorage> storage;
  ir::Layout layout;
  bool is_complex = false;  ///< Whether each element is a pair of the storage's.
  Signs signs;
  Object* type = nullptr;  ///< A subclass of Tensor, if any.
  Object* attributes = nullptr;
  int generation = 0;  ///< As an Object's.
  int born = 0;
};
using TensorRef = std::shared_ptr<TensorObject>;

struct TupleObject {
  Abstracts items;
  Object* type = nullptr;  ///< A subclass of tuple, if any.
  std::size_t leaves = 0;
};
using TupleRef = std::shared_ptr<const TupleObject>;

/// A run-time value: a str, a complex, a list, a dict, an instance, or one of several types.
struct Boxed {
  ir::Operand operand;
  Forms forms;
  Sym key;  ///< Its `type_key`, unless it has just one form.
};
using BoxedRef = std::shared_ptr<const Boxed>;

class Abstract {
 public:
  Abstract() = default;
  /// None, a number, a str or a dtype.
  Abstract(const Value& known);
  Abstract(Sym integer) : data_(std::move(integer)) {}
  Abstract(Flag flag) : data_(std::move(flag)) {}
  Abstract(Real real) : data_(real) {}
  Abstract(TensorRef tensor) : data_(std::move(tensor)) {}
  Abstract(TupleRef tuple) : data_(std::move(tuple)) {}
  Abstract(Object* object) : data_(object) {}
  Abstract(BoxedRef boxed) : data_(std::move(boxed)) {}

  template <class T>
  [[nodiscard]] const T* get_if() const {
    return std::get_if<T>(&data_);
  }
  [[nodiscard]] bool is_unbound() const { return get_if<Unbound>() != nullptr; }
  [[nodiscard]] TensorObject* tensor() const { return pointee<TensorRef>(); }
  [[nodiscard]] const TupleObject* tuple() const { return pointee<TupleRef>(); }
  [[nodiscard]] const Boxed* boxed() const { return pointee<BoxedRef>(); }
  [[nodiscard]] Object* object() const {
    return get_if<Object*>() != nullptr ? *get_if<Object*>() : nullptr;
  }
  /// The form of a boxed value that has only one.
  [[nodiscard]] const Form* form() const {
    const bool has_one = boxed() != nullptr && boxed()->forms.options.size() == 1;
    return has_one ? boxed()->forms.options.data() : nullptr;
  }

  /// The value, if it is a scalar that is known now.
  [[nodiscard]] std::optional<Value> known() const;
  /// Its tag at run time. Nothing if it is unbound or may have several types.
  [[nodiscard]] std::optional<Tag> tag() const;
  [[nodiscard]] bool is(Tag expected) const { return tag() == expected; }
  /// Whether it is a real one.
  [[nodiscard]] bool is_number() const { return is(Tag::Int) || is(Tag::Float) || is(Tag::Bool); }
  /// Whether it has to be split or dispatched on before anything can be done with it.
  [[nodiscard]] bool is_uncertain() const { return boxed() != nullptr && form() == nullptr; }

 private:
  template <class Ref>
  [[nodiscard]] typename Ref::element_type* pointee() const {
    const Ref* ref = get_if<Ref>();
    return ref != nullptr ? ref->get() : nullptr;
  }

  std::variant<Unbound, Value, Sym, Flag, Real, TensorRef, TupleRef, Object*, BoxedRef> data_;
};

inline Abstract none() { return Value(); }
Abstract tuple_of(Abstracts items, Object* type = nullptr);
/// Whether the two are certain to be the same value, or the same object.
bool identical(const Abstract& a, const Abstract& b);
/// Text that is equal just for equal dict keys. Nothing for a value that is not known now.
std::optional<std::string> key_of(const Abstract& value);

/// What a list or a dict holds.
struct Contents {
  [[nodiscard]] const Abstract* find(const std::string& key) const;
  void set(const std::string& key, const Abstract& original_key, Abstract value);
  void set(const std::string& name, Abstract value);
  void erase(const std::string& key);

  Abstracts items;
  Abstracts keys;
  std::unordered_map<std::string, int> positions;  ///< By `key_of`.
};

/// Something that lasts from call to call and that calls change: it lives in the runtime.
struct State {
  Value value;
  Container* container = nullptr;
};

/// A function that the specialiser itself provides to the prelude.
struct Intrinsic {
  /// What happens to an argument that may have several types.
  enum class Takes : std::uint8_t {
    Anything,    ///< It is passed as it is.
    KnownFirst,  ///< The first is split or dispatched on.
    KnownKey,    ///< So are the first two.
    KnownTypes,  ///< All are, as for an operator.
  };

  const char* name;
  int min_arguments;
  int max_arguments;
  Takes takes;
  Abstract (*call)(Specialiser& s, const Abstracts& arguments);
};

/// Something with an identity that the specialiser can look into.
struct Object {
  enum class Kind : std::uint8_t {
    List,
    Dict,
    Table,  ///< The attributes of an object, or the globals of a module.
    Instance,
    Class,
    Module,
    Missing,  ///< Comes from a module that Braze lacks, and is unsupported once it is used.
    Function,
    Intrinsic,
    Method,
    Super,
  };

  [[nodiscard]] bool is(Kind expected) const { return kind == expected; }

  Kind kind = Kind::Instance;
  int id = 0;
  int generation = 0;  ///< 0 for construction; else the specialisation that made it.
  int born = 0;        ///< The block in which it was made.
  Site site = 0;
  std::string name;        ///< For an instance, the path of attributes that leads to it.
  Object* type = nullptr;  ///< Null where the kind says it all.
  Object* attributes = nullptr;

  Contents contents;  ///< As the block that made it left them; a path may have its own.
  /// Set once a join has let one object stand for several: their sites.
  std::shared_ptr<std::set<Site>> twins;
  Abstract escaped_contents;           ///< Of a subclass of list or dict.
  std::optional<State> state;          ///< Of a list or a dict.
  std::map<std::string, State> slots;  ///< Of a table: each is a list of one value.

  std::vector<Object*> bases;          ///< Of a class.
  std::vector<Object*> heirs;          ///< Those that construction made.
  std::vector<Object*> linearisation;  ///< The class, then its ancestors.
  Abstracts defaults;                  ///< Of a function.
  Abstracts cells;                     ///< Each is a list of one value.
  std::shared_ptr<const ir::source::Function> code;
  Object* globals = nullptr;
  bool is_operator = false;
  const Intrinsic* intrinsic = nullptr;
  Abstract function;  ///< Of a method. For `super`, the class to search after.
  Abstract receiver;

  ir::Origin raised_at;  ///< Of an exception.
  bool is_unsupported = false;
  /// Of a Missing, the error that its use gives. Of a module, why it did not run to its end.
  std::string lack;
};

struct Arguments {
  Abstracts positional;
  std::vector<std::pair<std::string, Abstract>> named;
};

}  // namespace braze::specialise
