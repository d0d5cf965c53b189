#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "frontend/ast.h"

namespace braze::frontend {

struct Scope;

struct Variable {
  const Scope* scope = nullptr;  ///< The one that binds it.
  int slot = -1;                 ///< In that scope's frame. Names of modules and classes have none.
  int cell = -1;                 ///< Among that frame's own cells, if another frame captures it.
};

/// A region of code with names of its own. A comprehension shares the frame of the code around it.
struct Scope {
  enum class Kind : std::uint8_t { Module, Class, Function, Comprehension, Generator };
  enum class Declaration : std::uint8_t { Global, Nonlocal };

  /// The variable that `name` means here, or null for a global that this scope does not bind.
  Variable* find(std::string_view name);

  Kind kind = Kind::Module;
  Scope* parent = nullptr;
  Scope* frame = nullptr;
  std::unordered_map<std::string_view, Variable> variables;
  std::unordered_map<std::string_view, Declaration> declarations;
  Variable class_cell;  ///< A class's `__class__`.
  int slots = 0;        ///< Parameters come first.
  int cells = 0;
  bool is_generator = false;
  bool has_annotations = false;
};

/// Python's scope analysis of a whole tree.
class Scopes {
 public:
  explicit Scopes(const ast::Node& root);

  Scope& module() { return module_; }
  /// The scope that a function, lambda, class or comprehension opens.
  Scope& of(const ast::Node& node) { return scopes_.at(&node); }

 private:
  struct Use {
    Scope* scope;
    const ast::Node* name;
  };

  Scope& open(const ast::Node& node, Scope::Kind kind, Scope& parent);
  void visit(const ast::Node* node, Scope& scope);
  void visit_children(const ast::Node& node, Scope& scope, std::size_t first = 0);
  void visit_function(const ast::Node& function, Scope& scope);
  void visit_class(const ast::Node& definition, Scope& scope);
  void visit_comprehension(const ast::Node& comprehension, Scope& scope);
  void note_drained(const ast::Node& consumer);
  void bind(const ast::Node* target, Scope& scope);
  void declare(const ast::Node& statement, Scope& scope);
  static void resolve(const Use& use);

  Scope module_;
  std::unordered_map<const ast::Node*, Scope> scopes_;
  std::deque<Use> uses_;
  /// The expressions that are walked to their end at once. A generator there is as good as a list.
  std::unordered_set<const ast::Node*> drained_;
};

}  // namespace braze::frontend
