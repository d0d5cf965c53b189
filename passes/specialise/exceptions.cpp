#include "passes/specialise/exceptions.h"

#include <algorithm>
#include <utility>

#include "passes/specialise/attributes.h"
#include "passes/specialise/boxing.h"
#include "passes/specialise/calls.h"
#include "passes/specialise/classes.h"
#include "passes/specialise/dispatch.h"
#include "passes/specialise/interpreter.h"
#include "passes/specialise/join.h"
#include "passes/specialise/missing.h"

namespace braze::specialise {
namespace {

/// A program must not catch what Braze lacks, or it would take a path that PyTorch does not.
Handler* find_handler(Specialiser& s, bool is_unsupported) {
  for (auto handler = s.handlers.rbegin(); handler != s.handlers.rend(); ++handler) {
    if (!is_unsupported || s.frames[(*handler)->frame]->is_prelude()) return *handler;
  }
  return nullptr;
}

void go_to_handler(Specialiser& s, Handler& handler, const Abstract& exception) {
  if (handler.frame + 1 < s.frames.size()) {
    s.path.locals = s.frames[handler.frame + 1]->callers_locals;
  }
  s.path.result = exception;
  s.suspend(handler.raises);
}

void end_program(Specialiser& s, const std::string& type, const Abstract& message,
                 bool is_unsupported, const ir::Origin& origin) {
  if (s.constructing() || (is_unsupported && s.world.survey)) {
    throw Failure{{is_unsupported ? Error::Kind::Unsupported : Error::Kind::Program,
                   is_unsupported ? "" : type, message.known()->as_str(), ir::places_of(origin)}};
  }
  std::map<std::string, Value> attributes{{"type", is_unsupported ? "" : type}};
  if (is_unsupported) attributes["unsupported"] = true;
  s.builder().add(ir::Op::Raise, {box(s, message).operand}, {}, std::move(attributes)).origin =
      origin;
  s.path.block = nullptr;
}

Object* manager_class(Specialiser& s, const source::Node& with) {
  const auto exit = std::ranges::find(with.blocks[1], "_exit_with", &source::Node::name);
  const Abstract& manager = s.frame().temps[exit->inputs[0]];
  return manager.is_uncertain() || is_missing(manager) ? builtin_class(s, "object")
                                                       : class_of(s, manager);
}

/// Whether this is a `with` of one of the prelude's managers that do nothing, such as `no_grad`.
/// A handler round its body would turn each guard there into a branch.
bool is_inert_with(Specialiser& s, const source::Node& node) {
  return node.name == "with" && !find_in_class(s, manager_class(s, node), "_is_inert").is_unbound();
}

/// Whether a function returns anything but a literal None or False.
bool may_return_true(const source::Function& code) {
  if (code.complete) code.complete();
  bool may = false;
  const source::Node* last = nullptr;
  source::for_each_node(code.body, [&](const source::Node& node) {
    if (node.op == source::Op::Return) {
      may |= last->op != source::Op::Constant ||
             !(last->constant.is(Tag::None) || identical(last->constant, Value(false)));
    }
    last = &node;
  });
  return may;
}

/// Whether the manager of a `with` may swallow an exception.
bool may_swallow(Specialiser& s, const source::Node& with) {
  const Object* exit = find_in_class(s, manager_class(s, with), "__exit__").object();
  return exit == nullptr || !exit->code || may_return_true(*exit->code);
}

}  // namespace

void raise_error(Specialiser& s, const Error& error) {
  // An error with places comes from a tensor that construction computed, or from an import.
  if (s.constructing() && !error.places.empty() && s.handlers.empty()) throw Failure{error};
  const bool is_unsupported = error.kind == Error::Kind::Unsupported;
  const Abstract* type = s.world.builtins->contents.find(error.type);
  Handler* handler = find_handler(s, is_unsupported);
  if (handler == nullptr || type == nullptr) {
    const std::string where =
        error.places.empty() ? ""
                             : fmt::format(" ({}:{})", error.places[0].file, error.places[0].line);
    return end_program(s, error.type, Value(error.message + where), is_unsupported, s.origin());
  }
  const Abstract exception = call(s, *type, {{Value(error.message)}});
  if (Object* object = exception.object()) {
    object->raised_at = s.origin();
    object->is_unsupported = is_unsupported;
  }
  go_to_handler(s, *handler, exception);
}

void raise_exception(Specialiser& s, Abstract exception) {
  if (exception.object() != nullptr && exception.object()->is(Object::Kind::Class)) {
    exception = call(s, exception, {});
  }
  if (exception.is_uncertain()) {
    split(s, DispatchSite::Kind::General, "raise", {exception},
          [](Specialiser& inner, const Abstracts& certain) -> Abstract {
            raise_exception(inner, certain[0]);
            throw PathEnded{};
          });
    fail("RuntimeError", "an exception was raised, but did not end the call");
  }
  const Object* type = class_of(s, exception);
  if (!derives_from(type, builtin_class(s, "BaseException"))) {
    fail("TypeError", "exceptions must derive from BaseException");
  }
  Object* object = exception.object();
  if (object != nullptr && !object->raised_at) object->raised_at = s.origin();
  const bool is_unsupported = object != nullptr && object->is_unsupported;
  if (Handler* handler = find_handler(s, is_unsupported)) {
    return go_to_handler(s, *handler, exception);
  }
  end_program(s, type->name, call_helper(s, "str", {exception}), is_unsupported,
              object != nullptr ? object->raised_at : s.origin());
}

void raise_message(Specialiser& s, const std::string& type, const Abstract& message) {
  raise_exception(s, call_helper(s, type, {message}));
  throw PathEnded{};
}

void run_try(Specialiser& s, const source::Node& node) {
  if (is_inert_with(s, node)) return execute(s, node.blocks[0]);
  Handler handler{.frame = s.frames.size() - 1,
                  .catches = node.name.empty() || (node.name == "with" && may_swallow(s, node))};
  const std::string casting = s.path.casting;
  s.handlers.push_back(&handler);
  execute(s, node.blocks[0]);
  s.handlers.pop_back();
  // An exception leaves the `autocast` blocks on its way, which are inert.
  for (Path& raised : handler.raises) raised.casting = casting;

  std::vector<Path> ends;
  if (s.path.block != nullptr) ends.push_back(std::move(s.path));
  // Each class and place of an exception gets its own copy of the handler, where those are known.
  using Kind = std::tuple<const void*, const ir::Trace*, bool>;
  const auto kind_of = [](const Path& raised) {
    const Object* exception = raised.result.object();
    if (exception == nullptr) return Kind(&raised, nullptr, false);
    return Kind(exception->type, exception->raised_at.get(), exception->is_unsupported);
  };
  std::vector<std::vector<Path>> groups;
  std::map<Kind, std::size_t> places;
  for (Path& raised : handler.raises) {
    const std::size_t place = places.try_emplace(kind_of(raised), groups.size()).first->second;
    groups.resize(places.size());
    groups[place].push_back(std::move(raised));
  }
  for (std::vector<Path>& group : groups) {
    s.resume(group, &node.live_inside);
    s.frame().temps[node.result] = std::exchange(s.path.result, {});
    execute(s, node.blocks[1]);
    if (s.path.block != nullptr) ends.push_back(std::move(s.path));
  }
  s.frame().node = &node;
  join(s, std::move(ends), &node.live_after);
}

bool is_watched(const Specialiser& s) {
  return std::ranges::any_of(s.handlers, [&](const Handler* handler) {
    return handler->catches && !s.frames[handler->frame]->is_prelude();
  });
}

void forbid_handlers(Specialiser& s) {
  if (!s.constructing() && is_watched(s)) {
    unsupported("`try` round an operation that may raise at run time");
  }
}

}  // namespace braze::specialise
