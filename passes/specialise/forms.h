#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "braze/value.h"
#include "ir/sym.h"

namespace braze::specialise {

struct Container;
struct Form;
struct Object;

/// What a run-time value may be: one of a few forms with distinct keys, or anything.
struct Forms {
  static Forms anything();
  /// Any value of this scalar type.
  static Forms of(Value::Tag tag);
  bool operator==(const Forms&) const;

  bool any = false;
  std::vector<Form> options;
};

struct Form {
  bool operator==(const Form&) const = default;

  Value::Tag tag = Value::Tag::None;
  std::int64_t key = 0;  ///< The runtime's `type_key` of every value of this form.
  ir::Interval range;    ///< Of an int.
  DType dtype = DType::Float32;
  Signs signs;
  std::vector<ir::Interval> sizes;
  bool contiguous = false;
  std::vector<Forms> items;  ///< Of a tuple.
  Object* object = nullptr;  ///< What a stand-in stands for, or the class of a tuple or instance.
  Container* container = nullptr;
};

/// Everything that is ever put into some run-time lists, dicts or instances.
struct Container {
  Forms keys;
  Forms items;
  std::map<std::string, Forms> fields;
  Container* merged_into = nullptr;
  bool open = false;     ///< Code that is compiled later may put anything into them.
  bool read = false;     ///< Whether code relies on the forms above.
  bool lasting = false;  ///< Whether they outlive a call.
};

/// Infers the contents of run-time containers. Forms only ever widen. Code that has read a
/// container is out of date once that widens, which the two counters tell.
class FormTable {
 public:
  Container* add_container() { return &containers_.emplace_back(); }
  static Container& resolve(Container* container);

  /// Makes `forms` cover `other`. Containers that meet become one. Says whether `forms` changed.
  bool widen(Forms& forms, const Forms& other);
  /// Widens `part`, which belongs to `container`.
  void put(Container& container, Forms& part, const Forms& other);
  /// Gives up on all containers that such values hold.
  void open(const Forms& forms);
  void make_lasting(Container* container);

  int revision = 0;
  int state_revision = 0;  ///< Of what outlives a call.

 private:
  bool widen(Form& form, const Form& other);
  void unify(Container* a, Container* b);
  void open(Container* container);
  void changed(const Container& container);

  std::deque<Container> containers_;
};

}  // namespace braze::specialise
