#include "frontend/lowering.h"

namespace braze::frontend {

void Lowering::statement(const Syntax* statement) {
  if (statement == nullptr) return;
  const Syntax& s = *statement;
  const Override at(range_, s.range);
  if (s.is_async && !s.is(Kind::Function)) {
    unsupported(s.is(Kind::For) ? "'async for'" : "'async with'");
    return;
  }
  switch (s.kind) {
    case Kind::Group:
      for (const Syntax* child : s.children) this->statement(child);
      return;
    case Kind::Pass:
    case Kind::Global:
    case Kind::Nonlocal:
    case Kind::String:
    case Kind::Singleton: return;
    case Kind::Assign: {
      const Temp assigned = value(s[0]);
      for (const Syntax* target : Items(s.children).subspan(1)) assign(*target, assigned);
      return;
    }
    case Kind::AugAssign: return augmented_assignment(s);
    case Kind::AnnAssign: return annotated_assignment(s);
    case Kind::Delete: return remove(s[0]);
    case Kind::Import: return import(s);
    case Kind::ImportFrom: return import_from(s);
    case Kind::Function:
    case Kind::Class: return definition(s);
    case Kind::If:
      return branch(s[0], [&] { this->statement(&s[1]); }, [&] { this->statement(s.optional(2)); });
    case Kind::While: return while_loop(s);
    case Kind::For:
      return for_each(walked(s[1]), s[0], [&] { this->statement(&s[2]); }, s.optional(3));
    case Kind::Break: return jump(Op::Break);
    case Kind::Continue: return jump(Op::Continue);
    case Kind::Return: return return_value(value_or_none(s.optional(0)));

    case Kind::Assert: return assertion(s);
    case Kind::Raise: return raise(s);
    case Kind::Try: return try_except(s);
    case Kind::Finally: return try_finally(s);
    case Kind::With: return with(s);
    case Kind::Match: return cases(&s[1], value(s[0]));
    default: value(s);
  }
}

void Lowering::assign(const Syntax& target, Temp value) {
  const Override at(range_, target.range);
  switch (target.kind) {
    case Kind::Name: store(target.text, value); break;
    case Kind::Attribute: add(Op::SetAttr, {this->value(target[0]), value}, target[1].text); break;
    case Kind::Subscript:
      apply(Operation::SetItem, {this->value(target[0]), this->value(target[1]), value});
      break;
    case Kind::Starred: assign(target[0], value); break;
    default: {
      const Temp items = unpacked(target, value);
      for (int i = 0; std::cmp_less(i, target.size()); ++i) {
        assign(target[i], apply(Operation::ItemAt, {items, constant(i)}));
      }
    }
  }
}

ir::source::Temp Lowering::unpacked(const Syntax& targets, Temp value) {
  Node& node = add_value(Op::Unpack, {value});
  node.index = static_cast<int>(targets.size());
  for (int i = 0; i < node.index; ++i) {
    if (targets[i].is(Kind::Starred)) node.star = i;
  }
  return node.result;
}

void Lowering::augmented_assignment(const Syntax& statement) {
  const auto update = [&](Temp old) {
    const Temp result = apply(operation_of(statement.text), {old, value(statement[1])});
    block_->back().in_place = true;
    return result;
  };
  const Syntax& target = statement[0];
  if (target.is(Kind::Name)) return store(target.text, update(value(target)));
  const Temp owner = value(target[0]);
  if (target.is(Kind::Attribute)) {
    const std::string_view name = target[1].text;
    add(Op::SetAttr, {owner, update(add_value(Op::GetAttr, {owner}, name).result)}, name);
  } else {
    const Temp key = value(target[1]);
    apply(Operation::SetItem, {owner, key, update(apply(Operation::GetItem, {owner, key}))});
  }
}

void Lowering::annotated_assignment(const Syntax& statement) {
  const Syntax& target = statement[0];
  if (statement.optional(1) != nullptr) assign(target, value(statement[1]));
  if (scope_->kind == Scope::Kind::Class && target.is(Kind::Name)) {
    helper("_annotate", {load("__annotations__"), constant(std::string(target.text)),
                         constant(std::string(statement.text))});
  }
}

void Lowering::remove(const Syntax& target) {
  const Override at(range_, target.range);
  switch (target.kind) {
    case Kind::Name: refer(add(Op::Delete, {}, target.text), scope_->find(target.text)); break;
    case Kind::Attribute:
      helper("delattr", {value(target[0]), constant(std::string(target[1].text))});
      break;
    case Kind::Subscript: apply(Operation::DelItem, {value(target[0]), value(target[1])}); break;
    default:
      for (const Syntax* item : target.children) remove(*item);
  }
}

void Lowering::import(const Syntax& statement) {
  Temp module = add_value(Op::Import, {}, statement.text).result;
  if (const Syntax* package = statement.optional(1)) {
    module = add_value(Op::Import, {}, package->text).result;
  }
  store(statement[0].text, module);
}

void Lowering::import_from(const Syntax& statement) {
  const Temp module = add_value(Op::Import, {}, statement.text).result;
  for (const Syntax* alias : statement.children) {
    const Override at(range_, alias->range);
    const Temp imported = add_value(Op::ImportFrom, {module}, alias->text).result;
    if (const Syntax* variable = alias->optional(0)) store(variable->text, imported);
  }
}

void Lowering::assertion(const Syntax& statement) {
  branch(statement[0], {}, [&] {
    Temps message;
    if (statement.optional(1) != nullptr) message.push_back(value(statement[1]));
    add(Op::Raise, {helper("AssertionError", std::move(message))});
  });
}

void Lowering::raise(const Syntax& statement) {
  Temp exception = statement.optional(0) != nullptr ? value(statement[0]) : exception_;
  if (exception < 0) {
    exception = helper("RuntimeError", {constant("No active exception to reraise")});
  }
  add(Op::Raise, {exception});
}

Lowering::Temp Lowering::pause(Temp yielded) {
  Node& node = add_value(Op::Yield, {yielded});
  node.index = ++function_.yields;
  return node.result;
}

Lowering::Temp Lowering::yield(const Syntax& expression) {
  const Temp operand = value_or_none(expression.optional(0));
  if (expression.is(Kind::Yield)) return pause(operand);
  for_each(operand, [&](Temp item) {
    const Temp sent = pause(item);
    branch(apply(Operation::Is, {sent, constant({})}), {},
           [&] { unsupported("sending a value through 'yield from'"); });
  });
  return helper("_returned_by", {operand});
}

}  // namespace braze::frontend
