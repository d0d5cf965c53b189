#include "runtime/executor.h"

#include "runtime/accelerator.h"
#include "runtime/fail.h"
#include "runtime/on_exit.h"
#include "runtime/outputs.h"
#include "runtime/stack.h"

namespace braze::runtime {
namespace {

/// Python's limit.
constexpr int kMaxDepth = 1000;
/// A host's thread may have no room for as many calls.
constexpr std::size_t kStackReserve = 48 << 10;

}  // namespace

Executor::Executor(Code& code, State& state, Sharing sharing)
    : code_(code),
      state_(state),
      sharing_(sharing),
      context_{.pool = code.context.pool, .print = code.context.print} {
  context_.dispatch = [this](std::int64_t site, std::span<const Value> arguments) {
    if (depth_ >= kMaxDepth) {
      fail("RecursionError", "maximum recursion depth exceeded: the limit is {} calls", kMaxDepth);
    }
    if (stack_left() < kStackReserve) {
      fail("RecursionError", "maximum recursion depth exceeded for this thread's stack");
    }
    return run(frames_for(site, arguments), arguments);
  };
}

Executor::~Executor() = default;

Value Executor::call(std::string_view method, std::span<const Value> positional,
                     std::span<const NamedValue> named) {
  if (depth_ > 0) fail("RuntimeError", "an instance was called again while it was running");
  const Recycler::Scope recycling(recycler_);
  Callee& callee = callee_named(method);
  const OnExit release([this] { bound_.values.clear(); });
  try {
    bound_.bind(*callee.method, positional, named);
    return call_bound(callee);
  } catch (Error& error) {
    if (error.places.empty()) error.places.push_back(callee.method->place);
    throw;
  }
}

void Executor::call_into(std::string_view method, std::span<const Value> positional,
                         std::span<const NamedValue> named, std::span<const Tensor> outputs) {
  const Recycler::Scope recycling(recycler_);
  const OnExit release([this] { results_.clear(); });
  collect_tensors(call(method, positional, named), results_);
  if (const std::string why = misfit_of(results_, outputs); !why.empty()) {
    fail("ValueError", "{}", why);
  }
  write_outputs(results_, outputs);
}

Executor::Callee& Executor::callee_named(std::string_view name) {
  const auto found = callees_.find(name);
  if (found != callees_.end()) return found->second;
  return callees_.emplace(name, Callee{&code_.method(name)}).first->second;
}

Value Executor::call_bound(Callee& callee) {
  if (!has_started_) accelerator_ = code_.make_accelerator();
  has_started_ = true;
  std::unique_lock exclusive(code_.exclusive, std::defer_lock);
  if (accelerator_) exclusive.lock();
  auto site = callee.sites.find(bound_.keywords);
  if (site == callee.sites.end()) {
    site =
        callee.sites.emplace(bound_.keywords, code_.site_of(*callee.method, bound_.keywords)).first;
  }
  forget_if_stale();
  Frames* found = &frames_for(site->second, bound_.values);
  std::unique_lock turn(state_.in_use, std::defer_lock);
  if (found->touches_state && sharing_ == Sharing::State) {
    turn.lock();
    // The call that had its turn meanwhile may have made state of what this code takes as constant.
    if (forget_if_stale()) found = &frames_for(site->second, bound_.values);
  }

  Frames& frames = *found;
  if (frames.touches_state) {
    context_.random_seed = state_.random_seed;
    context_.random_draws = state_.random_draws;
  }
  const OnExit keep_random_state([&] {
    if (!frames.touches_state) return;
    state_.random_seed = context_.random_seed;
    state_.random_draws = context_.random_draws;
  });
  context_.launched = 0;
  if (frames.touches_state) return run_entry(frames, state_.cycles);
  Cycles cycles;
  return run_entry(frames, cycles);
}

Value Executor::run_entry(Frames& frames, Cycles& cycles) {
  const Cycles::Scope noting(cycles);
  Value result;
  {
    const OnExit tidy([&] {
      if (!cycles.has_suspects()) return;
      cycles.hand_over(bound_.values);
      cycles.hand_over({&result, 1});
      cycles.collect_if_due();
    });
    const auto body = [&] { return run(frames, bound_.values); };
    result = accelerator_ ? accelerator_->run(bound_.values, body) : body();
  }
  return result;
}

bool Executor::forget_if_stale() {
  const std::uint64_t revision = code_.revision.load(std::memory_order_acquire);
  if (revision == revision_ || depth_ > 0) return false;
  frames_.clear();
  variants_ = {};
  revision_ = revision;
  return true;
}

Executor::Frames& Executor::frames_for(std::int64_t site, std::span<const Value> arguments) {
  if (const VariantPtr* known = variants_.find(site, arguments, signature_)) {
    return frames_.at(known->get());
  }
  VariantPtr variant = code_.variant_for(site, arguments, depth_ > 0);
  // Compiling it, or what another thread compiled meanwhile, may have found new state.
  while (forget_if_stale()) variant = code_.variant_for(site, arguments, false);
  variants_.add(variant);
  const Program& program = variant->program;
  return frames_[variant.get()] = {&program, touches_state(program, code_)};
}

Value Executor::run(Frames& frames, std::span<const Value> arguments) {
  const Program& program = *frames.program;
  if (frames.running == frames.all.size()) {
    frames.all.emplace_back(
        program, accelerator_.get(),
        frames.touches_state ? state_.values_for(program, code_) : program.values);
  }
  Frame& frame = frames.all[frames.running++];
  ++depth_;
  const OnExit leave([&] {
    --frames.running;
    --depth_;
  });
  return frame.run(context_, arguments);
}

}  // namespace braze::runtime
