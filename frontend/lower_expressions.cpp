#include <algorithm>
#include <array>

#include "frontend/literal.h"
#include "frontend/lowering.h"
#include "frontend/source_text.h"
#include "runtime/fail.h"

namespace braze::frontend {
namespace {

using ast::Kind;
using ir::source::Operation;
using ir::source::Temp;

/// In a chain of method calls over several lines, Python blames the line of the method's name.
ir::SourceRange blamed_range(const ast::Node& attribute, ir::SourceRange range) {
  const std::uint32_t name = attribute[1].range.begin;
  if (text_of({range.file, range.begin, name}).find('\n') != std::string_view::npos) {
    range.begin = name;
  }
  return range;
}

bool is_always_bool(const ast::Node& test) {
  if (test.is(Kind::Compare) && test.size() == 2) {
    return test[1].text.starts_with("is") || test[1].text.ends_with("in");
  }
  return test.is(Kind::Not) || test.is(Kind::And) || test.is(Kind::Or);
}

bool sums_generator(const ast::Node& call) {
  return call.size() == 2 && call[0].is(Kind::Name) && call[0].text == "sum" &&
         call[1].is(Kind::Comprehension) && call[1].text == "(" && !call.range.file->is_prelude;
}

std::string_view keyword_of(const ast::Node& argument) {
  switch (argument.kind) {
    case Kind::Keyword: return argument.text;
    case Kind::Starred: return "*";
    case Kind::DoubleStarred: return "**";
    default: return "";
  }
}

}  // namespace

Temp Lowering::value(const Syntax& expression) {
  const Override at(range_, expression.range);
  return dispatch(expression);
}

Temp Lowering::value_or_none(const Syntax* expression) {
  return expression != nullptr ? value(*expression) : constant({});
}

Temp Lowering::dispatch(const Syntax& expression) {
  const Syntax& e = expression;
  switch (e.kind) {
    case Kind::Name: return load(e.text);
    case Kind::Number:
    case Kind::String:
    case Kind::Singleton: return literal(e);
    case Kind::FString: return join(e);
    case Kind::Field: return field(e);
    case Kind::Tuple: return sequence(e.children, Operation::Tuple);
    case Kind::List: return sequence(e.children, Operation::List);
    case Kind::Set: return helper("set", {sequence(e.children, Operation::List)});
    case Kind::Dict: return dict(e);
    case Kind::Comprehension: return comprehension(e);
    case Kind::Attribute: return attribute(e);
    case Kind::Subscript: return apply(Operation::GetItem, {value(e[0]), value(e[1])});
    case Kind::Slice:
      return helper("slice", {value_or_none(e.optional(0)), value_or_none(e.optional(1)),
                              value_or_none(e.optional(2))});
    case Kind::Call: return call(e);
    case Kind::Unary:
      if (e.text == "~") return apply(Operation::Invert, {value(e[0])});
      if (e[0].is(Kind::Number)) return literal(e);
      return apply(e.text == "-" ? Operation::Neg : Operation::Pos, {value(e[0])});
    case Kind::Binary: return binary(e);
    case Kind::Compare: return comparison(e);
    case Kind::Not: return apply(Operation::Not, {condition(e[0])});
    case Kind::And:
    case Kind::Or:
      return short_circuit(e.is(Kind::Or), e.size(), [&](std::size_t i) { return value(e[i]); });
    case Kind::Conditional: return conditional(e);
    case Kind::Walrus: {
      const Temp result = value(e[1]);
      assign(e[0], result);
      return result;
    }
    case Kind::Lambda: return function(e);
    case Kind::Yield:
    case Kind::YieldFrom: return yield(e);
    case Kind::Await: return unsupported("'await'");
    case Kind::Unsupported: return unsupported(e.text);
    default: syntax_error(e.range, "cannot use a starred expression here");
  }
}

Temp Lowering::literal(const Syntax& expression) {
  if (std::optional<Value> known = constant_of(expression)) return constant(*std::move(known));
  if (expression.is(Kind::Singleton)) return helper("_ellipsis", {});
  return unsupported("an integer beyond 64 bits");
}

Operation Lowering::operation_of(std::string_view symbol) {
  using enum ir::source::Operation;
  static constexpr auto kOperations = std::to_array<std::pair<std::string_view, Operation>>(
      {{"+", Add},       {"-", Sub}, {"*", Mul},  {"@", MatMul},  {"/", TrueDiv},
       {"//", FloorDiv}, {"%", Mod}, {"**", Pow}, {"<<", LShift}, {">>", RShift},
       {"&", And},       {"|", Or},  {"^", Xor},  {"==", Eq},     {"!=", Ne},
       {"<", Lt},        {"<=", Le}, {">", Gt},   {">=", Ge},     {"is", Is}});
  for (const auto& [spelling, operation] : kOperations) {
    if (spelling == symbol) return operation;
  }
  BRAZE_BUG("no operator is spelled '{}'", symbol);
}

/// A dict's `keys()` and `items()` are lists, except beside an operator of sets.
Temp Lowering::operand_of(const Syntax& expression, std::string_view symbol) {
  static constexpr std::string_view kOnSets[] = {
      "-", "&", "|", "^", "==", "!=", "<", "<=", ">", ">="};
  const Syntax& e = expression;
  const bool may_be_view = e.is(Kind::Call) && e.size() == 1 && e[0].is(Kind::Attribute) &&
                           (e[0][1].text == "keys" || e[0][1].text == "items") &&
                           !e.range.file->is_prelude && std::ranges::count(kOnSets, symbol) != 0;
  if (!may_be_view) return value(e);
  const Override at(range_, e.range);
  return helper("_view_as_set", {value(e[0][0]), constant(std::string(e[0][1].text))});
}

Temp Lowering::binary(const Syntax& chain) {
  Temp result = operand_of(chain[0], chain[1].text);
  for (const Syntax* link : Items(chain.children).subspan(1)) {
    const Override at(range_, link->range);
    result = apply(operation_of(link->text), {result, operand_of((*link)[0], link->text)});
  }
  return result;
}

Temp Lowering::compare(std::string_view symbol, Temp left, Temp right) {
  if (symbol == "in") return apply(Operation::Contains, {right, left});
  if (symbol == "not in") return apply(Operation::Not, {compare("in", left, right)});
  if (symbol == "is not") return apply(Operation::Not, {compare("is", left, right)});
  return apply(operation_of(symbol), {left, right});
}

Temp Lowering::comparison(const Syntax& chain) {
  Temp right = operand_of(chain[0], chain[1].text);
  return short_circuit(false, chain.size() - 1, [&](std::size_t i) {
    const Temp left = std::exchange(right, operand_of(chain[i + 1][0], chain[i + 1].text));
    return compare(chain[i + 1].text, left, right);
  });
}

Temp Lowering::short_circuit(bool stop_at, std::size_t count,
                             const std::function<Temp(std::size_t)>& operand) {
  if (count == 1) return operand(0);
  const Hidden result = hidden(stop_at ? ".or" : ".and");
  std::size_t next = 0;
  Action evaluate = [&] {
    const Temp current = operand(next++);
    const Action stop = [&] { store(result, current); };
    if (next == count) return stop();
    branch(current, stop_at ? stop : evaluate, stop_at ? evaluate : stop);
  };
  evaluate();
  return load(result);
}

/// Where only its truth matters, `xs and n > 0` gives a bool on every path, not a list on one.
Temp Lowering::condition(const Syntax& test) {
  if (!test.is(Kind::And) && !test.is(Kind::Or)) return value(test);
  const Override at(range_, test.range);
  const Hidden result = hidden(test.is(Kind::Or) ? ".or" : ".and");
  const Action stop = [&] { store(result, constant(test.is(Kind::Or))); };
  std::size_t next = 0;
  Action evaluate = [&] {
    const Syntax& operand = test[next++];
    if (next == test.size()) return store(result, truth(operand));
    branch(operand, test.is(Kind::Or) ? stop : evaluate, test.is(Kind::Or) ? evaluate : stop);
  };
  evaluate();
  return load(result);
}

Temp Lowering::truth(const Syntax& test) {
  const Override at(range_, test.range);
  const Temp result = condition(test);
  return is_always_bool(test) ? result : apply(Operation::Not, {apply(Operation::Not, {result})});
}

void Lowering::branch(const Syntax& test, const Action& if_true, const Action& if_false) {
  if (test.is(Kind::Not)) return branch(test[0], if_false, if_true);
  branch(condition(test), if_true, if_false);
  block_->back().range = test.range;
}

Temp Lowering::conditional(const Syntax& expression) {
  const Hidden result = hidden(".conditional");
  branch(
      expression[0], [&] { store(result, value(expression[1])); },
      [&] { store(result, value(expression[2])); });
  return load(result);
}

Temp Lowering::sequence(Items items, Operation operation) {
  Temps leading;
  for (; !items.empty() && !items[0]->is(Kind::Starred); items = items.subspan(1)) {
    leading.push_back(value(*items[0]));
  }
  if (items.empty()) return apply(operation, std::move(leading));
  const Temp list = apply(Operation::List, std::move(leading));
  for (const Syntax* item : items) {
    if (item->is(Kind::Starred)) {
      helper("_extend", {list, value((*item)[0])});
    } else {
      apply(Operation::Append, {list, value(*item)});
    }
  }
  return operation == Operation::Tuple ? helper("tuple", {list}) : list;
}

Temp Lowering::dict(const Syntax& display) {
  Items items = display.children;
  Temps leading;
  for (; !items.empty() && items[0]->is(Kind::Pair); items = items.subspan(1)) {
    for (const Syntax* part : items[0]->children) leading.push_back(value(*part));
  }
  const Temp result = apply(Operation::Dict, std::move(leading));
  for (const Syntax* item : items) {
    if (item->is(Kind::Pair)) {
      apply(Operation::SetItem, {result, value((*item)[0]), value((*item)[1])});
    } else {
      helper("_update", {result, value((*item)[0])});
    }
  }
  return result;
}

Temp Lowering::comprehension(const Syntax& expression) {
  const Items loops = Items(expression.children).subspan(1);
  if (std::any_of(loops.begin(), loops.end(), [](const Syntax* loop) { return loop->is_async; })) {
    return unsupported("'async for'");
  }
  const Syntax& element = expression[0];
  const bool is_dict = element.is(Kind::Pair);
  const Temp iterable = value(expression[1][1]);
  if (unit_.scopes.of(expression).is_generator) return generator(expression, iterable);
  const Temp result = apply(is_dict ? Operation::Dict : Operation::List, {});
  const Override inside(scope_, &unit_.scopes.of(expression));
  clauses(loops, iterable, [&] {
    if (is_dict) {
      apply(Operation::SetItem, {result, value(element[0]), value(element[1])});
    } else {
      apply(Operation::Append, {result, value(element)});
    }
  });
  return expression.text == "{" && !is_dict ? helper("set", {result}) : result;
}

Temp Lowering::generator(const Syntax& expression, Temp iterable) {
  Lowering inner(unit_, unit_.scopes.of(expression), expression, "<genexpr>");
  const Hidden first{0, ".iterable"};
  inner.function_.parameters.push_back({.name = first.name});
  inner.function_.is_generator = true;
  inner.clauses(Items(expression.children).subspan(1), inner.load(first),
                [&] { inner.pause(inner.value(expression[0])); });
  return call({close_over(inner, Op::Function, {}), iterable});
}

/// The built-in `sum` adds each item as it comes, since making the next may overwrite it. Another
/// function of that name gets a list.
Temp Lowering::running_sum(Temp callee, const Syntax& generator) {
  const Temp is_builtin = helper("_is_sum", {callee});
  const Temp iterable = value(generator[1][1]);
  const Temp items = apply(Operation::List, {});
  const Hidden total = hidden(".total");
  store(total, constant(0));
  const Override inside(scope_, &unit_.scopes.of(generator));
  clauses(Items(generator.children).subspan(1), iterable, [&] {
    const Temp item = value(generator[0]);
    branch(
        is_builtin, [&] { store(total, apply(Operation::Add, {load(total), item})); },
        [&] { apply(Operation::Append, {items, item}); });
  });
  branch(is_builtin, {}, [&] { store(total, call({callee, items})); });
  return load(total);
}

void Lowering::clauses(Items rest, Temp iterable, const Action& body) {
  const Syntax& clause = *rest[0];
  const Action inner = [&] { clauses(rest.subspan(1), value((*rest[1])[1]), body); };
  for_each(iterable, clause[0],
           [&] { filters(Items(clause.children).subspan(2), rest.size() > 1 ? inner : body); });
}

void Lowering::filters(Items tests, const Action& body) {
  if (tests.empty()) return body();
  branch(*tests[0], [&] { filters(tests.subspan(1), body); });
}

Temp Lowering::attribute(const Syntax& expression) {
  const Override at(range_, blamed_range(expression, range_));
  return add_value(Op::GetAttr, {value(expression[0])}, expression[1].text).result;
}

Temp Lowering::call(const Syntax& expression) {
  const Syntax& callee = expression[0];
  const Override at(range_, callee.is(Kind::Attribute) ? blamed_range(callee, range_) : range_);
  Temps inputs;
  inputs.reserve(expression.size());
  inputs.push_back(value(callee));
  if (expression.size() == 1) {
    add_super_arguments(callee, inputs);
    return call(std::move(inputs));
  }
  if (sums_generator(expression)) return running_sum(inputs[0], expression[1]);
  std::vector<std::string> keywords;
  keywords.reserve(expression.size() - 1);
  for (const Syntax* argument : Items(expression.children).subspan(1)) {
    const bool is_plain = keywords.emplace_back(keyword_of(*argument)).empty();
    inputs.push_back(value(is_plain ? *argument : (*argument)[0]));
  }
  Node& node = add_value(Op::Call, std::move(inputs));
  node.keywords = std::move(keywords);
  return node.result;
}

void Lowering::add_super_arguments(const Syntax& callee, Temps& inputs) {
  if (!callee.is(Kind::Name) || callee.text != "super" || function_.parameters.empty()) return;
  // A `__class__` that is a plain local, or none at all, leaves `super` to report the fault.
  if (const Variable* owner = scope_->find("__class__"); owner != nullptr && owner->cell >= 0) {
    const Override outside_comprehensions(scope_, scope_->frame);
    inputs.push_back(load("__class__"));
    inputs.push_back(load(function_.parameters[0].name));
  }
}

Temp Lowering::field(const Syntax& field) {
  Temp shown = value(field[0]);
  if (field.text == "r") shown = helper("repr", {shown});
  if (field.text == "s") shown = helper("str", {shown});
  if (field.text == "a") shown = helper("ascii", {shown});
  return helper("format", {shown, field.optional(1) != nullptr ? value(field[1]) : constant("")});
}

Temp Lowering::join(const Syntax& string) {
  if (string.size() == 0) return constant("");
  if (string.size() == 1) return value(string[0]);
  return sequence(string.children, Operation::Join);
}

}  // namespace braze::frontend
