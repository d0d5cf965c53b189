#include "passes/specialise/modules.h"

#include <algorithm>

#include "passes/specialise/attributes.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/construction.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/intrinsics.h"
#include "passes/specialise/missing.h"

namespace braze::specialise {
namespace {

using Kind = Object::Kind;

std::string parent_of(const std::string& name) {
  const std::size_t dot = name.rfind('.');
  return dot == std::string::npos ? "" : name.substr(0, dot);
}

std::string absolute_name(Specialiser& s, const std::string& name) {
  const std::size_t dots = std::min(name.find_first_not_of('.'), name.size());
  if (dots == 0) {
    const bool is_users = !s.frames.empty() && !s.frame().is_prelude();
    return is_users && s.world.loader.is_shadowed(name.substr(0, name.find('.'))) ? "." + name
                                                                                  : name;
  }
  std::string package = read_entry(s, s.frame().globals, "__package__").known()->as_str();
  for (std::size_t level = 1; level < dots; ++level) package = parent_of(package);
  // A program's own folder counts as its package.
  const std::string rest = name.substr(dots);
  return package.empty() || rest.empty() ? package + rest : package + "." + rest;
}

Object* new_module(Specialiser& s, const std::string& name) {
  Object* module = s.world.modules[name] = s.allocate(Kind::Module);
  module->name = name;
  module->attributes = make_table(s);
  module->attributes->contents.set("__name__", Value(name));
  if (name == "builtins") s.world.builtins = module->attributes;
  return module;
}

bool is_prelude(const Object& module) {
  return !module.code || module.code->range.file->is_prelude;
}

/// Null if there is no such module.
Object* find_module(Specialiser& s, const std::string& name) {
  if (const auto found = s.world.modules.find(name); found != s.world.modules.end()) {
    return found->second;
  }
  const std::string package = parent_of(name);
  Object* parent = package.empty() ? nullptr : find_module(s, package);
  if (!package.empty() && parent == nullptr) return nullptr;
  if (s.world.modules.contains(name)) return s.world.modules[name];
  const bool is_native = name == "_braze" || name.empty();
  const source::Loader::Module code =
      is_native ? source::Loader::Module() : s.world.loader.load(name);
  if (!code.body && !is_native) return nullptr;

  const auto run = [&](Specialiser& constructor) {
    Object* module =
        is_native ? new_module(constructor, name) : run_module(constructor, name, code);
    if (name == "_braze") define_intrinsics(constructor, module->attributes);
    const std::string last = name.substr(package.size() + (package.empty() ? 0 : 1));
    if (parent != nullptr && parent->attributes != s.world.builtins &&
        parent->attributes->contents.find(last) == nullptr) {
      parent->attributes->contents.set(last, module);
    }
    return module;
  };
  return s.constructing() ? run(s) : construct(s.world, run).object();
}

bool expects_import_errors(const Specialiser& s) {
  return !s.handlers.empty() && s.handlers.back()->catches &&
         s.handlers.back()->frame + 1 == s.frames.size();
}

/// Unbound if the module has no such global or submodule.
Abstract member_of(Specialiser& s, Object* module, const std::string& name) {
  Abstract member = read_entry(s, module->attributes, name);
  if (!member.is_unbound() || name.starts_with("__")) return member;
  if (module->name.empty() || module->attributes->contents.find("__path__") != nullptr) {
    if (Object* submodule =
            find_module(s, module->name.empty() ? name : module->name + "." + name)) {
      return submodule;
    }
  }
  return module->lack.empty() ? Abstract() : make_missing(s, "", module->lack);
}

}  // namespace

Object* import_module(Specialiser& s, const std::string& name) {
  const std::string absolute = absolute_name(s, name);
  if (Object* module = find_module(s, absolute)) return module;
  if (expects_import_errors(s)) fail("ModuleNotFoundError", "No module named '{}'", absolute);
  if (s.world.modules.contains(absolute.substr(0, absolute.find('.')))) {
    return make_missing(s, absolute);
  }
  return make_missing(
      s, absolute,
      fmt::format(
          "the module '{}' is not supported yet, and no file for it lies beside the program",
          absolute));
}

Object* run_module(Specialiser& s, const std::string& name, const source::Loader::Module& code) {
  Object* module = new_module(s, name);
  module->code = code.body;
  Contents& globals = module->attributes->contents;
  globals.set("__package__", Value(code.is_package ? name : parent_of(name)));
  globals.set("__file__", Value(code.body->range.file->name));
  if (code.is_package) globals.set("__path__", tuple_of({}));
  const auto run = [&] { call(s, make_function(s, code.body, module->attributes), {}); };
  if (is_prelude(*module) || s.frames.empty()) {
    run();
  } else if (const std::optional<Error> lack = catch_unsupported(s, run)) {
    // What the file did get to define may be all that the program needs. But the rest of the file
    // might have changed its models.
    module->lack = deferred_text(*lack);
    std::ranges::replace_if(globals.items, holds_tensors, make_missing(s, "", module->lack));
  }
  return module;
}

Abstract module_attribute(Specialiser& s, Object* module, const std::string& name) {
  if (module->is(Kind::Missing)) {
    return module->name.empty() ? module : make_missing(s, module->name + "." + name, module->lack);
  }
  return if_bound(s, member_of(s, module, name), [&] {
    const Abstract fallback = read_entry(s, module->attributes, "__getattr__");
    if (!fallback.is_unbound()) return call(s, fallback, {{Value(name)}});
    const std::string hint = suggestion(name, {module->attributes});
    if (!is_prelude(*module)) {
      fail("AttributeError", "module '{}' has no attribute '{}'{}", module->name, name, hint);
    }
    throw Error(Error::Kind::Unsupported, "AttributeError",
                fmt::format("{}.{} is not supported yet{}", module->name, name, hint));
  });
}

Abstract import_from(Specialiser& s, Object* module, const std::string& name) {
  if (module->is(Kind::Missing)) return module_attribute(s, module, name);
  Abstract member = member_of(s, module, name);
  if (member.is_unbound() && module->attributes->contents.find("__getattr__") != nullptr) {
    member = call_helper(s, "getattr", {module, Value(name), &s.world.unbound});
  }
  if (!member.is_unbound() && member.object() != &s.world.unbound) return member;
  if (is_prelude(*module) && !expects_import_errors(s)) {
    return make_missing(s, module->name + "." + name);
  }
  fail("ImportError", "cannot import name '{}' from '{}'{}", name, module->name,
       suggestion(name, {module->attributes}));
}

void import_all(Specialiser& s, Object* module) {
  if (module->is(Kind::Missing)) return;
  Object* globals = s.frame().globals;
  const Contents& members = module->attributes->contents;
  if (const Abstract* listed = members.find("__all__");
      listed != nullptr && static_items(s, *listed) != nullptr) {
    for (const Abstract& name : Abstracts(*static_items(s, *listed))) {
      const std::string text = str(name.known().value_or(Value()));
      write_entry(s, globals, text, import_from(s, module, text));
    }
    return;
  }
  for (std::size_t i = 0; i < members.keys.size(); ++i) {
    const std::string& name = members.keys[i].get_if<Value>()->as_str();
    if (!name.starts_with(globals == s.world.builtins ? "__" : "_")) {
      write_entry(s, globals, name, members.items[i]);
    }
  }
}

}  // namespace braze::specialise
