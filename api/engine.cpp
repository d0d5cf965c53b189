#include "api/engine.h"

#include <algorithm>
#include <utility>

#include "api/examples.h"
#include "api/raises.h"
#include "frontend/archive/debug_records.h"
#include "ir/effects.h"
#include "ir/verify.h"
#include "passes/optimize.h"
#include "runtime/cancel.h"
#include "runtime/cuda/instance.h"
#include "runtime/fail.h"
#include "runtime/file_pages.h"
#include "runtime/host_call.h"
#include "runtime/on_exit.h"
#include "runtime/stack.h"

namespace braze::api {

using specialise::Specialisation;

namespace {

void refuse_callbacks(const ir::Graph& graph) {
  for (const auto& block : graph.blocks) {
    for (const ir::Node& node : block->nodes) {
      if (node.op != ir::Op::Builtin ||
          node.attribute("name").as_str() != runtime::host_call().name) {
        continue;
      }
      throw Error(Error::Kind::Unsupported, "",
                  fmt::format("a compiled library cannot hold {}, which is a callback into this "
                              "process; give the operator as source alone",
                              repr(std::get<Value>(node.inputs.front()))),
                  ir::places_of(node.origin));
    }
  }
}

/// The intrinsic `place_of` leaves these marks.
bool reads_offsets(const ir::Graph& graph) {
  return std::ranges::any_of(graph.blocks, [](const auto& block) {
    return std::ranges::any_of(block->nodes, [](const ir::Node& node) {
      return node.attributes.contains("reads_offset");
    });
  });
}

/// The models that one thread loads, if each wants all the CPUs, share their workers. These would
/// otherwise spin in the way of the next model's.
std::shared_ptr<runtime::ThreadPool> pool_for(const Options& options) {
  if (options.threads > 0) return std::make_shared<runtime::ThreadPool>(options.threads);
  thread_local std::weak_ptr<runtime::ThreadPool> shared;
  const int cpus = runtime::ThreadPool::available_cpus();
  std::shared_ptr<runtime::ThreadPool> pool = shared.lock();
  if (!pool || pool->threads() != cpus) shared = pool = std::make_shared<runtime::ThreadPool>(cpus);
  return pool;
}

}  // namespace

Engine::Engine(const Source& source, Options options)
    : source_(source),
      entry_name_(options.entry),
      is_reference_(options.reference),
      compiles_on_call_(options.compiles_on_call),
      pool_(pool_for(options)),
      construction_{.pool = pool_.get(),
                    .print = options.print ? std::move(options.print) : [](std::string_view) {}},
      session_(*source.loader, construction_,
               [this](ir::Graph graph) { return run_once(std::move(graph)); }),
      kernels_(pool_->threads(), options.cache_folder) {
  if (options.device == Device::Cuda) {
    gpu_kernels_ =
        std::make_unique<GpuKernels>(options.target, pool_->threads(), options.cache_folder);
    session_.announce_gpu();
  } else if (!options.target.empty()) {
    unsupported("the target '{}' for the CPU", options.target);
  }
  if (options.survey) session_.start_survey();
  try {
    for (std::size_t i = 0; i < options.operators.size(); ++i) {
      session_.define_operator(options.operators[i], source.operators[i]);
    }
    session_.construct(source.top_level, source.entry, std::exchange(source_.weights, {}),
                       options.sets_eval_mode);
  } catch (Error& error) {
    locate(error.places);
    // It may only follow from what a survey skipped, which `check` then reports.
    if (session_.surveyed().empty()) throw;
  }
  context = construction_;
}

const runtime::Method& Engine::method(std::string_view name) {
  const std::lock_guard lock(exclusive);
  return session_.method(name == entry_name_ ? "" : name);
}

std::int64_t Engine::site_of(const runtime::Method& method, const runtime::Keywords& keywords) {
  const std::lock_guard lock(exclusive);
  return session_.site_of(method, keywords);
}

runtime::VariantPtr Engine::variant_for(std::int64_t site, std::span<const Value> arguments,
                                        bool is_nested) {
  const std::lock_guard lock(exclusive);
  runtime::Signature signature;
  if (const runtime::VariantPtr* known = variants_.find(site, arguments, signature)) return *known;
  if (!compiles_on_call_) {
    fail("TypeError", "no call like {} was prepared, and `compiles_on_call` is off",
         runtime::type_text(Tuple{{arguments.begin(), arguments.end()}}));
  }
  runtime::require_stack_to_compile();
  is_compiling_ = true;
  const OnExit done([this] { is_compiling_ = false; });
  Specialisation specialisation = specialise(site, arguments, is_nested);
  note_state(specialisation.graph, is_nested);
  auto variant =
      std::make_shared<SourcedVariant>(finish(std::move(specialisation), target(), backend()));
  variants_.add(variant);
  return variant;
}

bool Engine::is_state(const Storage& constant) {
  const std::lock_guard lock(exclusive);
  return state_.contains(&constant) || session_.unfrozen().contains(&constant);
}

std::unique_ptr<runtime::Accelerator> Engine::make_accelerator() {
  if (!gpu_kernels_) return nullptr;
  const std::lock_guard lock(exclusive);
  gpu_kernels_->require_gpu();
  return std::make_unique<runtime::cuda::Instance>(
      [this](const std::string& source) { return gpu_kernels_->image_of(source); });
}

void Engine::prepare(const Example& example) {
  if (compiles_on_call_) {
    const BoundExamples bound(*this, {&example, 1});
    const OnExit keep_up([this] { forget_if_state_is_new(); });
    std::vector<Specialisation> all =
        std::move(session_.specialise_ahead(bound.requests, false)[0]);
    if (!may_return(all.front().graph)) {
      for (const Error& error : notable_errors(all.front().graph)) {
        if (error.kind == Error::Kind::Unsupported) throw error;
      }
    }
    forget_if_state_is_new();
    for (const Specialisation& each : all) note_state(each.graph, false);
    for (Specialisation& each : all) {
      variants_.add(std::make_shared<SourcedVariant>(finish(std::move(each), target(), backend())));
    }
    return;
  }
  // What this example brings to light may concern the earlier ones.
  std::vector<Example> examples = prepared_;
  examples.push_back(example);
  const runtime::Library::Contents contents = compile_closed(examples, target(), backend(), true);
  forget_variants();
  for (const runtime::VariantPtr& variant : contents.variants) variants_.add(variant);
  prepared_ = std::move(examples);
}

runtime::Library::Contents Engine::compile_ahead(std::span<const Example> examples,
                                                 const ir::Target& target, ir::Backend& backend) {
  // A library does not depend on the calls that were made before.
  auto widths = std::exchange(folded_.panel_widths, {});
  const OnExit restore([&] { folded_.panel_widths = std::move(widths); });
  return compile_closed(examples, target, backend, false);
}

runtime::Library::Contents Engine::compile_closed(std::span<const Example> examples,
                                                  const ir::Target& target, ir::Backend& backend,
                                                  bool has_host) {
  const BoundExamples bound(*this, examples);
  const OnExit keep_up([this] { forget_if_state_is_new(); });
  std::vector<std::vector<Specialisation>> groups = session_.specialise_ahead(bound.requests, true);
  forget_if_state_is_new();
  runtime::Library::Contents contents{.entries = bound.entries(groups, entry_name_),
                                      .random_seed = context.random_seed,
                                      .random_draws = context.random_draws};
  for (const std::vector<Specialisation>& group : groups) {
    for (const Specialisation& each : group) {
      if (!has_host) refuse_callbacks(each.graph);
      contents.reads_offsets |= reads_offsets(each.graph);
      note_state(each.graph, false);
    }
  }
  for (std::vector<Specialisation>& group : groups) {
    for (Specialisation& each : group) {
      auto variant = std::make_shared<SourcedVariant>(finish(std::move(each), target, backend));
      for (std::vector<Place>& trace : variant->program.traces) locate(trace);
      contents.variants.push_back(std::move(variant));
    }
  }
  contents.state = state_;
  contents.state.insert(session_.unfrozen().begin(), session_.unfrozen().end());
  return contents;
}

Specialisation Engine::specialise(std::int64_t site, std::span<const Value> arguments,
                                  bool is_nested) {
  const OnExit keep_up([this] { forget_if_state_is_new(); });
  Specialisation specialisation = session_.specialise(site, arguments, is_nested);
  if (const std::vector<Error> lacking = session_.surveyed(); !lacking.empty()) {
    throw lacking.front();
  }
  verify(specialisation.graph);
  return specialisation;
}

SourcedVariant Engine::finish(Specialisation specialisation, const ir::Target& target,
                              ir::Backend& backend) {
  runtime::check_cancelled();
  SourcedVariant variant{{specialisation.site, std::move(specialisation.pattern)}};
  variant.writes = argument_writes_of(specialisation.graph);
  if (!variant.writes.written.empty()) has_written_arguments_ = true;
  optimize(specialisation.graph, target);
  variant.program = passes::emit_program(specialisation.graph, backend, &variant.sources);
  return variant;
}

void Engine::optimize(ir::Graph& graph, const ir::Target& target) {
  if (is_reference_) {
    passes::lower_plainly(graph);
  } else {
    passes::Environment environment{target, one_off_, construction_, folded_, session_.unfrozen()};
    passes::optimize(graph, environment);
  }
  verify(graph);
}

runtime::Program Engine::emit(const ir::Graph& graph) {
  return passes::emit_program(graph, backend());
}

ir::Target Engine::target() const {
  return gpu_kernels_ ? gpu_kernels_->target() : kernels_.jit().target();
}

ir::Backend& Engine::backend() {
  if (gpu_kernels_) return *gpu_kernels_;
  return is_reference_ ? static_cast<ir::Backend&>(evaluator_) : kernels_;
}

std::int64_t Engine::compiled_kernels() const {
  return kernels_.compiled() + (gpu_kernels_ ? gpu_kernels_->compiled() : 0);
}

void Engine::locate(std::vector<Place>& places) const {
  if (source_.archive) archive::relocate(source_.archive->zip(), places);
}

void Engine::note_state(const ir::Graph& graph, bool is_nested) {
  const ir::Effects effects(graph);
  for (int id = 0; id < graph.var_count(); ++id) {
    const ir::Var* var = graph.var(id);
    const Storage* constant = var->constant.get();
    if (constant == nullptr) continue;
    const bool was_shared = !is_state(*constant) && used_.contains(constant);
    const bool is_newly_written =
        effects.is_mutable(var) && session_.unfrozen().insert(constant).second;
    if (effects.escapes(var)) state_.insert(constant);
    const bool is_old = !used_.insert(constant).second;
    if (is_newly_written && is_old) {
      // Earlier code may have its old value built in.
      forget_variants();
      if (is_nested && was_shared)
        unsupported("writing to '{}' from code that is chosen at run time", var->name);
    } else if (was_shared && is_state(*constant)) {
      ++revision;
    }
  }
}

void Engine::forget_variants() {
  variants_ = {};
  ++revision;
}

void Engine::forget_if_state_is_new() {
  if (state_revision_ == session_.state_revision()) return;
  state_revision_ = session_.state_revision();
  forget_variants();
}

Value Engine::run_once(ir::Graph graph) {
  optimize(graph, kernels_.jit().target());
  const runtime::Program program =
      passes::emit_program(graph, is_reference_ ? static_cast<ir::Backend&>(evaluator_) : one_off_);
  Value result = runtime::Frame(program).run(construction_, {});
  // Weights that were converted or copied are not read again.
  for (int id = 0; id < graph.var_count(); ++id) {
    if (const auto& constant = graph.var(id)->constant) runtime::give_back_pages(*constant);
  }
  return result;
}

}  // namespace braze::api
