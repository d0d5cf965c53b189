#include "frontend/scopes.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/source_text.h"

namespace braze::frontend {

using ast::Kind;
using ast::Node;

Variable* Scope::find(std::string_view name) {
  for (Scope* scope = this; scope->kind != Kind::Module; scope = scope->parent) {
    // The code nested in a class does not see the class's names.
    if (scope->kind == Kind::Class && scope != this) {
      if (name == "__class__") return &scope->class_cell;
      continue;
    }
    if (const auto found = scope->variables.find(name); found != scope->variables.end()) {
      return &found->second;
    }
    const auto declared = scope->declarations.find(name);
    if (declared != scope->declarations.end() && declared->second == Declaration::Global) break;
  }
  return nullptr;
}

Scopes::Scopes(const Node& root) {
  module_.frame = &module_;
  visit(&root, module_);
  // Only now are all bindings known: a function may use a name that is bound further down.
  for (const Use& use : uses_) resolve(use);
}

Scope& Scopes::open(const Node& node, Scope::Kind kind, Scope& parent) {
  Scope& scope = scopes_[&node];
  scope.kind = kind;
  scope.parent = &parent;
  scope.frame = kind == Scope::Kind::Comprehension ? parent.frame : &scope;
  return scope;
}

void Scopes::visit(const Node* node, Scope& scope) {
  if (node == nullptr) return;
  switch (node->kind) {
    case Kind::Name: return uses_.push_back({&scope, node});
    case Kind::Attribute: return visit(node->optional(0), scope);
    case Kind::Function:
    case Kind::Lambda: return visit_function(*node, scope);
    case Kind::Class: return visit_class(*node, scope);
    case Kind::Comprehension: return visit_comprehension(*node, scope);
    case Kind::Global:
    case Kind::Nonlocal: return declare(*node, scope);
    case Kind::Walrus: {
      Scope* owner = &scope;
      while (owner->kind >= Scope::Kind::Comprehension) owner = owner->parent;
      bind(node->optional(0), *owner);
      break;
    }
    case Kind::Call:
    case Kind::Starred: note_drained(*node); break;
    case Kind::Yield:
    case Kind::YieldFrom: scope.frame->is_generator = true; break;
    case Kind::Assign:
      note_drained(*node);
      for (std::size_t i = 1; i < node->size(); ++i) bind(node->optional(i), scope);
      break;
    case Kind::AnnAssign: scope.has_annotations = true; [[fallthrough]];
    case Kind::AugAssign:
    case Kind::Delete:
    case Kind::For:
    case Kind::Import:
    case Kind::Alias: bind(node->optional(0), scope); break;
    case Kind::With:
    case Kind::Handler:
    case Kind::MatchAs: bind(node->optional(1), scope); break;
    default: break;
  }
  visit_children(*node, scope);
}

void Scopes::visit_children(const Node& node, Scope& scope, std::size_t first) {
  for (std::size_t i = first; i < node.size(); ++i) visit(node.optional(i), scope);
}

void Scopes::visit_function(const Node& function, Scope& scope) {
  Scope& inner = open(function, Scope::Kind::Function, scope);
  for (const Node* parameter : function[0].children) {
    const Node& name = (*parameter)[0];
    if (inner.variables.contains(name.text)) {
      syntax_error(name.range,
                   fmt::format("duplicate argument '{}' in function definition", name.text));
    }
    bind(&name, inner);
    visit(parameter->optional(1), scope);
  }
  visit(function.optional(1), inner);
  if (function.is(Kind::Function)) bind(function.optional(2), scope);
  visit_children(function, scope, 2);
}

void Scopes::visit_class(const Node& definition, Scope& scope) {
  Scope& inner = open(definition, Scope::Kind::Class, scope);
  inner.class_cell = {.scope = &inner, .cell = inner.cells++};
  visit(definition.optional(0), scope);
  visit(definition.optional(1), inner);
  bind(definition.optional(2), scope);
  visit_children(definition, scope, 2);
}

void Scopes::visit_comprehension(const Node& comprehension, Scope& scope) {
  // The prelude keeps no generator expression waiting.
  const bool is_lazy = comprehension.text == "(" && !drained_.contains(&comprehension) &&
                       !comprehension.range.file->is_prelude;
  Scope& inner =
      open(comprehension, is_lazy ? Scope::Kind::Generator : Scope::Kind::Comprehension, scope);
  inner.is_generator = is_lazy;
  inner.slots = is_lazy ? 1 : 0;  // For the first iterable.
  for (std::size_t i = 1; i < comprehension.size(); ++i) {
    const Node& clause = comprehension[i];
    bind(clause.optional(0), inner);
    visit(clause.optional(0), inner);
    visit(clause.optional(1), i == 1 ? scope : inner);
    visit_children(clause, inner, 2);
  }
  visit(comprehension.optional(0), inner);
}

void Scopes::note_drained(const Node& consumer) {
  static constexpr std::string_view kFunctions[] = {"list", "tuple", "set", "dict",
                                                    "sum",  "min",   "max", "sorted"};
  const Node& first = consumer[0];
  if (consumer.is(Kind::Starred) ||
      (consumer.is(Kind::Assign) && consumer.size() == 2 && consumer[1].is(Kind::Tuple))) {
    drained_.insert(&first);
  } else if (consumer.is(Kind::Call) && consumer.size() > 1 &&
             consumer[1].is(Kind::Comprehension)) {
    const bool joins =
        first.is(Kind::Attribute) && first[0].is(Kind::String) && first[1].text == "join";
    // Only a `sum` without a start is lowered so that it sees each item before the next is made.
    if (first.text == "sum" && consumer.size() > 2) return;
    if (joins || (first.is(Kind::Name) && std::ranges::count(kFunctions, first.text) != 0)) {
      drained_.insert(&consumer[1]);
    }
  }
}

void Scopes::bind(const Node* target, Scope& scope) {
  if (target == nullptr || scope.kind == Scope::Kind::Module) return;
  if (target->is(Kind::Tuple) || target->is(Kind::List) || target->is(Kind::Starred)) {
    for (const Node* item : target->children) bind(item, scope);
  } else if (target->is(Kind::Name) && !scope.declarations.contains(target->text)) {
    const auto [entry, is_new] = scope.variables.try_emplace(target->text, Variable{&scope});
    if (is_new && scope.kind != Scope::Kind::Class) entry->second.slot = scope.frame->slots++;
  }
}

void Scopes::declare(const Node& statement, Scope& scope) {
  const bool is_global = statement.is(Kind::Global);
  const auto declaration = is_global ? Scope::Declaration::Global : Scope::Declaration::Nonlocal;
  for (const Node* name : statement.children) {
    if (scope.variables.contains(name->text)) {
      syntax_error(name->range, fmt::format("name '{}' is assigned to before its {} declaration",
                                            name->text, is_global ? "global" : "nonlocal"));
    }
    if (scope.declarations.try_emplace(name->text, declaration).first->second != declaration) {
      syntax_error(name->range, fmt::format("name '{}' is nonlocal and global", name->text));
    }
    visit(name, scope);
  }
}

void Scopes::resolve(const Use& use) {
  const std::string_view name = use.name->text;
  Variable* variable = use.scope->find(name);
  if (variable == nullptr) {
    const auto declared = use.scope->declarations.find(name);
    if (declared != use.scope->declarations.end() &&
        declared->second == Scope::Declaration::Nonlocal) {
      syntax_error(use.name->range, fmt::format("no binding for nonlocal '{}' found", name));
    }
  } else if (variable->scope->frame != use.scope->frame && variable->cell < 0) {
    variable->cell = variable->scope->frame->cells++;
  }
}

}  // namespace braze::frontend
