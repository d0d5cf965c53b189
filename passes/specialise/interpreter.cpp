#include "passes/specialise/interpreter.h"

#include <algorithm>

#include "passes/specialise/attributes.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/classes.h"
#include "passes/specialise/exceptions.h"
#include "passes/specialise/generators.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/loops.h"
#include "passes/specialise/missing.h"
#include "passes/specialise/modules.h"
#include "passes/specialise/operations.h"
#include "passes/specialise/tensors.h"
#include "runtime/cancel.h"

namespace braze::specialise {
namespace {

using source::Node;
using source::Op;
using source::Scope;

Abstract load_global(Specialiser& s, const std::string& name) {
  Abstract value = read_entry(s, s.frame().globals, name);
  if (value.is_unbound()) return load_builtin(s, name);
  return value.is_uncertain() ? if_bound(s, value, [&] { return load_builtin(s, name); }) : value;
}

Abstract load(Specialiser& s, const Node& node) {
  const auto unset = [&]() -> Abstract {
    fail("UnboundLocalError", "variable '{}' is used before it is set", node.name);
  };
  switch (node.scope) {
    case Scope::Local: {
      const Abstract& value = s.path.locals[node.index];
      if (!value.is_uncertain()) return value.is_unbound() ? unset() : value;
      // The variable keeps what has been learned of it, so that its later uses share symbols.
      Abstract narrowed = if_bound(s, refine(s, value), unset);
      return s.path.locals[node.index] = std::move(narrowed);
    }
    case Scope::Cell: return if_bound(s, read_cell(s, s.frame().cells[node.index]), unset);
    case Scope::Class:
      return if_bound(s, read_entry(s, s.frame().class_table, node.name),
                      [&] { return load_global(s, node.name); });
    default: return load_global(s, node.name);
  }
}

void store(Specialiser& s, const Node& node, const Abstract& value) {
  switch (node.scope) {
    case Scope::Local: s.path.locals[node.index] = value; break;
    case Scope::Cell: write_cell(s, s.frame().cells[node.index], value); break;
    case Scope::Class: write_entry(s, s.frame().class_table, node.name, value); break;
    case Scope::Global: write_entry(s, s.frame().globals, node.name, value); break;
  }
}

Object* make_closure(Specialiser& s, const Node& node) {
  Object* function = make_function(s, node.function, s.frame().globals);
  for (const int cell : node.cells) function->cells.push_back(s.frame().cells[cell]);
  return function;
}

Abstract define_class(Specialiser& s, const Node& node, const Abstracts& inputs) {
  Abstracts bases;
  Arguments keywords;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (node.keywords[i].empty()) {
      bases.push_back(inputs[i]);
    } else {
      keywords.named.emplace_back(node.keywords[i], inputs[i]);
    }
  }
  Object* members = make_table(s);
  Object* type = make_class(s, node.name, bases, members);
  if (type->is(Object::Kind::Missing)) return type;
  type->globals = s.frame().globals;
  Frame body = make_frame(s, *make_closure(s, node));
  body.class_table = members;
  write_cell(s, body.cells[0], type);
  run_frame(s, body, {});
  announce_class(s, type, std::move(keywords));
  return type;
}

void run_if(Specialiser& s, const Node& node, const Abstract& value) {
  const Abstract condition = truth(s, value);
  if (const Value* known = condition.get_if<Value>()) {
    return execute(s, node.blocks[known->as_bool() ? 0 : 1]);
  }
  const auto arm = [&](int which) {
    return [&, which] {
      execute(s, node.blocks[which]);
      s.frame().node = &node;
      return Abstract();
    };
  };
  // The arm that raises goes first, as only the first can become a guard without a new block.
  if (!node.blocks[1].empty() && node.blocks[1].back().op == Op::Raise) {
    s.branch(negate(s, condition), arm(1), arm(0), &node.live_after);
  } else {
    s.branch(condition, arm(0), arm(1), &node.live_after);
  }
}

/// The node's result, if it has one.
Abstract run_node(Specialiser& s, const Node& node) {
  Frame& frame = s.frame();
  const auto input = [&](std::size_t i) -> const Abstract& { return frame.temps[node.inputs[i]]; };
  const auto inputs = [&] {
    Abstracts values;
    values.reserve(node.inputs.size());
    for (const source::Temp temp : node.inputs) values.push_back(frame.temps[temp]);
    return values;
  };
  switch (node.op) {
    case Op::Constant:
      if (node.constant.is(Tag::Tensor)) return view_of_constant(s, node.constant.as_tensor());
      return node.constant;
    case Op::Load: return load(s, node);
    case Op::Store: store(s, node, input(0)); break;
    case Op::Delete:
      load(s, node);
      store(s, node, {});
      break;
    case Op::GetAttr: return get_attribute(s, input(0), node.name);
    case Op::SetAttr: set_attribute(s, input(0), node.name, input(1)); break;
    case Op::Apply:
      if (node.operation == Operation::Helper) return call_helper(s, node.name, inputs());
      return apply(s, node.operation, inputs(), node.in_place);
    case Op::Call: return call_as_written(s, node.keywords, inputs());
    case Op::Unpack: return unpack(s, input(0), node.index, node.star);
    case Op::Function: {
      Object* function = make_closure(s, node);
      function->defaults = inputs();
      return function;
    }
    case Op::Class: return define_class(s, node, inputs());
    case Op::Import: return import_module(s, node.name);
    case Op::ImportFrom:
      if (node.name != "*") return import_from(s, input(0).object(), node.name);
      import_all(s, input(0).object());
      break;
    case Op::If: run_if(s, node, input(0)); break;
    case Op::Loop: run_loop(s, node); break;
    case Op::Break: s.suspend(frame.loop->breaks); break;
    case Op::Continue: s.suspend(frame.loop->continues); break;
    case Op::Return:
      s.path.result = frame.code->is_generator ? pause(s, nullptr, input(0)) : input(0);
      s.path.locals.clear();
      s.suspend(frame.returns);
      break;
    case Op::Yield:
      s.path.result = pause(s, &node, input(0));
      s.path.locals.clear();
      s.suspend(frame.returns);
      break;
    case Op::Raise: raise_exception(s, input(0)); break;
    case Op::Try: run_try(s, node); break;
    case Op::Unsupported: unsupported("{}", node.name);
  }
  return {};
}

Abstract run_or_defer(Specialiser& s, const Node& node) {
  if (!may_defer(s, node)) return run_node(s, node);
  return run_deferring(s, [&] { return run_node(s, node); });
}

/// Takes a generator's frame back to the Yield that is, or lies in, this node.
Abstract reenter(Specialiser& s, const Node& node) {
  Resumption& resumption = s.frame().resumption;
  if (node.op == Op::Yield) {
    resumption.point = 0;
    if (!resumption.thrown.is(Tag::None)) raise_exception(s, resumption.thrown);
    return resumption.sent;
  }
  const bool is_in_first = leads_to(node.blocks[0], resumption.point);
  if (node.op == Op::If || !is_in_first) {
    execute(s, node.blocks[is_in_first ? 0 : 1]);
    return {};
  }
  return run_node(s, node);
}

void take_step(Specialiser& s) {
  // Some seconds of Python. What makes tensors earns more, so no model is too large for this.
  constexpr std::int64_t kMostSteps = 50'000'000;
  constexpr std::int64_t kStepsForNode = 1000;
  if (++s.steps > kMostSteps + kStepsForNode * s.nodes) {
    s.give_up(
        {Error::Kind::Program, "RuntimeError",
         fmt::format("this passes the limit of {} steps of Python while compiling", kMostSteps)});
  }
  if (runtime::Watch().is_cancelled()) s.give_up(runtime::cancellation());
}

}  // namespace

void execute(Specialiser& s, const source::Block& block) {
  Frame& frame = s.frame();
  s.guarded([&] {
    for (const Node& node : block) {
      if (s.path.block == nullptr) return;
      const int point = frame.resumption.point;
      if (point != 0 && !leads_to(node, point)) continue;
      frame.node = &node;
      frame.sites = 0;
      take_step(s);
      Abstract result = point != 0 ? reenter(s, node) : run_or_defer(s, node);
      if (node.result >= 0 && s.path.block != nullptr) {
        frame.temps[node.result] = refine(s, std::move(result));
      }
    }
  });
}

Abstract load_builtin(Specialiser& s, const std::string& name) {
  if (const Abstract* value = s.world.builtins->contents.find(name)) return *value;
  if (s.frames.empty()) fail("NameError", "name '{}' is not defined", name);
  // A helper of `builtins` may be needed while the file that defines it is still running.
  if (Abstract own = read_entry(s, s.frame().globals, name);
      s.frame().is_prelude() && !own.is_unbound()) {
    return own;
  }
  Object variables;
  source::for_each_node(s.frame().code->body, [&](const Node& node) {
    if (node.op == Op::Store) variables.contents.set(node.name, none());
  });
  for (const source::Parameter& parameter : s.frame().code->parameters) {
    variables.contents.set(parameter.name, none());
  }
  fail("NameError", "name '{}' is not defined{}", name,
       suggestion(name, {&variables, s.frame().globals, s.world.builtins}));
}

}  // namespace braze::specialise
