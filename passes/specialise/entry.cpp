#include "passes/specialise/entry.h"

#include "passes/specialise/attributes.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/classes.h"
#include "passes/specialise/construction.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/missing.h"
#include "passes/specialise/modules.h"
#include "passes/specialise/tensors.h"

namespace braze::specialise {
namespace {

using Kind = Object::Kind;

Abstract default_entry(const Object& module) {
  const Contents& globals = module.attributes->contents;
  for (const char* name : {"model", "forward", "main"}) {
    if (const Abstract* found = globals.find(name)) return *found;
  }
  Abstracts functions;
  std::string names;
  for (const Abstract& value : globals.items) {
    const Object* object = value.object();
    if (object == nullptr || object->globals != module.attributes) continue;
    if (object->is(Kind::Function)) functions.push_back(value);
    names += fmt::format("{}'{}{}'", names.empty() ? "" : ", ", object->name,
                         object->is(Kind::Class) ? "(...)" : "");
  }
  if (functions.size() == 1) return functions.front();
  fail("", "there is no `model`, `forward`, `main` or only function, so name an entry{}",
       names.empty() ? "" : ", such as " + names);
}

/// The module that the entry is, or whose method it is.
Abstract module_of(Specialiser& s, const Abstract& entry) {
  const Object* object = entry.object();
  const Abstract& owner = object != nullptr && object->is(Kind::Method) ? object->receiver : entry;
  if (owner.object() == nullptr || !owner.object()->is(Kind::Instance) ||
      !s.world.modules.contains("torch.nn")) {
    return {};
  }
  return derives_from(owner.object()->type,
                      module_attribute(s, import_module(s, "torch.nn"), "Module").object())
             ? owner
             : Abstract();
}

void load_weights(Specialiser& s, const Abstract& module,
                  const std::map<std::string, Tensor>& weights) {
  if (module.is_unbound()) {
    fail("", "weights were given, but the entry is no module and no method of one");
  }
  const Abstract table = make_dict(s);
  for (const auto& [name, tensor] : weights) {
    set_item(s, table, Value(name), view_of_constant(s, tensor));
  }
  call(s, module_attribute(s, import_module(s, "torch.nn._checkpoint"), "load_weights"),
       {{module, table}});
}

void find_code(Specialiser& s, Entry& entry, const Abstract& module) {
  Abstract callee = entry.callable;
  const Object* object = callee.object();
  if (object != nullptr && object->is(Kind::Class)) {
    fail("TypeError", "the entry '{0}' is a class; make an instance of it, as in '{0}(...)'",
         object->name);
  }

  if (object == nullptr || object->kind <= Kind::Module) {
    if (find_in_class(s, class_of(s, callee), "__call__").is_unbound()) {
      fail("TypeError", "the entry is a '{}', which cannot be called", type_name(s, callee));
    }
    callee = get_attribute(s, callee, module.is_unbound() ? "__call__" : "forward");
  }
  for (; callee.object() != nullptr && callee.object()->is(Kind::Method); ++entry.bound) {
    callee = callee.object()->function;
  }
  // A decorator's wrapper hides the parameters.
  while (callee.object() != nullptr && callee.object()->attributes != nullptr) {
    const Abstract* wrapped = callee.object()->attributes->contents.find("__wrapped__");
    if (wrapped == nullptr) break;
    callee = *wrapped;
  }
  if (callee.object() != nullptr) entry.code = callee.object()->code.get();
}

/// Where a dotted path starts: at the entry's owner, unless it begins with a dot or only the file
/// has its first name.
Abstract root_of(Specialiser& s, const Entry& entry, const std::string& path) {
  Abstract owner = owner_of(entry);
  Object* program = s.world.modules.at("<program>");
  if (path.starts_with('.')) return program;
  const Value first = path.substr(0, path.find_first_of(".[?"));
  if (call_helper(s, "hasattr", {owner, first}).known().value_or(false).as_bool()) return owner;
  return program->attributes->contents.find(first.as_str()) != nullptr ? program : owner;
}

/// Looks through decorators. Null if the value is no function.
const Object* function_behind(const Abstract& value) {
  const Object* object = value.object();
  if (object == nullptr || object->is(Kind::Class)) return nullptr;
  for (const char* name : {"__wrapped__", "__func__"}) {
    const Abstract* inner = object->attributes ? object->attributes->contents.find(name) : nullptr;
    if (inner != nullptr) return function_behind(*inner);
  }
  return object->is(Kind::Function) ? object : nullptr;
}

/// The same for a host in Python, whose arguments and results may be objects.
Entry bridged(World& world, Entry method) {
  // It is not the result, which would have the objects behind it named after their paths from it.
  construct(world, [&](Specialiser& s) {
    method.callable =
        call(s, module_attribute(s, import_module(s, "torch._live.crossing"), "bridged"),
             {{method.callable}});
    return none();
  });
  return method;
}

}  // namespace

Abstract owner_of(const Entry& entry) {
  const Object* object = entry.callable.object();
  return object != nullptr && object->is(Kind::Method) ? object->receiver : entry.callable;
}

Entry construct_entry(World& world, const std::shared_ptr<const source::Function>& top_level,
                      const std::shared_ptr<const source::Function>& expression,
                      const std::optional<std::map<std::string, Tensor>>& weights,
                      bool sets_eval_mode) {
  const std::string& file = top_level->range.file->name;
  Entry entry;
  try {
    construct(world, [&](Specialiser& s) {
      import_module(s, "builtins");
      // Not "__main__": what a file does only when it is run as a script is no part of its models.
      Object* program = run_module(s, "<program>", {top_level});
      entry.callable = expression ? call(s, make_function(s, expression, program->attributes), {})
                                  : default_entry(*program);
      if (is_missing(entry.callable)) use_missing(*entry.callable.object());
      const Abstract module = module_of(s, entry.callable);
      if (sets_eval_mode && !module.is_unbound()) call(s, get_attribute(s, module, "eval"), {});
      find_code(s, entry, module);
      if (weights) load_weights(s, module, *weights);
      return entry.callable;
    });
  } catch (Error& error) {
    if (error.places.empty()) error.places.push_back({.file = file});
    throw;
  }
  return entry;
}

Entry method_beside(World& world, const Entry& entry, const std::string& path) {
  if (path.empty()) return entry;
  const std::size_t colon = path.find(':');
  const std::string prefix = colon == std::string::npos ? "" : path.substr(0, colon);
  if (prefix == "live") return bridged(world, method_beside(world, entry, path.substr(colon + 1)));
  Entry method;
  construct(world, [&](Specialiser& s) {
    if (prefix == "get" || prefix == "set" || prefix == "list") {
      const std::string attribute = path.substr(colon + 1);
      const Abstract make =
          module_attribute(s, import_module(s, "torch._support.accessors"), "to_" + prefix);
      method.callable = call(s, make, {{root_of(s, entry, attribute), Value(attribute)}});
    } else {
      method.callable = root_of(s, entry, path);
      for (std::size_t begin = 0, end = 0; end != std::string::npos; begin = end + 1) {
        end = path.find('.', begin);
        method.callable = get_attribute(s, method.callable, path.substr(begin, end - begin));
      }
    }
    find_code(s, method, module_of(s, method.callable));
    return method.callable;
  });
  return method;
}

std::vector<std::string> methods_beside(const World& world, const Entry& entry) {
  const Object* owner = owner_of(entry).object();
  const bool has_class = owner != nullptr && owner->type != nullptr;
  const Object* program = world.modules.at("<program>");
  std::vector<const Object*> homes{program};
  if (has_class) homes.assign(owner->type->linearisation.begin(), owner->type->linearisation.end());

  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Object* home : homes) {
    const Contents& members = home->attributes->contents;
    for (std::size_t i = 0; i < members.items.size(); ++i) {
      const std::string name = str(*members.keys[i].known());
      const Object* function = function_behind(members.items[i]);
      if (!seen.insert(name).second || function == nullptr || name.starts_with('_')) continue;
      const bool is_own = has_class ? !function->code->range.file->is_prelude
                                    : function->globals == program->attributes;
      // A model may be no more than one of PyTorch's layers.
      if (is_own || function->code.get() == entry.code) names.push_back(name);
    }
  }
  return names;
}

}  // namespace braze::specialise
