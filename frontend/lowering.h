#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "frontend/ast.h"
#include "frontend/scopes.h"
#include "ir/source_graph.h"

namespace braze::frontend {

/// Lowers one frame, which is a file's top level, a function or a class body, to a source graph.
class Lowering {
 public:
  using FunctionPtr = std::shared_ptr<const ir::source::Function>;

  /// The root is a Group of statements, or an expression whose value the function returns. In the
  /// prelude, which has no errors to report, functions and methods wait for their first call.
  static FunctionPtr lower(std::shared_ptr<const ast::Tree> tree);

 private:
  using Kind = ast::Kind;
  using Syntax = ast::Node;
  using Block = ir::source::Block;
  using Node = ir::source::Node;
  using Op = ir::source::Op;
  using Operation = ir::source::Operation;
  using Temp = ir::source::Temp;
  using Temps = std::vector<Temp>;
  using Action = std::function<void()>;
  using Items = std::span<const Syntax* const>;

  /// What the frames of one file share.
  struct Unit : std::enable_shared_from_this<Unit> {
    explicit Unit(std::shared_ptr<const ast::Tree> syntax);

    std::shared_ptr<const ast::Tree> tree;
    std::mutex completing;
    Scopes scopes;
    std::size_t nodes_left;  ///< Copies of nested `finally` blocks could grow exponentially.
  };

  /// A slot that no name refers to.
  struct Hidden {
    int slot = -1;
    const char* name = "";
  };

  /// A loop, or the body of a Try, that a jump may leave.
  struct Region {
    Region* outer = nullptr;
    bool is_loop = false;
    Action cleanup;
    /// Of a loop with an `else`: that no Break left it. Of a Try: that a jump is leaving it, so
    /// that its handler must not catch what the cleanups raise.
    Hidden flag;
  };

  /// Sets a member until the end of the C++ scope.
  template <class T>
  class Override {
   public:
    Override(T& member, T value) : member_(member), saved_(std::exchange(member, value)) {}
    Override(const Override&) = delete;
    Override& operator=(const Override&) = delete;
    ~Override() { member_ = saved_; }

   private:
    T& member_;
    T saved_;
  };

  // lowering.cpp: nodes, variables and frames.
  Lowering(Unit& unit, Scope& scope, const Syntax& owner, std::string_view name);
  /// The reference lasts until the next node is added.
  Node& add(Op op, Temps inputs = {}, std::string_view name = {});
  Node& add_value(Op op, Temps inputs = {}, std::string_view name = {});
  Temp constant(Value value);
  Temp apply(Operation operation, Temps inputs);
  Temp helper(std::string_view name, Temps inputs);
  Temp call(Temps inputs);
  Temp unsupported(std::string_view what);
  Block build(const Action& action);
  void branch(Temp condition, const Action& if_true, const Action& if_false = {});
  Hidden hidden(const char* name);
  Temp load(Hidden variable);
  void store(Hidden variable, Temp value);
  void refer(Node& node, const Variable* variable);
  Temp load(std::string_view name);
  void store(std::string_view name, Temp value);
  int cell_of(const Variable& variable);
  ir::source::Function finish();
  void declare_parameters(const Syntax& function);
  void lower_function(const Syntax& function);
  Temp deferred_function(const Syntax& function, Temps defaults);
  void lower_class_body(const Syntax& body);
  Temp close_over(Lowering& inner, Op op, Temps inputs);
  Temp function(const Syntax& function);
  Temp class_object(const Syntax& definition);
  void definition(const Syntax& definition);

  // lower_expressions.cpp
  Temp value(const Syntax& expression);
  Temp value_or_none(const Syntax* expression);
  Temp dispatch(const Syntax& expression);
  Temp literal(const Syntax& expression);
  static Operation operation_of(std::string_view symbol);
  Temp operand_of(const Syntax& expression, std::string_view symbol);
  Temp binary(const Syntax& chain);
  Temp compare(std::string_view symbol, Temp left, Temp right);
  Temp comparison(const Syntax& chain);
  /// The first operand that is `stop_at`, or else the last. Later operands are not evaluated.
  Temp short_circuit(bool stop_at, std::size_t count,
                     const std::function<Temp(std::size_t)>& operand);
  Temp condition(const Syntax& test);
  Temp truth(const Syntax& test);
  void branch(const Syntax& test, const Action& if_true, const Action& if_false = {});
  Temp conditional(const Syntax& expression);
  Temp sequence(Items items, Operation operation);
  Temp dict(const Syntax& display);
  Temp comprehension(const Syntax& expression);
  Temp generator(const Syntax& expression, Temp iterable);
  Temp running_sum(Temp callee, const Syntax& generator);
  void clauses(Items rest, Temp iterable, const Action& body);
  void filters(Items tests, const Action& body);
  Temp attribute(const Syntax& expression);
  Temp call(const Syntax& expression);
  void add_super_arguments(const Syntax& callee, Temps& inputs);
  Temp field(const Syntax& field);
  Temp join(const Syntax& string);

  // lower_statements.cpp
  void statement(const Syntax* statement);
  void assign(const Syntax& target, Temp value);
  Temp unpacked(const Syntax& targets, Temp value);
  void augmented_assignment(const Syntax& statement);
  void annotated_assignment(const Syntax& statement);
  void remove(const Syntax& target);
  void import(const Syntax& statement);
  void import_from(const Syntax& statement);
  void assertion(const Syntax& statement);
  void raise(const Syntax& statement);
  Temp yield(const Syntax& expression);
  Temp pause(Temp yielded);

  // lower_control.cpp: loops, exceptions, and the jumps that leave them.
  void loop(Temps inputs, const Action& body, const Syntax* otherwise);
  void for_each(Temp iterable, const Syntax& target, const Action& body,
                const Syntax* otherwise = nullptr);
  void for_each(Temp iterable, const std::function<void(Temp)>& body,
                const Syntax* otherwise = nullptr);
  Temp walked(const Syntax& iterable);
  void while_loop(const Syntax& statement);
  void clean_up_to(const Region* target);
  void jump(Op op);
  void return_value(Temp value);
  void guard(std::string_view name, const Action& body, const std::function<void(Temp)>& handler,
             const Action& cleanup = {});
  void try_except(const Syntax& statement);
  void handle(const Syntax* handler, Temp exception);
  void try_finally(const Syntax& statement);
  void with(const Syntax& statement);

  // lower_patterns.cpp
  void cases(const Syntax* first, Temp subject);
  Temp matches(const Syntax& pattern, Temp subject);
  Temp matches_sequence(const Syntax& pattern, Temp subject);
  Temp matches_class(const Syntax& pattern, Temp subject);

  Unit& unit_;
  Scope* scope_;
  ir::source::Function function_;
  std::vector<const Variable*> captures_;
  Block* block_ = &function_.body;
  ir::SourceRange range_;  ///< Of the nodes being added.
  Region* region_ = nullptr;
  const Region* innermost_loop_ = nullptr;
  Temp exception_ = -1;  ///< The one being handled.
};

}  // namespace braze::frontend
