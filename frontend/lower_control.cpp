#include <algorithm>

#include "frontend/lowering.h"

namespace braze::frontend {

void Lowering::loop(Temps inputs, const Action& body, const Syntax* otherwise) {
  Region region{.outer = region_, .is_loop = true};
  if (otherwise != nullptr) {
    region.flag = hidden(".finished");
    store(region.flag, constant(true));
  }
  Block block = build([&] {
    const Override<const Region*> innermost(innermost_loop_, &region);
    const Override inside(region_, &region);
    body();
  });
  add(Op::Loop, std::move(inputs)).blocks.push_back(std::move(block));
  if (otherwise != nullptr) branch(load(region.flag), [&] { statement(otherwise); });
}

void Lowering::for_each(Temp iterable, const Syntax& target, const Action& body,
                        const Syntax* otherwise) {
  for_each(
      iterable,
      [&](Temp item) {
        assign(target, item);
        body();
      },
      otherwise);
}

void Lowering::for_each(Temp iterable, const std::function<void(Temp)>& body,
                        const Syntax* otherwise) {
  const Temp items = apply(Operation::Sequence, {iterable});
  const Hidden counter = hidden(".position");
  store(counter, constant(0));
  const auto trip = [&] {
    const Temp position = load(counter);
    branch(apply(Operation::Lt, {position, apply(Operation::Len, {items})}), {},
           [&] { add(Op::Break); });
    const Temp item = apply(Operation::ItemAt, {items, position});
    store(counter, apply(Operation::Add, {position, constant(1)}));
    body(item);
  };
  loop({items}, trip, otherwise);
}

Lowering::Temp Lowering::walked(const Syntax& iterable) {
  // The body of a `for` may change the lists that these walk, so there they give views, not copies.
  const auto is_plain = [](const Syntax* part) {
    return !part->is(Kind::Starred) && !part->is(Kind::DoubleStarred);
  };
  const bool may_be_view = iterable.is(Kind::Call) && iterable[0].is(Kind::Name) &&
                           !iterable.range.file->is_prelude &&
                           (iterable[0].text == "enumerate" || iterable[0].text == "zip" ||
                            iterable[0].text == "reversed") &&
                           std::ranges::all_of(iterable.children, is_plain);
  if (!may_be_view) return value(iterable);
  const Override at(range_, iterable.range);
  Temps inputs;
  Temps named;
  for (const Syntax* part : iterable.children) {
    if (part->is(Kind::Keyword)) {
      named.insert(named.end(), {constant(std::string(part->text)), value((*part)[0])});
    } else {
      inputs.push_back(walked(*part));
    }
  }
  inputs.insert(inputs.begin() + 1, apply(Operation::Dict, std::move(named)));
  return helper("_call_for_loop", std::move(inputs));
}

void Lowering::while_loop(const Syntax& statement) {
  const Items tests = statement[0].is(Kind::And) ? Items(statement[0].children)
                                                 : Items(statement.children).first(1);
  const auto trip = [&] {
    for (const Syntax* test : tests) branch(*test, {}, [&] { add(Op::Break); });
    this->statement(&statement[1]);
  };
  loop({}, trip, statement.optional(2));
}

void Lowering::clean_up_to(const Region* target) {
  Region* unflagged = region_;
  for (Region* region = region_; region != target; region = region->outer) {
    if (!region->cleanup) continue;
    for (; unflagged != region->outer; unflagged = unflagged->outer) {
      if (unflagged->is_loop) continue;
      if (unflagged->flag.slot < 0) unflagged->flag = hidden(".leaving");
      store(unflagged->flag, constant(true));
    }
    const Override outside(region_, region->outer);
    region->cleanup();
  }
}

void Lowering::jump(Op op) {
  const Region* target = region_;
  while (!target->is_loop) target = target->outer;
  // Break and Continue reach only the innermost Loop, but a cleanup that a `return` copied may lie
  // in loops that it knows nothing of.
  if (target != innermost_loop_) {
    unsupported("leaving a 'finally' block by 'break' or 'continue' while returning from a loop");
    return;
  }
  clean_up_to(target);
  if (op == Op::Break && target->flag.slot >= 0) store(target->flag, constant(false));
  add(op);
}

void Lowering::return_value(Temp value) {
  clean_up_to(nullptr);
  add(Op::Return, {value});
}

/// A Try. Each jump out of its body runs a copy of `cleanup` first.
void Lowering::guard(std::string_view name, const Action& body,
                     const std::function<void(Temp)>& handler, const Action& cleanup) {
  Region region{.outer = region_, .cleanup = cleanup};
  const Temp exception = function_.temps++;
  std::vector<Block> blocks(2);
  blocks[0] = build([&] {
    const Override inside(region_, &region);
    body();
  });
  const bool has_flag = region.flag.slot >= 0;
  blocks[1] = build([&] {
    if (has_flag) branch(load(region.flag), [&] { add(Op::Raise, {exception}); });
    const Override handling(exception_, exception);
    handler(exception);
  });
  if (has_flag) store(region.flag, constant(false));
  Node& node = add(Op::Try, {}, name);
  node.result = exception;
  node.blocks = std::move(blocks);
}

void Lowering::try_except(const Syntax& statement) {
  const Syntax* otherwise = statement.optional(2);
  const Hidden succeeded = otherwise != nullptr ? hidden(".succeeded") : Hidden();
  if (otherwise != nullptr) store(succeeded, constant(true));
  guard(
      "", [&] { this->statement(&statement[0]); },
      [&](Temp exception) {
        if (otherwise != nullptr) store(succeeded, constant(false));
        handle(&statement[1], exception);
      });
  if (otherwise != nullptr) branch(load(succeeded), [&] { this->statement(otherwise); });
}

void Lowering::handle(const Syntax* handler, Temp exception) {
  if (handler == nullptr) {
    add(Op::Raise, {exception});
    return;
  }
  const Syntax& clause = *handler;
  const Override at(range_, clause.range);
  const auto run = [&] {
    if (clause.optional(1) != nullptr) assign(clause[1], exception);
    statement(&clause[2]);
  };
  if (clause.optional(0) == nullptr) return run();
  branch(helper("isinstance", {exception, value(clause[0])}), run,
         [&] { handle(clause.optional(3), exception); });
}

void Lowering::try_finally(const Syntax& statement) {
  const Action cleanup = [&] { this->statement(&statement[1]); };
  const auto handler = [&](Temp exception) {
    cleanup();
    add(Op::Raise, {exception});
  };
  guard("finally", [&] { this->statement(&statement[0]); }, handler, cleanup);
  cleanup();
}

void Lowering::with(const Syntax& statement) {
  const Override at(range_, statement[0].range);
  const Temp manager = value(statement[0]);
  const Temp entered = call({add_value(Op::GetAttr, {manager}, "__enter__").result});
  const Action exit = [&] {
    const Override at_manager(range_, statement[0].range);
    const Temp none = constant({});
    call({add_value(Op::GetAttr, {manager}, "__exit__").result, none, none, none});
  };
  const Hidden succeeded = hidden(".succeeded");
  store(succeeded, constant(true));
  const auto body = [&] {
    if (statement.optional(1) != nullptr) assign(statement[1], entered);
    this->statement(&statement[2]);
  };
  const auto handler = [&](Temp exception) {
    branch(helper("_exit_with", {manager, exception}), {}, [&] { add(Op::Raise, {exception}); });
    store(succeeded, constant(false));
  };
  guard("with", body, handler, exit);
  branch(load(succeeded), exit);
}

}  // namespace braze::frontend
