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
#include "passes/specialise/operations.h"
#include "passes/specialise/parameters.h"
#include "passes/specialise/scalars.h"
#include "runtime/stack.h"

namespace braze::specialise {
namespace {

using Kind = Object::Kind;
using SiteKind = DispatchSite::Kind;

/// Twice Python's limit, as a module's call takes a frame of the prelude too.
constexpr std::size_t kMaxFrames = 2000;
/// After this much work, a recursion is left to run time even if its arguments are known.
constexpr std::int64_t kRecursionSteps = 2'000'000;

constexpr std::int64_t kMostNodes = 100'000;
constexpr int kMostCopies = 256;

/// Inlining recurses on the caller's stack, which may be small.
constexpr std::size_t kStackReserve = std::size_t{256} << 10;

/// A call laid flat, as `split` and `dispatch` take it.
struct FlatCall {
  FlatCall(const Abstract& callee, const Arguments& arguments)
      : keywords(arguments.positional.size()), values{callee} {
    values.insert(values.end(), arguments.positional.begin(), arguments.positional.end());
    for (const auto& [keyword, value] : arguments.named) {
      keywords.push_back(keyword);
      values.push_back(value);
    }
  }

  std::vector<std::string> keywords;
  Abstracts values;
};

std::string name_of_call(const std::vector<std::string>& keywords) {
  std::string name = "call";
  for (const std::string& keyword : keywords) name += "," + keyword;
  return name;
}

Computation calling(const std::vector<std::string>& keywords) {
  return [keywords](Specialiser& s, Abstracts values) {
    return call_as_written(s, keywords, std::move(values));
  };
}

Abstract split_call(Specialiser& s, SiteKind kind, FlatCall flat) {
  return split(s, kind, name_of_call(flat.keywords), std::move(flat.values),
               calling(flat.keywords));
}

Abstract dispatch_call(Specialiser& s, SiteKind kind, const FlatCall& flat) {
  return dispatch(s, kind, name_of_call(flat.keywords), flat.values, calling(flat.keywords));
}

bool holds_uncertain(Specialiser& s, const Abstract& value, int depth = 0) {
  const Abstracts* items = depth < 3 ? static_items(s, value) : nullptr;
  return value.is_uncertain() ||
         (items != nullptr && std::ranges::any_of(*items, [&](const Abstract& item) {
            return holds_uncertain(s, item, depth + 1);
          }));
}

/// Splits a call on an item of one of its lists that may have a few types, as in `cat([state, x])`,
/// if the types of all such items make few combinations. A dispatch would lose the result's type.
std::optional<Abstract> split_on_item(Specialiser& s, const FlatCall& flat) {
  // Ahead of time, the alternative is to refuse.
  const std::size_t most_combinations = s.world.is_closed ? 256 : 8;
  std::size_t combinations = 1;
  std::size_t list = 0;
  std::size_t position = 0;
  for (std::size_t i = 0; i < flat.values.size(); ++i) {
    const Abstracts* items = static_items(s, flat.values[i]);
    for (std::size_t j = 0; items != nullptr && j < items->size(); ++j) {
      if (!(*items)[j].is_uncertain()) continue;
      const Forms& forms = (*items)[j].boxed()->forms;
      combinations *= forms.options.size();
      if (forms.any || combinations > most_combinations) return std::nullopt;
      std::tie(list, position) = std::pair(i, j);
    }
  }
  if (combinations == 1) return std::nullopt;
  Abstracts values = flat.values;
  values.push_back((*static_items(s, values[list]))[position]);
  return split(s, SiteKind::Operator, "item", std::move(values),
               [keywords = flat.keywords, list, position](Specialiser& inner, Abstracts certain) {
                 Abstracts items = *static_items(inner, certain[list]);
                 items[position] = certain.back();
                 certain.pop_back();
                 const TupleObject* tuple = certain[list].tuple();
                 certain[list] = tuple != nullptr ? tuple_of(std::move(items), tuple->type)
                                                  : make_list(inner, std::move(items));
                 return call_as_written(inner, keywords, std::move(certain));
               });
}

/// Branches on an argument that is a bool or has few values, such as the rank of a tensor that has
/// two. Unlike a dispatch, that keeps the result's type.
std::optional<Abstract> branch_on_argument(Specialiser& s, const FlatCall& flat) {
  constexpr std::int64_t kMostValues = 4;
  const auto open = std::ranges::find_if(flat.values, [](const Abstract& value) {
    const Sym* number = value.get_if<Sym>();
    if (number == nullptr) return value.get_if<Flag>() != nullptr;
    const ir::Interval range = number->range();
    return !number->is_constant() && range.is_bounded() && range.high - kMostValues < range.low;
  });
  if (open == flat.values.end()) return std::nullopt;
  const auto with = [&](const Value& known) {
    Abstracts values = flat.values;
    values[open - flat.values.begin()] = known;
    return call_as_written(s, flat.keywords, std::move(values));
  };
  const Sym* number = open->get_if<Sym>();
  if (number == nullptr) {
    return s.branch(*open, [&] { return with(true); }, [&] { return with(false); });
  }
  const std::function<Abstract(std::int64_t)> from = [&](std::int64_t value) {
    if (value == number->range().high) return with(value);
    return s.branch(
        compare(s, Operation::Eq, *number, value), [&] { return with(value); },
        [&] { return from(value + 1); });
  };
  return from(number->range().low);
}

bool has_run_time_list(const Arguments& arguments) {
  const auto is_one = [](const Abstract& value) {
    return value.boxed() != nullptr && value.is(Tag::List);
  };
  return std::ranges::any_of(arguments.positional, is_one) ||
         std::ranges::any_of(arguments.named, is_one,
                             [](const auto& named) { return named.second; });
}

/// Runs an operator, or an intrinsic like one, once all its arguments have known types.
template <class Run>
Abstract as_operator(Specialiser& s, const Abstract& callee, Arguments& arguments, const Run& run) {
  if (s.constructing()) return run();
  const auto is_open = [&](const Abstract& value) { return holds_uncertain(s, value); };
  if (std::ranges::any_of(arguments.positional, is_open) ||
      std::ranges::any_of(arguments.named,
                          [&](const auto& named) { return is_open(named.second); })) {
    FlatCall flat(callee, arguments);
    if (any_uncertain(flat.values, flat.values.size())) {
      return split_call(s, SiteKind::Operator, std::move(flat));
    }
    const std::optional<Abstract> result = split_on_item(s, flat);
    return result ? *result : dispatch_call(s, SiteKind::Operator, flat);
  }
  // The operator that a dispatch was made for cannot be dispatched on again, unless that dispatch
  // did not know its callee, and so has left the lists among the arguments unopened.
  if (s.operator_site || (s.frames.empty() && !has_run_time_list(arguments))) return run();
  const Site site = s.next_site();
  if (s.decisions->dispatched.contains(site)) {
    const FlatCall flat(callee, arguments);
    const std::optional<Abstract> result = branch_on_argument(s, flat);
    return result ? *result : dispatch_call(s, SiteKind::Operator, flat);
  }
  s.operator_site = site;
  const auto leave = [](Specialiser* inside) { inside->operator_site.reset(); };
  const std::unique_ptr<Specialiser, decltype(leave)> scope(&s, leave);
  return run();
}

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
    return split_call(s, SiteKind::General, {callee, arguments});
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
    return dispatch_call(s, SiteKind::General, {function, arguments});
  }
  return run_function(s, *function, std::move(values));
}

}  // namespace

Abstract call(Specialiser& s, const Abstract& callee, Arguments arguments) {
  if (callee.is_uncertain()) return split_call(s, SiteKind::General, {callee, arguments});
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
    if (keywords[i] == "*" && static_items(s, value) == nullptr) {
      value = call_helper(s, "tuple", {value});
    }
    if (keywords[i] == "*" && value.tuple() != nullptr && value.tuple()->type != nullptr) {
      value = call_helper(s, "tuple", {value});
    }
    is_open |= keywords[i].starts_with('*') && value.is_uncertain();
  }
  if (is_open) {
    return split(s, SiteKind::General, name_of_call(keywords), std::move(values),
                 calling(keywords));
  }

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
