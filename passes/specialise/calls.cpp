#include "passes/specialise/calls.h"

#include <algorithm>
#include <utility>

#include "passes/specialise/attributes.h"
#include "passes/specialise/classes.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/dispatch.h"
#include "passes/specialise/generators.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/interpreter.h"
#include "passes/specialise/missing.h"
#include "passes/specialise/modules.h"
#include "passes/specialise/open_calls.h"
#include "passes/specialise/operations.h"
#include "passes/specialise/parameters.h"
#include "passes/specialise/shortcuts.h"
#include "runtime/stack.h"

namespace braze::specialise {
namespace {

using Kind = Object::Kind;

/// Twice Python's limit, as a module's call takes a frame of the prelude too.
constexpr std::size_t kMaxFrames = 2000;
/// After this much work, a recursion is left to run time even if its arguments are known.
constexpr std::int64_t kRecursionSteps = 2'000'000;

constexpr std::int64_t kMostNodes = 100'000;
constexpr int kMostCopies = 256;

/// Inlining recurses on the caller's stack, which may be small.
constexpr std::size_t kStackReserve = std::size_t{256} << 10;

Abstract call_intrinsic(Specialiser& s, Object* callee, Arguments& arguments) {
  using Takes = Intrinsic::Takes;
  const Intrinsic& intrinsic = *callee->intrinsic;
  const std::ptrdiff_t count = std::ssize(arguments.positional);
  if (!arguments.named.empty() || count < intrinsic.min_arguments ||
      count > intrinsic.max_arguments) {
    fail("TypeError", "{}() takes {} positional arguments, but got {} and {} by keyword",
         intrinsic.name, intrinsic.min_arguments, count, arguments.named.size());
  }
  for (Abstract& argument : arguments.positional) argument = refine(s, std::move(argument));
  const auto run = [&] { return intrinsic.call(s, arguments.positional); };
  if (intrinsic.takes == Takes::KnownTypes) return as_operator(s, callee, arguments, run);
  if (any_uncertain(arguments.positional, static_cast<std::size_t>(intrinsic.takes))) {
    return split_call(s, callee, arguments);
  }
  return run();
}

/// Whether inlining might never end: the function is under way with arguments of the same kind, and
/// has got here through a branch that is taken at run time.
bool is_open_recursion(const Specialiser& s, const Object& function, const Abstracts& values) {
  const auto same_kind = [](const Abstract& a, const Abstract& b) {
    const auto is_fixed = [](const Abstract& value) {
      return value.object() != nullptr && value.object()->generation == 0;
    };
    return identical(a, b) || (!is_fixed(a) && !is_fixed(b));
  };
  return std::ranges::any_of(s.frames, [&](const Frame* frame) {
    return frame->code == function.code.get() &&
           (frame->entered != s.path.block || s.steps > kRecursionSteps) &&
           (frame->is_prelude() || std::ranges::equal(frame->arguments, values, same_kind));
  });
}

/// Once the graph is huge, a function that has been inlined many times stays a call.
bool is_over_budget(Specialiser& s, const Object& function) {
  return ++s.inlined[function.code.get()] > kMostCopies && s.nodes > kMostNodes &&
         !s.frames.empty() && !s.world.is_closed;
}

Abstract run_function(Specialiser& s, const Object& function, Abstracts locals) {
  if (function.code->complete) function.code->complete();
  if (function.code->is_generator) return make_generator(s, function, std::move(locals));
  Frame frame = make_frame(s, function);
  return run_frame(s, frame, std::move(locals));
}

Abstract keywords_of(Specialiser& s, const Arguments& arguments) {
  Abstract named = make_dict(s);
  for (const auto& [name, value] : arguments.named) set_item(s, named, Value(name), value);
  return named;
}

/// The prelude chooses the dtypes of the arguments. The operator's own formula is not cast.
Abstract call_with_casts(Specialiser& s, Object* function, const Arguments& arguments) {
  const std::string casting = std::exchange(s.path.casting, {});
  Abstract result =
      call(s, module_attribute(s, import_module(s, "torch._support.casting"), "call"),
           {{Value(casting), function, tuple_of(arguments.positional), keywords_of(s, arguments)}});
  s.path.casting = casting;
  return result;
}

Abstract call_function(Specialiser& s, Object* function, Arguments& arguments) {
  if (function->is_operator) {
    if (!s.path.casting.empty()) return call_with_casts(s, function, arguments);
    const auto out =
        std::ranges::find(arguments.named, "out",
                          [](const auto& named) -> const std::string& { return named.first; });
    if (out != arguments.named.end() &&
        std::ranges::count(function->code->parameters, "out", &source::Parameter::name) == 0) {
      const Abstract target = out->second;
      arguments.named.erase(out);
      if (target.is(Tag::None)) return call(s, function, std::move(arguments));
      const Abstract named = keywords_of(s, arguments);
      return call(s, module_attribute(s, import_module(s, "torch"), "_call_with_out"),
                  {{function, target, tuple_of(std::move(arguments.positional)), named}});
    }
    return as_operator(s, function, arguments, [&] {
      Abstracts values = bind_parameters(s, *function, std::move(arguments));
      check_schema(s, *function, values);
      return run_function(s, *function, std::move(values));
    });
  }
  // The prelude recurs only over the structure of values, which has no end only if they are boxed.
  const bool may_not_end =
      !function->code->range.file->is_prelude ||
      (!arguments.positional.empty() && arguments.positional[0].boxed() != nullptr &&
       std::ranges::count(s.frames, function->code.get(), &Frame::code) > 2);
  if (s.constructing() || !may_not_end) {
    return run_function(s, *function, bind_parameters(s, *function, std::move(arguments)));
  }
  Abstracts values = bind_parameters(s, *function, arguments);
  if (is_open_recursion(s, *function, values) || is_over_budget(s, *function)) {
    return dispatch_call(s, function, arguments);
  }
  return run_function(s, *function, std::move(values));
}

}  // namespace

Abstract call(Specialiser& s, const Abstract& callee, Arguments arguments) {
  if (callee.is_uncertain()) return split_call(s, callee, arguments);
  Object* object = callee.object();
  switch (object != nullptr ? object->kind : Kind::Instance) {
    case Kind::Function: return call_function(s, object, arguments);
    case Kind::Intrinsic: return call_intrinsic(s, object, arguments);
    case Kind::Class: return instantiate(s, object, arguments);
    case Kind::Missing: return call_missing(s, object, arguments);
    case Kind::Method:
      arguments.positional.insert(arguments.positional.begin(), object->receiver);
      return call(s, object->function, std::move(arguments));
    default: {
      Object* type = class_of(s, callee);
      const Abstract method = find_in_class(s, type, "__call__");
      if (method.is_unbound()) fail("TypeError", "'{}' object is not callable", type->name);
      return call(s, bind_member(s, method, "__call__", callee, type), std::move(arguments));
    }
  }
}

Abstract call_helper(Specialiser& s, const std::string& name, Abstracts arguments) {
  return call(s, load_builtin(s, name), {std::move(arguments)});
}

Abstract call_method(Specialiser& s, const Abstract& receiver, const std::string& name,
                     Abstracts arguments) {
  Object* type = class_of(s, receiver);
  const Abstract method = find_in_class(s, type, name);
  if (method.is_unbound() || method.is(Tag::None)) return {};
  if (method.object() == nullptr || method.object()->is(Kind::Instance)) {
    return call(s, bind_member(s, method, name, receiver, type), {std::move(arguments)});
  }
  arguments.insert(arguments.begin(), receiver);
  return call(s, method, {std::move(arguments)});
}

Abstract call_as_written(Specialiser& s, const std::vector<std::string>& keywords,
                         Abstracts values) {
  bool is_open = false;
  for (std::size_t i = 0; i < keywords.size(); ++i) {
    Abstract& value = values[i + 1];
    if (keywords[i] == "*" && (static_items(s, value) == nullptr || !is_plain_container(value))) {
      value = call_helper(s, "tuple", {value});
    }
    is_open |= keywords[i].starts_with('*') && value.is_uncertain();
  }
  if (is_open) return split_as_written(s, keywords, std::move(values));

  Arguments arguments;
  arguments.positional.reserve(keywords.size() + 1);
  for (std::size_t i = 0; i < keywords.size(); ++i) {
    Abstract& value = values[i + 1];
    if (keywords[i].empty()) {
      arguments.positional.push_back(std::move(value));
    } else if (keywords[i] == "*") {
      const Abstracts& items = *static_items(s, value);
      arguments.positional.insert(arguments.positional.end(), items.begin(), items.end());
    } else if (keywords[i] == "**") {
      const Abstract names =
          value.is(Tag::Dict) ? keys_of(s, value) : call_helper(s, "list", {value});
      if (static_items(s, names) == nullptr) s.demand(value, "the set of keyword arguments");
      for (const Abstract& name : Abstracts(*static_items(s, names))) {
        if (!name.known() || !name.is(Tag::Str)) fail("TypeError", "keywords must be strings");
        arguments.named.emplace_back(name.known()->as_str(),
                                     apply(s, Operation::GetItem, {value, name}));
      }
    } else {
      arguments.named.emplace_back(keywords[i], std::move(value));
    }
  }
  return call(s, values[0], std::move(arguments));
}

Object* make_function(Specialiser& s, std::shared_ptr<const source::Function> code,
                      Object* globals) {
  Object* function = s.allocate(Kind::Function);
  function->name = code->name;
  function->code = std::move(code);
  function->globals = globals;
  return function;
}

Frame make_frame(Specialiser& s, const Object& function) {
  const source::Function& code = *function.code;
  Frame frame{.code = &code,
              .globals = function.globals,
              .temps = Abstracts(code.temps),
              .entered = s.path.block,
              .context = s.next_site()};
  for (int i = 0; i < code.own_cells; ++i) {
    frame.cells.push_back(make_list(s, {Abstract()}, nullptr, &code));
  }
  frame.cells.insert(frame.cells.end(), function.cells.begin(), function.cells.end());
  return frame;
}

Abstract run_frame(Specialiser& s, Frame& frame, Abstracts locals) {
  const source::Function& code = *frame.code;
  // The prelude gets a little more room, in which to make the exception.
  const std::size_t kept_back = frame.is_prelude() ? kStackReserve / 2 : kStackReserve;
  if (s.frames.size() >= kMaxFrames + (frame.is_prelude() ? 100 : 0)) {
    fail("RecursionError", "maximum recursion depth exceeded: the limit is {} calls", kMaxFrames);
  }
  if (runtime::stack_left() < kept_back) {
    fail("RecursionError", "maximum recursion depth exceeded for this thread's stack");
  }
  if (!frame.is_prelude()) frame.arguments = locals;
  locals.resize(code.locals);
  frame.callers_locals = std::exchange(s.path.locals, std::move(locals));

  s.frames.push_back(&frame);
  execute(s, code.body);
  s.resume(frame.returns, nullptr);
  s.frames.pop_back();

  if (s.path.block == nullptr) throw PathEnded{};
  s.path.locals = std::move(frame.callers_locals);
  return std::exchange(s.path.result, {});
}

}  // namespace braze::specialise
