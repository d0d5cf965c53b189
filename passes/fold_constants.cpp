#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "passes/analysis.h"
#include "passes/editing.h"
#include "passes/launch.h"
#include "passes/passes.h"
#include "runtime/program.h"
#include "runtime/thread_pool.h"

namespace braze::passes {
namespace {

using namespace ir;

/// A result this long is not worth keeping if it is cheap and made of much less, as a fill is.
constexpr std::int64_t kHugeElements = 1 << 22;
constexpr std::int64_t kMostGrowth = 4;
constexpr std::int64_t kCheapWorkPerElement = 16;
/// Nor is one that may not fit in memory: no call may ever ask for it.
constexpr std::int64_t kMostElements = 1 << 30;

std::int64_t elements_of(const Var* buffer) {
  if (!buffer->constant) return buffer->layout.numel().constant();
  return static_cast<std::int64_t>(buffer->constant->bytes() / size_of(buffer->dtype));
}

bool is_too_large(const Node& node) {
  std::int64_t made = 0;
  std::int64_t read = 0;
  for (const Var* output : node.outputs) made += elements_of(output);
  for (const Operand& input : node.inputs) {
    if (const Var* buffer = buffer_of(input)) read += elements_of(buffer);
  }
  if (made > kMostElements) return true;
  return made > kHugeElements && made / kMostGrowth > read &&
         estimate(work_of(*node.launch.kernel)) / kCheapWorkPerElement < made;
}

/// In program order.
std::vector<const Node*> find_foldable(const Graph& graph, const Effects& effects) {
  const Constants constants(graph, effects);
  std::unordered_set<const Var*> made;
  const auto is_available = [&](const Operand& input) {
    const Var* buffer = buffer_of(input);
    return buffer == nullptr || buffer->constant || made.contains(buffer);
  };
  std::vector<const Node*> launches;
  for (const auto& block : graph.blocks) {
    for (const Node& node : block->nodes) {
      if (node.op != Op::Launch || has_effect(node) || !constants.contains(node.output())) continue;
      if (!std::ranges::all_of(node.inputs, is_available) || is_too_large(node)) continue;
      launches.push_back(&node);
      made.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  return launches;
}

/// The distinct kernels of some launches, and which of them each one runs.
struct Kernels {
  explicit Kernels(const std::vector<const Node*>& launches) {
    std::unordered_map<std::string, std::size_t> places;
    for (const Node* node : launches) {
      const auto [place, is_new] =
          places.try_emplace(to_text(*node->launch.kernel), distinct.size());
      if (is_new) distinct.push_back(node->launch.kernel.get());
      chosen.push_back(place->second);
    }
  }

  std::vector<const Kernel*> distinct;
  std::vector<std::size_t> chosen;
};

std::vector<runtime::CompiledKernel> compile(std::vector<const Kernel*> kernels,
                                             const Environment& environment) {
  // Constants are folded on the CPU, whose tiles do not take every contraction that a GPU's do.
  std::deque<Kernel> plain;
  if (environment.target.is_gpu()) {
    for (const Kernel*& kernel : kernels) kernel = &plain.emplace_back(spelled_out(*kernel));
  }
  return environment.backend.compile(kernels);
}

class Folder {
 public:
  Folder(const Graph& graph, Environment& environment) : uses_(graph), environment_(environment) {}

  /// Fails if the kernel faults, or one before it did: that is for the call to report.
  bool fold(const Node& node, std::size_t kernel, const runtime::CompiledKernel& code) {
    for (const Operand& input : node.inputs) {
      const Var* buffer = buffer_of(input);
      if (buffer != nullptr && !buffer->constant && !results_.contains(buffer->id)) return false;
    }
    if (!share_earlier_result(node, kernel) && !compute(node, code)) return false;
    std::unordered_set<const Var*> released;
    for (const Operand& input : node.inputs) {
      const Var* buffer = buffer_of(input);
      if (buffer != nullptr && released.insert(buffer).second) release(buffer);
    }
    return true;
  }

  /// Makes constants of the results that the rest of the graph reads.
  Substitution keep_results(Graph& graph) const {
    Substitution substitution;
    for (const auto& [id, result] : results_) {
      const Var* buffer = graph.var(id);
      substitution.add(buffer, graph.constant(result.storage, buffer->dtype));
    }
    return substitution;
  }

 private:
  struct Result {
    std::shared_ptr<Storage> storage;
    std::size_t readers = 0;
  };

  /// Blocks that use one weight, such as a loop and the step before it, keep one packed copy.
  bool share_earlier_result(const Node& node, std::size_t kernel) {
    std::vector<std::int64_t> call{static_cast<std::int64_t>(kernel)};
    for (const Operand& input : node.inputs) {
      const Var* buffer = buffer_of(input);
      call.push_back(buffer != nullptr ? buffer->id : std::get<Sym>(input).constant());
    }
    const Var*& earlier = calls_[std::move(call)];
    const auto result = earlier != nullptr ? results_.find(earlier->id) : results_.end();
    earlier = node.output();
    if (result == results_.end() || node.outputs.size() != 1) return false;
    results_[node.output()->id] = {result->second.storage, uses_.of(node.output()).size()};
    return true;
  }

  bool compute(const Node& node, const runtime::CompiledKernel& code) {
    for (const Var* output : node.outputs) {
      results_[output->id] = {Storage::allocate(elements_of(output) * size_of(output->dtype)),
                              uses_.of(output).size()};
    }
    if (launch(node, code)) return true;
    for (const Var* output : node.outputs) results_.erase(output->id);
    return false;
  }

  [[nodiscard]] runtime::Slot slot_of(const Operand& operand) const {
    if (const Var* buffer = buffer_of(operand)) {
      return {.buffer =
                  (buffer->constant ? buffer->constant : results_.at(buffer->id).storage)->data()};
    }
    return {.integer = std::get<Sym>(operand).constant()};
  }

  [[nodiscard]] bool launch(const Node& node, const runtime::CompiledKernel& code) const {
    std::vector<runtime::Slot> slots;
    for (const Operand& operand : operands_of(node)) slots.push_back(slot_of(operand));
    runtime::Fault fault;
    const auto run_part = [&](std::int64_t part, std::int64_t parts) {
      code.entry(slots.data(), &fault, part, parts, code.closure);
    };
    runtime::ThreadPool* pool = environment_.context.pool;
    if (pool != nullptr && estimate(work_of(*node.launch.kernel)) > runtime::kParallelWork) {
      pool->run(run_part);
    } else {
      run_part(0, 1);
    }
    return fault.check < 0;
  }

  void release(const Var* buffer) {
    if (buffer->constant) {
      environment_.folded.insert(buffer->constant.get());
    } else if (--results_.at(buffer->id).readers == 0) {
      results_.erase(buffer->id);
    }
  }

  const Uses uses_;
  Environment& environment_;
  std::map<int, Result> results_;
  std::map<std::vector<std::int64_t>, const Var*> calls_;  ///< By the kernel and its inputs.
};

}  // namespace

void fold_constants(Graph& graph, const Effects& effects, Environment& environment) {
  const std::vector<const Node*> launches = find_foldable(graph, effects);
  if (launches.empty()) return;
  const Kernels kernels(launches);
  const std::vector<runtime::CompiledKernel> code = compile(kernels.distinct, environment);
  Folder folder(graph, environment);
  std::unordered_set<const Node*> folded;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const std::size_t kernel = kernels.chosen[i];
    if (folder.fold(*launches[i], kernel, code[kernel])) folded.insert(launches[i]);
  }
  const Substitution substitution = folder.keep_results(graph);
  for (const auto& block : graph.blocks) {
    erase_nodes(*block, [&](const Node& node) { return folded.contains(&node); });
    for (Node& node : block->nodes) substitution.apply(node);
  }
}

}  // namespace braze::passes
