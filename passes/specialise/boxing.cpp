#include "passes/specialise/boxing.h"

#include <algorithm>

#include "passes/specialise/calls.h"
#include "passes/specialise/classes.h"
#include "passes/specialise/construction.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/missing.h"
#include "passes/specialise/scalars.h"
#include "passes/specialise/tensors.h"
#include "runtime/builtins.h"
#include "runtime/complex.h"

namespace braze::specialise {
namespace {

using Kind = Object::Kind;
using runtime::type_key;

Forms only(Form form) { return {.options = {std::move(form)}}; }

std::shared_ptr<const ClassInfo> new_class_info(World& world, Object* object, std::string name,
                                                std::vector<std::string> fields = {}) {
  world.by_class_id.push_back(object);
  return std::make_shared<const ClassInfo>(
      ClassInfo{std::ssize(world.by_class_id) - 1, std::move(name), std::move(fields)});
}

/// Whether the value means the same in any other graph.
bool is_self_contained(Specialiser& s, const Abstract& value, std::set<const Object*>& seen) {
  const auto all = [&](const auto& parts) {
    return std::ranges::all_of(parts,
                               [&](const auto& part) { return is_self_contained(s, part, seen); });
  };
  if (const TupleObject* tuple = value.tuple()) return all(tuple->items);
  if (const TensorObject* tensor = value.tensor()) return tensor->generation == 0;
  Object* object = value.object();
  if (object == nullptr) return value.is_unbound() || value.known().has_value();
  if (s.is_lasting(*object) || !seen.insert(object).second) return true;
  return !s.path.changed.contains(object) && all(object->contents.items) && all(object->defaults) &&
         all(object->cells) &&
         all(Abstracts{object->function, object->receiver, object->escaped_contents}) &&
         (object->attributes == nullptr || all(object->attributes->contents.items));
}

/// Other than those that `functools.wraps` copies.
bool has_own_attributes(const Object& function) {
  return function.attributes != nullptr &&
         std::ranges::any_of(function.attributes->contents.keys,
                             [](const Abstract& key) { return !key_of(key)->starts_with("__"); });
}

void require_self_contained(Specialiser& s, Object* object) {
  std::set<const Object*> seen;
  if (is_self_contained(s, object, seen)) return;
  unsupported("'{}', which holds run-time values, inside a value that is known only at run time",
              object->name);
}

/// How a stand-in prints: an enum's member or a device as in Python, and the rest by name.
std::string text_of(Specialiser& s, Object* object) {
  if (!object->is(Kind::Instance) || object->type == nullptr) return object->name;
  if (!s.is_lasting(*object) || find_in_class(s, object->type, "_is_constant").is_unbound()) {
    return fmt::format("<{} object>", object->type->name);
  }
  const auto show = [&](Specialiser& inner) { return call_helper(inner, "repr", {object}); };
  return construct(s.world, show).known().value_or(Value("")).as_str();
}

Packed stand_in_for(Specialiser& s, Object* object) {
  require_self_contained(s, object);
  if (!s.is_lasting(*object) && object->is(Kind::Function) && !object->cells.empty()) {
    unsupported("a closure with attributes inside a value that is known only at run time");
  }
  s.arena_is_referenced |= !s.is_lasting(*object);
  const auto [entry, is_new] = s.world.stand_ins.try_emplace(object);
  if (is_new) {
    const std::string name = text_of(s, object);
    entry->second =
        braze::Object{.type = new_class_info(s.world, object, name), .is_stand_in = true};
  }
  return {entry->second,
          only({.tag = Tag::Object, .key = type_key(entry->second), .object = object})};
}

Forms tensor_form(const TensorObject& tensor) {
  Form form{.tag = Tag::Tensor,
            .key = runtime::tensor_key(tensor.dtype(), tensor.layout.rank(), tensor.signs),
            .dtype = tensor.dtype(),
            .signs = tensor.signs,
            .contiguous = tensor.layout.is_contiguous()};
  for (const Sym& size : tensor.layout.sizes) {
    const ir::Interval range = size.range();
    form.sizes.push_back(
        {std::max<std::int64_t>(range.low, 0), std::min(range.high, ir::kMaxSize)});
  }
  return only(std::move(form));
}

/// One walk over a value that is being boxed.
class Packer {
 public:
  enum class Mode : std::uint8_t {
    Keep,             ///< See `box`.
    Snapshot,         ///< See `snapshot`.
    Persist,          ///< See `make_persistent`.
    PersistContents,  ///< The same, even for a list or dict of a subclass.
  };

  Packer(Specialiser& s, Mode mode) : s_(s), mode_(mode) {}

  Packed pack(const Abstract& value) {
    if (value.is_unbound()) return stand_in_for(s_, &s_.world.unbound);
    if (const Boxed* boxed = value.boxed()) return {boxed->operand, boxed->forms};
    if (const TupleObject* tuple = value.tuple()) return pack_tuple(*tuple);
    if (TensorObject* tensor = value.tensor()) return pack_tensor(*tensor);
    if (Object* object = value.object()) return pack_object(object);
    Forms forms = Forms::of(*value.tag());
    if (const auto* integer = value.get_if<Sym>()) forms.options[0].range = integer->range();
    if (value.is(Tag::DType)) {
      forms.options[0].key = type_key(*value.known());
      forms.options[0].dtype = value.known()->as_dtype();
    }
    return {mode_ == Mode::Persist ? *value.known() : operand_of(value), std::move(forms)};
  }

 private:
  Packed pack_tensor(TensorObject& tensor) {
    if (mode_ == Mode::Persist) {
      s_.world.unfrozen.insert(tensor.storage->constant.get());
      return {constant_of(tensor), tensor_form(tensor)};
    }
    tensor.storage->shared = true;
    if (mode_ == Mode::Keep && tensor.generation != 0) tensor.born = kMayHaveTwin;
    return {boxed_view(s_, tensor), tensor_form(tensor)};
  }

  Packed pack_tuple(const TupleObject& tuple) {
    Tuple literal{.type = tuple.type != nullptr ? class_info(s_, tuple.type) : nullptr};
    Form form{
        .tag = Tag::Tuple,
        .key = type_key(Tag::Tuple, std::ssize(tuple.items), literal.type ? literal.type->id : 0),
        .object = tuple.type};
    std::vector<ir::Operand> operands;
    if (literal.type) operands.emplace_back(Value(literal));
    for (const Abstract& item : tuple.items) {
      Packed packed = pack(item);
      if (auto value = as_literal(packed.operand)) literal.items.push_back(std::move(*value));
      operands.push_back(std::move(packed.operand));
      form.items.push_back(std::move(packed.forms));
    }
    if (literal.items.size() == tuple.items.size()) return {Value(literal), only(std::move(form))};
    return {s_.emit(literal.type ? "typed_tuple" : "tuple", std::move(operands), ir::Type::Boxed),
            only(std::move(form))};
  }

  Packed pack_callable(Object* callable) {
    Object*& model = s_.world.models[callable->code.get()];
    if (model == nullptr) {
      model = &s_.world.arenas.front().emplace_back(
          Object{.kind = callable->kind, .id = ++s_.world.objects, .name = callable->name});
      model->code = callable->code;
      model->globals = callable->globals;
      model->is_operator = callable->is_operator;
    }
    if (callable->is(Kind::Method)) {
      return Packer(s_, kept_mode()).pack_tuple({{callable->function, callable->receiver}, model});
    }
    Abstracts parts{tuple_of(callable->defaults)};
    for (const Abstract& cell : callable->cells) {
      // A recursive function would hold itself, and never be freed.
      const bool is_itself =
          cell.object() != nullptr && identical(contents_of(s_, cell.object()).items[0], callable);
      // Should the name be assigned later, the cell escapes after all.
      if (is_itself && !cell.object()->twins) {
        cell.object()->twins = std::make_shared<std::set<Site>>(std::set{cell.object()->site});
      }
      parts.push_back(is_itself ? none() : cell);
    }
    return Packer(s_, kept_mode()).pack_tuple({std::move(parts), model});
  }

  [[nodiscard]] Mode kept_mode() const { return mode_ == Mode::Snapshot ? Mode::Keep : mode_; }

  Packed pack_object(Object* object) {
    if (object->is(Kind::Missing) && mode_ == Mode::Snapshot) use_missing(*object);
    if (object->kind < Kind::Instance) {
      return s_.is_lasting(*object) || object->state ? pack_lasting(object) : pack_fresh(object);
    }
    if (s_.is_lasting(*object)) return stand_in_for(s_, object);
    if (object->is(Kind::Instance)) return pack_fresh(object);
    const bool is_callable = object->is(Kind::Function) || object->is(Kind::Method);
    return is_callable && !has_own_attributes(*object) ? pack_callable(object)
                                                       : stand_in_for(s_, object);
  }

  /// A container or an instance that this call made.
  Packed pack_fresh(Object* object) {
    if (const Abstract holder = holder_of(s_, object); holder.boxed() != nullptr) {
      if (mode_ == Mode::Snapshot) return packed(holder);
      unsupported("a '{}' inside a value that is known only at run time", object->type->name);
    }
    // The caller of a dispatch could tell a twin from what it stands for.
    if (mode_ != Mode::Snapshot || (s_.is_nested && object->twins)) escape(s_, object);
    return copy(object);
  }

  /// A container that is older than this call.
  Packed pack_lasting(Object* object) {
    const bool keeps_class =
        object->type != nullptr && mode_ != Mode::Snapshot && mode_ != Mode::PersistContents;
    if (keeps_class) return stand_in_for(s_, object);
    if (object->state) return packed(holder_of(s_, object));
    // What a dispatch gives back keeps its identity, and it is too late to make new state.
    if (s_.is_nested && mode_ < Mode::Persist) return stand_in_for(s_, object);
    if (mode_ == Mode::Snapshot) return copy(object);
    if (object->is(Kind::Table)) escape(s_, object);
    state_changed(s_);
    return Packer(s_, Mode::Persist).persist(object);
  }

  static Tag tag_of(Object* object) { return *Abstract(object).tag(); }
  static Packed packed(const Abstract& value) {
    return {value.boxed()->operand, value.boxed()->forms};
  }

  ir::Operand put(Container& container, Forms& part, const Abstract& value) {
    Packed item = pack(value);
    s_.world.forms.put(container, part, item.forms);
    return std::move(item.operand);
  }

  Packed copy(Object* object) {
    if (const auto found = copies_.find(object); found != copies_.end()) return found->second;
    Container& container = *s_.world.forms.add_container();
    if (object->is(Kind::Instance)) {
      if (const auto lack = find_in_class(s_, object->type, "_stands_for").known();
          lack && !s_.is_nested) {
        unsupported("{} as a result", str(*lack));
      }
      const Value prototype = braze::Object{.type = class_info(s_, object->type)};
      ir::Var* made = s_.emit("object", {prototype}, ir::Type::Boxed);
      copies_[object] = packed(boxed_instance(s_, made, object->type, &container));
      const Contents& fields = contents_of(s_, object->attributes);
      for (std::size_t i = 0; i < fields.items.size(); ++i) {
        const Value name = *fields.keys[i].known();
        s_.emit("setfield",
                {made, name, put(container, container.fields[name.as_str()], fields.items[i])},
                ir::Type::Boxed);
      }
      return copies_[object];
    }
    if (!under_way_.insert(object).second) unsupported("a list or dict that holds itself");
    const Contents& contents = contents_of(s_, object);
    std::vector<ir::Operand> operands;
    for (std::size_t i = 0; i < contents.items.size(); ++i) {
      if (!object->is(Kind::List)) {
        operands.push_back(put(container, container.keys, contents.keys[i]));
      }
      operands.push_back(put(container, container.items, contents.items[i]));
    }
    ir::Var* made =
        s_.emit(object->is(Kind::List) ? "list" : "dict", std::move(operands), ir::Type::Boxed);
    return copies_[object] = packed(boxed_container(made, tag_of(object), &container));
  }

  Packed persist(Object* object) {
    Container& container = *s_.world.forms.add_container();
    container.lasting = true;
    const Value value = object->is(Kind::List) ? Value(List()) : Value(Dict());
    object->state = {value, &container};
    for (std::size_t i = 0; i < object->contents.items.size(); ++i) {
      Value item = std::get<Value>(put(container, container.items, object->contents.items[i]));
      if (object->is(Kind::List)) {
        value.as_list().push_back(std::move(item));
      } else {
        value.as_dict().set(
            std::get<Value>(put(container, container.keys, object->contents.keys[i])),
            std::move(item));
      }
    }
    return packed(boxed_container(value, tag_of(object), &container));
  }

  Specialiser& s_;
  Mode mode_;
  std::map<const Object*, Packed> copies_;
  std::set<const Object*> under_way_;
};

}  // namespace

std::optional<Value> as_literal(const ir::Operand& operand) {
  if (const auto* value = std::get_if<Value>(&operand)) return *value;
  const auto* integer = std::get_if<Sym>(&operand);
  if (integer != nullptr && integer->is_constant()) return integer->constant();
  return std::nullopt;
}

Packed box(Specialiser& s, const Abstract& value) {
  return Packer(s, Packer::Mode::Keep).pack(value);
}

Packed snapshot(Specialiser& s, const Abstract& value) {
  return Packer(s, Packer::Mode::Snapshot).pack(value);
}

Packed make_persistent(Specialiser& s, const Abstract& value) {
  return Packer(s, Packer::Mode::Persist).pack(value);
}

void make_state(Specialiser& s, Object* container) {
  Packer(s, Packer::Mode::PersistContents).pack(container);
}

ir::Operand box_into(Specialiser& s, const Abstract& value, Container* container,
                     Forms Container::* part) {
  Packed packed = box(s, value);
  Container& target = FormTable::resolve(container);
  s.world.forms.put(target, target.*part, packed.forms);
  return std::move(packed.operand);
}

Abstract boxed_container(ir::Operand operand, Tag tag, Container* container) {
  return std::make_shared<const Boxed>(
      Boxed{std::move(operand), only({.tag = tag, .key = type_key(tag), .container = container})});
}

Abstract boxed_instance(Specialiser& s, ir::Operand operand, Object* type, Container* container) {
  const std::int64_t key = type_key(Tag::Object, class_info(s, type)->id);
  return std::make_shared<const Boxed>(
      Boxed{std::move(operand),
            only({.tag = Tag::Object, .key = key, .object = type, .container = container})});
}

std::shared_ptr<const ClassInfo> class_info(Specialiser& s, Object* type) {
  std::shared_ptr<const ClassInfo>& info = s.world.class_infos[type];
  if (info) return info;
  require_self_contained(s, type);
  s.arena_is_referenced |= !s.is_lasting(*type);
  std::vector<std::string> fields;
  for (const Object* ancestor : type->linearisation) {
    const Abstract* names = ancestor->attributes->contents.find("_fields");
    if (names == nullptr || names->tuple() == nullptr) continue;
    for (const Abstract& name : names->tuple()->items) {
      fields.push_back(str(name.known().value_or(Value())));
    }
    break;
  }
  return info = new_class_info(s.world, type, type->name, std::move(fields));
}

}  // namespace braze::specialise
