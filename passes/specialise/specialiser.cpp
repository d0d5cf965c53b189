#include "passes/specialise/specialiser.h"

#include <algorithm>
#include <utility>

#include "passes/specialise/exceptions.h"
#include "passes/specialise/join.h"
#include "passes/specialise/scalars.h"

namespace braze::specialise {
namespace {

/// Far more than any model makes: a loop that never ends would otherwise eat all memory.
constexpr std::size_t kMaxObjects = 4'000'000;

Site mix(Site seed, std::uint64_t value) {
  seed = (seed ^ value) * 0x9E3779B97F4A7C15 + 0x632BE59BD9B4E019;
  return seed ^ seed >> 31;
}

/// The submodule whose method this is, or else the function.
std::string scope_of(const Frame& frame) {
  const Object* receiver = frame.arguments.empty() ? nullptr : frame.arguments.front().object();
  const bool is_named = receiver != nullptr && receiver->is(Object::Kind::Instance) &&
                        !receiver->name.empty() && frame.code->name == "forward";
  return is_named ? receiver->name : frame.code->name;
}

ir::Origin origin_of(std::span<Frame* const> frames) {
  while (!frames.empty() && (frames.back()->is_prelude() || frames.back()->node == nullptr)) {
    frames = frames.first(frames.size() - 1);
  }
  if (frames.empty()) return nullptr;
  Frame& frame = *frames.back();
  if (std::exchange(frame.origin_node, frame.node) != frame.node) {
    frame.origin = std::make_shared<const ir::Trace>(
        ir::Trace{frame.node->range, scope_of(frame), origin_of(frames.first(frames.size() - 1))});
  }
  return frame.origin;
}

/// The name under which the innermost function of the user's holds the value; empty if none does.
std::string variable_holding(const Specialiser& s, const Abstract& value) {
  const Abstracts* locals = &s.path.locals;
  auto frame = s.frames.rbegin();
  for (; frame != s.frames.rend() && (*frame)->is_prelude(); ++frame)
    locals = &(*frame)->callers_locals;
  std::string name;
  if (frame == s.frames.rend()) return name;
  source::for_each_node((*frame)->code->body, [&](const source::Node& node) {
    const bool is_local = node.op == source::Op::Load && node.scope == source::Scope::Local;
    if (is_local && name.empty() && identical(locals->at(node.index), value)) name = node.name;
  });
  return name;
}

}  // namespace

Specialiser::Specialiser(World& world, Decisions* decisions)
    : world(world),
      decisions(decisions),
      generation(decisions == nullptr ? 0 : ++world.generations) {
  path.block = &graph.entry();
}

Object* Specialiser::allocate(Object::Kind kind, Object* type) {
  if (arena.size() >= kMaxObjects) {
    unsupported("making over {} objects while compiling", kMaxObjects);
  }
  Object& object = arena.emplace_back();
  object.kind = kind;
  object.id = ++world.objects;
  object.generation = generation;
  object.born = path.block->id;
  object.type = type;
  return &object;
}

Site Specialiser::next_site(const void* about) {
  const Site subject = mix(0, reinterpret_cast<std::uintptr_t>(about));
  if (frames.empty()) return mix(subject, steps++);
  Frame& top = frame();
  return mix(mix(top.context ^ subject, reinterpret_cast<std::uintptr_t>(top.node)), ++top.sites);
}

ir::Origin Specialiser::origin() { return origin_of(frames); }

ir::Builder Specialiser::builder() {
  ++nodes;
  return {graph, *path.block, path.block->nodes.end(), origin()};
}

ir::Var* Specialiser::emit(const std::string& builtin, std::vector<ir::Operand> inputs,
                           ir::Type type, ir::Interval range) {
  ir::Var* output = graph.add_var(type, range);
  builder().add(ir::Op::Builtin, std::move(inputs), {output}, {{"name", builtin}});
  return output;
}

ir::Block* Specialiser::add_block(const ir::Block* dominator) {
  dominance_.push_back({dominator, dominance_[dominator->id].depth + 1});
  return &graph.add_block();
}

bool Specialiser::dominates(int block, const ir::Block* other) const {
  while (other->id > block) other = dominance_[other->id].parent;
  return other->id == block;
}

const ir::Block* Specialiser::common_dominator(const ir::Block* a, const ir::Block* b) const {
  while (a != b) {
    if (dominance_[a->id].depth < dominance_[b->id].depth) std::swap(a, b);
    a = dominance_[a->id].parent;
  }
  return a;
}

void Specialiser::jump(ir::Block* from, ir::Block* to, std::vector<ir::Operand> arguments) {
  graph.insert(*from, from->nodes.end(),
               {.op = ir::Op::Jump, .targets = {{to, std::move(arguments)}}});
}

void Specialiser::raise(const Error& error) { raise_error(*this, error); }

void Specialiser::suspend(std::vector<Path>& paths) {
  paths.push_back(std::exchange(path, {}));
  ++suspended;
}

void Specialiser::resume(std::vector<Path>& paths, const source::LiveSlots* live) {
  suspended -= std::ssize(paths);
  join(*this, std::exchange(paths, {}), live);
}

Abstract Specialiser::branch(const Abstract& condition, const Arm& then, const Arm& otherwise,
                             const source::LiveSlots* live) {
  const Flag* open = condition.get_if<Flag>();
  const std::optional<bool> decided =
      open == nullptr ? condition.known()->as_bool() : path.facts.decide(open->condition);
  if (decided) return *decided ? then() : otherwise();

  const Flag flag = *open;
  const Path before = path;
  std::vector<Path> survivors;
  const auto take = [&](ir::Block* block, bool value) {
    path = before;
    path.block = block;
    for (const Condition& fact : flag.facts_if(value)) path.facts.assume(fact);
  };
  // Says whether every way through the arm ends the program.
  const auto explore = [&](ir::Block* block, bool value, const Arm& arm) {
    take(block, value);
    const std::int64_t suspended_before = suspended;
    guarded([&] {
      Abstract result = arm();
      path.result = std::move(result);
    });
    if (path.block == nullptr) return suspended == suspended_before;
    survivors.push_back(std::move(path));
    return false;
  };

  ir::Block* then_block = add_block(before.block);
  if (explore(then_block, true, then)) {
    // Going on in the same block keeps checks from standing in the way of fusion.
    take(before.block, false);
    builder().add(ir::Op::Guard, {flag.var}).targets = {{then_block}};
    return otherwise();
  }
  ir::Block* else_block = add_block(before.block);
  const bool else_is_cold = explore(else_block, false, otherwise);
  path = before;
  if (else_is_cold) {
    ir::Var* fails = negate(*this, flag).get_if<Flag>()->var;
    builder().add(ir::Op::Guard, {fails}).targets = {{else_block}};
    jump(before.block, then_block);
  } else {
    builder().add(ir::Op::Branch, {flag.var}).targets = {{then_block}, {else_block}};
  }
  if (survivors.empty()) throw PathEnded{};
  join(*this, std::move(survivors), live);
  return std::exchange(path.result, {});
}

void Specialiser::fail_if(const Abstract& condition, const std::function<void()>& complain) {
  const auto failing = [&]() -> Abstract {
    complain();
    BRAZE_BUG("a complaint returned");
  };
  branch(condition, failing, none);
}

void Specialiser::give_up(Error error) {
  error.places = ir::places_of(origin());
  throw Failure{std::move(error)};
}

void Specialiser::refuse_ahead(const Abstract& value, std::string_view what) {
  const std::string name = variable_holding(*this, value);
  give_up({Error::Kind::Unsupported, "",
           fmt::format("this cannot be compiled ahead of time, as {}{}", what,
                       name.empty() ? "" : fmt::format(" (the variable '{}')", name))});
}

void Specialiser::prefer_unrolling() {
  if (rolled_loops.empty()) return;
  decisions->loops[rolled_loops.back()] = LoopPlan::Unrolled;
  throw Restart{};
}

bool Specialiser::find_arguments(const ir::Var* var, std::set<const ir::Var*>& seen,
                                 std::set<int>& numbers) {
  if (!seen.insert(var).second) return true;
  if (const auto found = argument_numbers.find(var); found != argument_numbers.end()) {
    numbers.insert(found->second);
    return true;
  }
  if (var->producer == nullptr || var->producer->op != ir::Op::Builtin) return false;
  bool all = true;
  graph.for_each_use(*var->producer, [&](const ir::Var* input) {
    all = all && find_arguments(input, seen, numbers);
  });
  return all;
}

void Specialiser::demand(const Abstract& value, std::string_view what) {
  prefer_unrolling();
  std::set<const ir::Var*> seen;
  std::set<int> numbers;
  bool from_arguments = true;
  const Boxed* boxed = value.boxed();
  graph.for_each_use(boxed != nullptr ? boxed->operand : operand_of(value),
                     [&](const ir::Var* var) {
                       from_arguments = from_arguments && find_arguments(var, seen, numbers);
                     });
  const bool needs_open_size = std::ranges::any_of(
      numbers, [&](int number) { return decisions->kept_open.contains(number); });
  if (from_arguments && !numbers.empty() && !needs_open_size) {
    decisions->by_value.merge(numbers);
    throw Restart{};
  }
  if (world.is_closed && from_arguments && needs_open_size) {
    refuse_ahead(value, fmt::format("{} depends on an open size", what));
  }
  if (operator_site && decisions->dispatched.insert(*operator_site).second) throw Restart{};
  unsupported("{} that is known only at run time", what);
}

}  // namespace braze::specialise
