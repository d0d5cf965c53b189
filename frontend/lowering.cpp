#include "frontend/lowering.h"

#include <algorithm>

#include "frontend/liveness.h"
#include "frontend/source_text.h"

namespace braze::frontend {
namespace {

using ir::source::Node;
using ir::source::Op;
using ir::source::Temp;
using Where = ir::source::Scope;

void drop_unreachable(ir::source::Block& block) {
  const auto exit = std::find_if(block.begin(), block.end(), [](const Node& node) {
    return node.op == Op::Return || node.op == Op::Raise || node.op == Op::Break ||
           node.op == Op::Continue;
  });
  if (exit != block.end()) block.erase(exit + 1, block.end());
}

}  // namespace

Lowering::Unit::Unit(std::shared_ptr<const ast::Tree> syntax)
    : tree(std::move(syntax)), scopes(*tree->root) {
  constexpr std::size_t kNodesPerByte = 8;
  constexpr std::size_t kSpareNodes = 100'000;
  nodes_left = kSpareNodes + kNodesPerByte * tree->root->range.file->text.size();
}

Lowering::FunctionPtr Lowering::lower(std::shared_ptr<const ast::Tree> tree) {
  const auto unit = std::make_shared<Unit>(std::move(tree));
  const ast::Node& root = *unit->tree->root;
  Lowering lowering(*unit, unit->scopes.module(), root, "<module>");
  if (root.is(Kind::Group)) {
    lowering.statement(&root);
  } else {
    lowering.return_value(lowering.value(root));
  }
  return std::make_shared<ir::source::Function>(lowering.finish());
}

Lowering::Lowering(Unit& unit, Scope& scope, const Syntax& owner, std::string_view name)
    : unit_(unit),
      scope_(&scope),
      function_{.name = std::string(name),
                .range = owner.range,
                .locals = scope.slots,
                .own_cells = scope.cells},
      range_(owner.range) {}

Node& Lowering::add(Op op, Temps inputs, std::string_view name) {
  if (unit_.nodes_left-- == 0) syntax_error(range_, "too many statically nested blocks");
  // Nodes are costly to move, and few blocks are shorter than this.
  constexpr std::size_t kUsualNodes = 8;
  block_->reserve(kUsualNodes);
  Node& node = block_->emplace_back();
  node.op = op;
  node.range = range_;
  node.inputs = std::move(inputs);
  if (!name.empty()) node.name = name;
  return node;
}

Node& Lowering::add_value(Op op, Temps inputs, std::string_view name) {
  Node& node = add(op, std::move(inputs), name);
  node.result = function_.temps++;
  return node;
}

Temp Lowering::constant(Value value) {
  Node& node = add_value(Op::Constant);
  node.constant = std::move(value);
  return node.result;
}

Temp Lowering::apply(Operation operation, Temps inputs) {
  Node& node = add_value(Op::Apply, std::move(inputs));
  node.operation = operation;
  return node.result;
}

Temp Lowering::helper(std::string_view name, Temps inputs) {
  Node& node = add_value(Op::Apply, std::move(inputs), name);
  node.operation = Operation::Helper;
  return node.result;
}

Temp Lowering::call(Temps inputs) {
  Node& node = add_value(Op::Call, std::move(inputs));
  node.keywords.resize(node.inputs.size() - 1);
  return node.result;
}

Temp Lowering::unsupported(std::string_view what) {
  return add_value(Op::Unsupported, {}, what).result;
}

ir::source::Block Lowering::build(const Action& action) {
  Block block;
  const Override into(block_, &block);
  if (action) action();
  drop_unreachable(block);
  return block;
}

void Lowering::branch(Temp condition, const Action& if_true, const Action& if_false) {
  std::vector<Block> blocks(2);
  blocks[0] = build(if_true);
  blocks[1] = build(if_false);
  add(Op::If, {condition}).blocks = std::move(blocks);
}

Lowering::Hidden Lowering::hidden(const char* name) { return {function_.locals++, name}; }

Temp Lowering::load(Hidden variable) {
  Node& node = add_value(Op::Load, {}, variable.name);
  node.index = variable.slot;
  return node.result;
}

void Lowering::store(Hidden variable, Temp value) {
  add(Op::Store, {value}, variable.name).index = variable.slot;
}

void Lowering::refer(Node& node, const Variable* variable) {
  if (variable == nullptr) {
    const bool in_class =
        scope_->kind == Scope::Kind::Class && !scope_->declarations.contains(node.name);
    node.scope = in_class ? Where::Class : Where::Global;
  } else if (variable->cell >= 0) {
    node.scope = Where::Cell;
    node.index = cell_of(*variable);
  } else if (variable->slot >= 0) {
    node.index = variable->slot;
  } else {
    node.scope = Where::Class;
  }
}

Temp Lowering::load(std::string_view name) {
  Node& node = add_value(Op::Load, {}, name);
  refer(node, scope_->find(name));
  return node.result;
}

void Lowering::store(std::string_view name, Temp value) {
  refer(add(Op::Store, {value}, name), scope_->find(name));
}

int Lowering::cell_of(const Variable& variable) {
  if (variable.scope->frame == scope_->frame) return variable.cell;
  const auto position =
      std::find(captures_.begin(), captures_.end(), &variable) - captures_.begin();
  if (std::cmp_equal(position, captures_.size())) captures_.push_back(&variable);
  return function_.own_cells + static_cast<int>(position);
}

ir::source::Function Lowering::finish() {
  return_value(constant({}));
  drop_unreachable(function_.body);
  compute_liveness(function_);
  return std::move(function_);
}

void Lowering::declare_parameters(const Syntax& function) {
  int defaults = 0;
  function_.parameters.reserve(function[0].size());
  for (const Syntax* parameter : function[0].children) {
    function_.parameters.push_back(
        {.name = std::string((*parameter)[0].text),
         .kind = static_cast<ir::source::Parameter::Kind>(parameter->parameter_kind),
         .default_index = parameter->optional(1) != nullptr ? defaults++ : -1,
         .annotation = std::string(parameter->text)});
  }
}

void Lowering::lower_function(const Syntax& function) {
  declare_parameters(function);
  for (const ir::source::Parameter& parameter : function_.parameters) {
    if (const Variable& variable = *scope_->find(parameter.name); variable.cell >= 0) {
      store(parameter.name, load(Hidden{variable.slot, parameter.name.c_str()}));
    }
  }
  if (function.is_async) {
    unsupported("an async function");
    return;
  }
  function_.is_generator = scope_->is_generator;
  if (function.is(Kind::Lambda)) {
    return_value(value(function[1]));
  } else {
    statement(&function[1]);
  }
}

void Lowering::lower_class_body(const Syntax& body) {
  if (scope_->has_annotations) store("__annotations__", apply(Operation::Dict, {}));
  statement(&body);
}

Temp Lowering::close_over(Lowering& inner, Op op, Temps inputs) {
  Node& node = add_value(op, std::move(inputs), inner.function_.name);
  node.function = std::make_shared<ir::source::Function>(inner.finish());
  for (const Variable* variable : inner.captures_) node.cells.push_back(cell_of(*variable));
  return node.result;
}

/// At the top level a function can capture nothing, and a method only its class.
Temp Lowering::deferred_function(const Syntax& function, Temps defaults) {
  std::vector<const Variable*> captures;
  if (scope_->kind == Scope::Kind::Class) captures.push_back(&scope_->class_cell);
  Lowering outline(unit_, unit_.scopes.of(function), function, function.text);
  outline.declare_parameters(function);
  const auto code = std::make_shared<ir::source::Function>(std::move(outline.function_));
  code->complete = [unit = unit_.shared_from_this(), &function, captures, &code = *code] {
    const std::lock_guard lock(unit->completing);
    if (!code.body.empty()) return;
    Lowering inner(*unit, unit->scopes.of(function), function, function.text);
    inner.captures_ = captures;
    inner.lower_function(function);
    ir::source::Function whole = inner.finish();
    code.locals = whole.locals;
    code.temps = whole.temps;
    code.is_generator = whole.is_generator;
    code.yields = whole.yields;
    code.carried = std::move(whole.carried);
    code.body = std::move(whole.body);
  };
  Node& node = add_value(Op::Function, std::move(defaults), code->name);
  node.function = code;
  for (const Variable* variable : captures) node.cells.push_back(cell_of(*variable));
  return node.result;
}

Temp Lowering::function(const Syntax& function) {
  Temps defaults;
  for (const Syntax* parameter : function[0].children) {
    if (const Syntax* fallback = parameter->optional(1)) defaults.push_back(value(*fallback));
  }
  const Scope* const top = scope_->kind == Scope::Kind::Class ? scope_->parent : scope_;
  if (range_.file->is_prelude && top->kind == Scope::Kind::Module && !function.is(Kind::Lambda)) {
    return deferred_function(function, std::move(defaults));
  }
  Lowering inner(unit_, unit_.scopes.of(function), function,
                 function.is(Kind::Lambda) ? "<lambda>" : function.text);
  inner.lower_function(function);
  return close_over(inner, Op::Function, std::move(defaults));
}

Temp Lowering::class_object(const Syntax& definition) {
  Temps inputs;
  std::vector<std::string> keywords;
  for (const Syntax* argument : definition[0].children) {
    const bool is_named = argument->is(Kind::Keyword);
    if (is_named && argument->text == "metaclass") continue;
    keywords.emplace_back(is_named ? argument->text : "");
    inputs.push_back(argument->is(Kind::Starred) || argument->is(Kind::DoubleStarred)
                         ? unsupported("a starred argument of a class")
                         : value(is_named ? (*argument)[0] : *argument));
  }
  Lowering inner(unit_, unit_.scopes.of(definition), definition, definition.text);
  inner.lower_class_body(definition[1]);
  const Temp type = close_over(inner, Op::Class, std::move(inputs));
  block_->back().keywords = std::move(keywords);
  return type;
}

void Lowering::definition(const Syntax& definition) {
  const Syntax& decorators = definition[3];
  Temps callees;
  for (const Syntax* decorator : decorators.children) callees.push_back(value(*decorator));
  Temp result = definition.is(Kind::Class) ? class_object(definition) : function(definition);
  for (std::size_t i = callees.size(); i-- > 0;) {
    const Override at(range_, decorators[i].range);
    result = call({callees[i], result});
  }
  store(definition[2].text, result);
}

}  // namespace braze::frontend
