#include "runtime/state.h"

#include <algorithm>
#include <cstring>
#include <functional>

namespace braze::runtime {
namespace {

using Tag = Value::Tag;

/// Copies all that can change in values, each part once. They may contain themselves.
class Copier {
 public:
  Copier(State::Copies& copies, std::function<bool(const Storage&)> may_change)
      : copies_(copies), may_change_(std::move(may_change)) {}

  Value copy(const Value& value) {
    Value result = shell_of(value);
    // A chain of objects may be longer than the stack is deep.
    while (!unfilled_.empty()) {
      const State::Copy next = std::move(unfilled_.back());
      unfilled_.pop_back();
      fill(next.own, next.original);
    }
    return result;
  }

 private:
  /// The copy, but with any new container in it still empty.
  Value shell_of(const Value& value) {
    switch (value.tag()) {
      case Tag::Storage: return copy_of(value.as_storage());
      case Tag::Tensor: return copy_of(value);
      case Tag::Tuple: {
        Tuple tuple = value.as_tuple();
        for (Value& item : tuple.items) item = shell_of(item);
        return tuple;
      }
      case Tag::List: return container(&value.as_list(), value, List());
      case Tag::Dict: return container(&value.as_dict(), value, Dict());
      case Tag::Object:
        if (value.as_object().is_stand_in) return value;
        return container(&value.as_object(), value, Object{.type = value.as_object().type});
      default: return value;
    }
  }

  Value container(const void* identity, const Value& original, Value empty) {
    const auto [found, is_new] =
        copies_.try_emplace(identity, State::Copy{original, std::move(empty)});
    if (is_new) unfilled_.push_back(found->second);
    return found->second.own;
  }

  void fill(const Value& own, const Value& original) {
    if (own.is(Tag::List)) {
      for (const Value& item : original.as_list()) {
        own.as_list().push_back(shell_of(item));
        Cycles::note_store(own, own.as_list().back());
      }
      return;
    }
    const auto table_of = [](const Value& value) -> Dict& {
      return value.is(Tag::Dict) ? value.as_dict() : value.as_object().fields;
    };
    for (const auto& [key, item] : table_of(original).items()) {
      table_of(own).set(shell_of(key), shell_of(item));
      Cycles::note_store(own, table_of(own).items().back().first);
      Cycles::note_store(own, table_of(own).items().back().second);
    }
  }

  std::shared_ptr<Storage> copy_of(const std::shared_ptr<Storage>& storage) {
    if (const auto found = copies_.find(storage.get()); found != copies_.end()) {
      return found->second.own.as_storage();
    }
    if (!may_change_(*storage)) return storage;
    std::shared_ptr<Storage> own = Storage::allocate(storage->bytes());
    if (storage->bytes() > 0) std::memcpy(own->data(), storage->data(), storage->bytes());
    copies_[storage.get()] = {storage, own};
    return own;
  }

  Value copy_of(const Value& tensor) {
    const Tensor& x = tensor.as_tensor();
    return Tensor(copy_of(x.storage()), x.dtype(), x.sizes(), x.strides(), x.offset(), x.signs());
  }

  State::Copies& copies_;
  std::function<bool(const Storage&)> may_change_;
  std::vector<State::Copy> unfilled_;
};

bool may_change(const Value& value, Code& code) {
  switch (value.tag()) {
    case Tag::Storage: return code.is_state(*value.as_storage());
    case Tag::Tensor: return code.is_state(*value.as_tensor().storage());
    case Tag::Tuple:
      return std::ranges::any_of(value.as_tuple().items,
                                 [&](const Value& item) { return may_change(item, code); });
    // An object among the constants is a stand-in, or the model for new instances.
    default: return value.is(Tag::List) || value.is(Tag::Dict);
  }
}

}  // namespace

bool touches_state(const Program& program, Code& code) {
  return std::ranges::count(program.code, Opcode::Dispatch, &Instruction::opcode) > 0 ||
         std::ranges::any_of(
             program.imports,
             [](const Builtin* each) { return each->name.starts_with("random."); }) ||
         std::ranges::any_of(program.values,
                             [&](const Value& value) { return may_change(value, code); });
}

std::unique_ptr<State> State::clone(Code& code) const {
  auto twin = std::make_unique<State>(code);
  twin->random_seed = random_seed;
  twin->random_draws = random_draws;
  const Cycles::Scope noting(twin->cycles);
  Copies by_own;
  Copier copier(by_own, [](const Storage&) { return true; });
  for (const auto& [identity, copy] : copies_) {
    twin->copies_[identity] = {copy.original, copier.copy(copy.own)};
  }
  return twin;
}

std::vector<Value> State::values_for(const Program& program, Code& code) {
  Copier copier(copies_, [&](const Storage& storage) { return code.is_state(storage); });
  std::vector<Value> values = program.values;
  for (Value& value : values) {
    if (may_change(value, code)) value = copier.copy(value);
  }
  return values;
}

}  // namespace braze::runtime
