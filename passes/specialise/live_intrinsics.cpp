#include "passes/specialise/live_intrinsics.h"

#include <utility>

#include "passes/specialise/calls.h"
#include "passes/specialise/construction.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/intrinsics.h"
#include "passes/specialise/missing.h"

namespace braze::specialise {
namespace {

using enum Intrinsic::Takes;
using source::Op;
using Values = const Abstracts&;

/// A function or a class body, with the names of all its cells.
struct Definition {
  std::shared_ptr<const source::Function> code;
  std::vector<std::string> cell_names;
};

Definition last_definition_in(const Definition& outer) {
  const source::Node* last = nullptr;
  source::for_each_node(outer.code->body, [&](const source::Node& node) {
    if (node.function != nullptr) last = &node;
  });
  if (last == nullptr) fail("ValueError", "'{}' defines no function", outer.code->name);
  Definition inner{last->function, std::vector<std::string>(last->function->own_cells)};
  if (last->op == Op::Class) inner.cell_names.front() = "__class__";
  source::for_each_node(inner.code->body, [&](const source::Node& node) {
    const bool sets_own_cell = node.op == Op::Store && node.scope == source::Scope::Cell &&
                               node.index < inner.code->own_cells;
    if (sets_own_cell) inner.cell_names[node.index] = node.name;
  });
  for (const int cell : last->cells) inner.cell_names.push_back(outer.cell_names[cell]);
  return inner;
}

Abstract function_in(Specialiser& s, Values a) {
  Definition found;
  try {
    found.code = s.world.loader.load(str_argument(s, a[0]) + '\0' + str_argument(s, a[1])).body;
  } catch (const Error& error) {
    // The host has parsed it, so this is syntax that Braze does not know.
    if (error.type != "SyntaxError") throw;
    return make_missing(s, "", deferred_text(error));
  }
  for (std::int64_t depth = static_argument(s, a[2]).as_int(); depth > 0; --depth) {
    found = last_definition_in(found);
  }
  Object* globals =
      (a[3].is(Tag::None) ? s.world.modules.at("<program>") : a[3].object())->attributes;
  Object* function = make_function(s, found.code, globals);
  function->defaults = sequence_argument(s, a[4]);
  for (const std::string& name : std::span(found.cell_names).subspan(found.code->own_cells)) {
    function->cells.push_back(get_item(s, a[5], Value(name)));
  }
  return function;
}

Abstract make_module(Specialiser& s, Values a) {
  Object* module = s.allocate(Object::Kind::Module);
  module->name = str_argument(s, a[0]);
  module->attributes = make_table(s);
  module->attributes->contents.set("__name__", a[0]);
  if (static_argument(s, a[1]).as_bool()) s.world.modules.try_emplace(module->name, module);
  return module;
}

Abstract deferred(Specialiser& s, Values a) {
  Object* missing = make_missing(s, "", str_argument(s, a[0]));
  missing->function = a[1];
  missing->receiver = a[2];
  return missing;
}

Abstract or_missing(Specialiser& s, Values a) {
  Abstract result;
  const std::optional<Error> lack =
      catch_unsupported(s, [&] { result = call(s, a[0], {{a.begin() + 1, a.end()}}); });
  return lack ? make_missing(s, "", lack->message) : result;
}

constexpr Intrinsic kIntrinsics[] = {
    {"deferred", 3, 3, Anything, deferred},
    {"function_in", 6, 6, Anything, function_in},
    {"make_module", 2, 2, Anything, make_module},
    {"missing", 1, 1, Anything,
     [](Specialiser& s, Values a) -> Abstract {
       return make_missing(s, "", str_argument(s, a[0]));
     }},
    {"is_missing", 1, 1, Anything,
     [](Specialiser&, Values a) -> Abstract { return Value(is_missing(a[0])); }},
    {"or_missing", 1, 16, Anything, or_missing},
};

}  // namespace

bool fetch_if_deferred(Specialiser& s, const Abstract& value) {
  if (!is_missing(value) || value.object()->function.is_unbound()) return false;
  const Abstract fetch = std::exchange(value.object()->function, {});
  const Abstract subject = value.object()->receiver;
  const auto run = [&](Specialiser& constructor) { return call(constructor, fetch, {{subject}}); };
  Object* missing = value.object();
  try {
    s.constructing() ? run(s) : construct(s.world, run);
  } catch (...) {
    missing->function = fetch;
    throw;
  }
  return true;
}

std::span<const Intrinsic> live_intrinsics() { return kIntrinsics; }

}  // namespace braze::specialise
