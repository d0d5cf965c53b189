#include "api/engine.h"

#include "ir/effects.h"
#include "ir/verify.h"
#include "passes/emit/emit.h"
#include "passes/optimize.h"
#include "runtime/fail.h"

namespace braze::api {
namespace {

/// Python's limit.
constexpr int kMaxDepth = 1000;

template <class Count>
class Counted {
 public:
  explicit Counted(Count& count) : count_(++count) {}
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --count_; }

 private:
  Count& count_;
};

}  // namespace

Engine::Engine(const Source& source, Options options)
    : is_reference_(options.reference),
      pool_(options.threads > 0 ? options.threads : runtime::ThreadPool::available_cpus()),
      context_{.pool = &pool_,
               .print = options.print ? std::move(options.print) : [](std::string_view) {},
               .dispatch =
                   [this](std::int64_t site, std::span<const Value> arguments) {
                     return dispatch(site, arguments);
                   }},
      loader_(source.loader),
      top_level_(source.top_level),
      session_(*loader_, context_, [this](ir::Graph graph) { return run_once(std::move(graph)); }),
      kernels_(pool_.threads()) {
  if (options.device == Device::Cuda) {
    gpu_kernels_ = std::make_unique<GpuKernels>(options.target, pool_.threads());
    session_.announce_gpu();
    for (const auto& [key, weight] : options.weights.value_or(NamedTensors())) {
      weights_.push_back(weight.storage());
    }
  } else if (!options.target.empty()) {
    unsupported("the target '{}' for the CPU", options.target);
  }
  if (options.survey) session_.start_survey();
  try {
    session_.construct(top_level_, source.entry, source.weights);
  } catch (const Error&) {
    // It may only follow from what a survey skipped, which `check` then reports.
    if (session_.surveyed().empty()) throw;
  }
}

Value Engine::call(std::int64_t site, std::span<const Value> arguments) {
  if (!gpu_kernels_) return dispatch(site, arguments);
  if (!gpu_) {
    gpu_kernels_->require_gpu();
    gpu_ = std::make_unique<runtime::cuda::Instance>(
        [this](const std::string& source) { return gpu_kernels_->image_of(source); }, weights_);
  }
  return gpu_->run(arguments, [&] { return dispatch(site, arguments); });
}

Value Engine::dispatch(std::int64_t site, std::span<const Value> arguments) {
  if (depth_ >= kMaxDepth) fail("RecursionError", "maximum recursion depth exceeded");
  const std::optional<int> known = session_.find(site, arguments);
  Compiled& code =
      known && compiled_.contains(*known) ? compiled_.at(*known) : compile(site, arguments);
  if (code.running == code.frames.size()) code.frames.emplace_back(code.program, gpu_.get());
  runtime::Frame& frame = code.frames[code.running];
  if (depth_ == 0) context_.launched = 0;
  const Counted running(code.running);
  const Counted nested(depth_);
  return frame.run(context_, arguments);
}

Engine::Compiled& Engine::compile(std::int64_t site, std::span<const Value> arguments) {
  auto [id, graph] = specialise(site, arguments);
  note_writes(graph);
  optimize(graph);
  return compiled_[id] = {emit(graph)};
}

specialise::Session::Specialisation Engine::specialise(std::int64_t site,
                                                       std::span<const Value> arguments) {
  auto specialisation = session_.specialise(site, arguments, depth_ > 0);
  if (const std::vector<Error> lacking = session_.surveyed(); !lacking.empty()) {
    throw lacking.front();
  }
  verify(specialisation.graph);
  return specialisation;
}

void Engine::optimize(ir::Graph& graph) {
  optimize(graph, gpu_kernels_ ? gpu_kernels_->target() : kernels_.jit().target());
}

void Engine::optimize(ir::Graph& graph, const ir::Target& target) {
  if (is_reference_) {
    passes::lower_plainly(graph);
  } else {
    passes::Environment environment{target, one_off_, context_, session_.unfrozen()};
    passes::optimize(graph, environment);
    folded_.merge(environment.folded);
  }
  verify(graph);
}

runtime::Program Engine::emit(const ir::Graph& graph) {
  if (gpu_kernels_) return passes::emit_program(graph, *gpu_kernels_);
  return passes::emit_program(graph,
                              is_reference_ ? static_cast<ir::Backend&>(evaluator_) : kernels_);
}

std::int64_t Engine::compiled_kernels() const {
  return kernels_.size() + (gpu_kernels_ ? gpu_kernels_->size() : 0);
}

void Engine::note_writes(const ir::Graph& graph) {
  const ir::Effects effects(graph);
  for (int id = 0; id < graph.var_count(); ++id) {
    const Storage* constant = graph.var(id)->constant.get();
    if (constant == nullptr || !effects.is_mutable(graph.var(id))) continue;
    const bool is_news = session_.unfrozen().insert(constant).second;
    if (!is_news || !folded_.contains(constant)) continue;
    // Earlier code has its old value built in.
    session_.forget_specialisations();
    if (depth_ > 0) {
      unsupported("writing to '{}' from code that is chosen at run time", graph.var(id)->name);
    }
  }
}

Value Engine::run_once(ir::Graph graph) {
  const std::set<const Storage*> folded = folded_;
  optimize(graph, kernels_.jit().target());
  folded_ = folded;
  const runtime::Program program =
      passes::emit_program(graph, is_reference_ ? static_cast<ir::Backend&>(evaluator_) : one_off_);
  return runtime::Frame(program).run(context_, {});
}

}  // namespace braze::api
