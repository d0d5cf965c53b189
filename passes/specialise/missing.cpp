#include "passes/specialise/missing.h"

#include <algorithm>

#include "passes/specialise/construction.h"
#include "passes/specialise/heap.h"

namespace braze::specialise {
namespace {

using Kind = Object::Kind;
using source::Op;

/// The name of what stands for a result during a survey, once its cause has been reported.
constexpr std::string_view kReported = "<reported>";

/// Whether code that is skipped could not have changed the value in a way that matters.
bool is_inert(Specialiser& s, const Abstract& value, int depth = 0) {
  const auto all = [&](const Abstracts& items) {
    return depth < 4 &&
           std::ranges::all_of(
               items, [&](const Abstract& item) { return is_inert(s, item, depth + 1); });
  };
  if (const TupleObject* tuple = value.tuple()) return all(tuple->items);
  Object* object = value.object();
  if (object == nullptr) return value.known().has_value();
  if (object->is(Kind::Method)) {
    return object->receiver.is(Tag::Str) || is_missing(object->receiver);
  }
  return object->kind >= Kind::Class ||
         (object->kind <= Kind::Dict && all(contents_of(s, object).items));
}

bool is_defining(const Specialiser& s) {
  return s.constructing() && !s.frames.empty() &&
         (s.handlers.empty() || s.handlers.back()->frame + 1 < s.frames.size()) &&
         !s.frame().is_prelude() &&
         (s.frame().code->name == "<module>" || s.frame().class_table != nullptr);
}

bool computes(const source::Node& node) {
  return node.op == Op::Call || node.op == Op::GetAttr || node.op == Op::Apply ||
         node.op == Op::Class || node.op == Op::Unpack || node.op == Op::Unsupported;
}

bool is_definition(Specialiser& s, const source::Node& node) {
  if (!computes(node) || !is_defining(s)) return false;
  // The program's own function could reach a model through a global.
  const Object* callee = node.op == Op::Call ? s.frame().temps[node.inputs[0]].object() : nullptr;
  const bool is_users =
      callee != nullptr && callee->is(Kind::Function) && !callee->code->range.file->is_prelude;
  if (is_users && std::ranges::any_of(callee->globals->contents.items, holds_tensors)) return false;
  return std::ranges::all_of(
      node.inputs, [&](source::Temp input) { return is_inert(s, s.frame().temps[input]); });
}

bool is_read(const source::Block& block, source::Temp temp) {
  bool found = false;
  source::for_each_node(block, [&](const source::Node& node) {
    found |= std::ranges::count(node.inputs, temp) != 0;
  });
  return found;
}

}  // namespace

bool is_reported(const Abstract& value) {
  return is_missing(value) && value.object()->lack == kReported;
}

Object* make_missing(Specialiser& s, std::string name, std::string lack) {
  Object* missing = s.allocate(Kind::Missing);
  missing->lack = lack.empty() ? fmt::format("{} is not supported yet", name) : std::move(lack);
  missing->name = std::move(name);
  return missing;
}

bool is_missing(const Abstract& value) {
  return value.object() != nullptr && value.object()->is(Kind::Missing);
}

void use_missing(const Object& missing) { throw Error(Error::Kind::Unsupported, "", missing.lack); }

Abstract call_missing(Specialiser& s, Object* missing, const Arguments& arguments) {
  // Such as `random.seed(0)` or `torch.fx.wrap("f")`. PyTorch's own settings may change results.
  const auto stays = [&](const Abstract& value) {
    return is_inert(s, value) && !value.is(Tag::List) && !value.is(Tag::Dict);
  };
  const bool is_harmless =
      is_defining(s) && !missing->name.empty() && !missing->name.starts_with("torch.set_") &&
      std::ranges::all_of(arguments.positional, stays) &&
      std::ranges::all_of(arguments.named, stays, &std::pair<std::string, Abstract>::second);
  if (!is_harmless) use_missing(*missing);
  return missing;
}

bool may_defer(Specialiser& s, const source::Node& node) {
  if (s.frame().is_prelude()) return false;
  return (s.world.survey && node.blocks.empty() && node.op != Op::Raise) ||
         (computes(node) && is_defining(s));
}

std::optional<Error> catch_unsupported(Specialiser& s, const std::function<void()>& run) {
  const std::size_t frames = s.frames.size();
  const std::size_t handlers = s.handlers.size();
  const Path before = s.path;
  std::optional<Error> lack;
  try {
    run();
    return std::nullopt;
  } catch (const Failure& failure) {
    if (failure.error.kind != Error::Kind::Unsupported) throw;
    lack = failure.error;
  } catch (const Error& error) {
    if (error.kind != Error::Kind::Unsupported) throw;
    lack = error;
  }
  s.frames.resize(frames);
  s.handlers.resize(handlers);
  s.path = before;
  s.operator_site.reset();
  lack->type.clear();
  if (lack->places.empty()) lack->places = ir::places_of(s.origin());
  return lack;
}

std::string deferred_text(const Error& lack) {
  // One that has been deferred before names its place already.
  if (lack.places.empty() || lack.message.ends_with(')')) return lack.message;
  return fmt::format("{} ({}:{})", lack.message, lack.places[0].file, lack.places[0].line);
}

Abstract run_deferring(Specialiser& s, const Arm& run) {
  Abstract result;
  const std::optional<Error> lack = catch_unsupported(s, [&] { result = run(); });
  if (!lack) return result;
  const source::Node& node = *s.frame().node;
  if (is_definition(s, node) && is_read(s.frame().code->body, node.result)) {
    return make_missing(s, "", deferred_text(*lack));
  }
  if (!s.world.survey) throw Failure{*lack};
  if (!lack->message.starts_with(kReported)) s.world.survey->push_back(*lack);
  return make_missing(s, "", std::string(kReported));
}

}  // namespace braze::specialise
