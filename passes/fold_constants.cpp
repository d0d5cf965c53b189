#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "passes/analysis.h"
#include "passes/editing.h"
#include "passes/launch.h"
#include "passes/passes.h"
#include "runtime/file_pages.h"
#include "runtime/program.h"
#include "runtime/stack.h"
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
/// Each round of a launch may have to map all of its input again.
constexpr std::int64_t kMostRounds = 16;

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

/// Each once.
std::unordered_set<const Var*> buffers_read_by(const Node& node) {
  std::unordered_set<const Var*> buffers;
  for (const Operand& input : node.inputs) {
    if (const Var* buffer = buffer_of(input)) buffers.insert(buffer);
  }
  return buffers;
}

class Folder {
 public:
  Folder(const Graph& graph, std::span<const Node* const> launches, Environment& environment)
      : environment_(environment), shared_(environment.folded) {
    const Uses uses(graph);
    for (const Node* node : launches) name_results(*node, uses);
  }

  /// Those that have to run: something reads a result of theirs that the model does not hold yet.
  std::vector<const Node*> select(std::span<const Node* const> launches) {
    std::vector<const Node*> selected;
    for (auto node = launches.rbegin(); node != launches.rend(); ++node) {
      if (find_results(**node)) {
        release_inputs(**node);
      } else {
        selected.push_back(*node);
      }
    }
    std::ranges::reverse(selected);
    return selected;
  }

  /// The code for each launch.
  [[nodiscard]] std::vector<runtime::CompiledKernel> compile(
      std::span<const Node* const> launches) const {
    std::unordered_map<Name, std::size_t> places;
    std::vector<const Kernel*> distinct;
    // Constants are folded on the CPU, whose tiles do not take every contraction that a GPU's do.
    std::deque<Kernel> plain;
    for (const Node* node : launches) {
      if (!places.try_emplace(kernels_.at(node), distinct.size()).second) continue;
      const Kernel& kernel = *node->launch.kernel;
      distinct.push_back(environment_.target.is_gpu() ? &plain.emplace_back(spelled_out(kernel))
                                                      : &kernel);
    }
    const std::vector<runtime::CompiledKernel> compiled = environment_.backend.compile(distinct);
    std::vector<runtime::CompiledKernel> code;
    code.reserve(launches.size());
    for (const Node* node : launches) code.push_back(compiled[places.at(kernels_.at(node))]);
    return code;
  }

  /// Fails if the kernel faults, or one before it did: that is for the call to report.
  bool fold(const Node& node, const runtime::CompiledKernel& code) {
    for (const Var* buffer : buffers_read_by(node)) {
      if (!storage_of(buffer)) return false;
    }
    // Blocks that use one weight, such as a loop and the step before it, keep one packed copy.
    if (!find_results(node) && !compute(node, code)) return false;
    release_inputs(node);
    return true;
  }

  /// Makes constants of the results that the rest of the graph reads.
  Substitution keep_results(Graph& graph) const {
    Substitution substitution;
    for (const auto& [id, result] : results_) {
      if (!result.storage || result.readers == 0) continue;
      const Var* buffer = graph.var(id);
      substitution.add(buffer, graph.constant(result.storage, buffer->dtype));
    }
    return substitution;
  }

 private:
  using Name = FoldedConstants::Name;

  struct Result {
    Name name = 0;
    std::size_t readers = 0;
    std::shared_ptr<Storage> storage;
  };

  void name_results(const Node& node, const Uses& uses) {
    const Name kernel = kernels_[&node] = shared_.name_of(to_text(*node.launch.kernel));
    std::vector<std::int64_t> recipe{kernel, environment_.target.is_gpu() ? 1 : 0};
    for (const Operand& input : node.inputs) {
      const Var* buffer = buffer_of(input);
      recipe.push_back(buffer != nullptr ? name_of(buffer) : std::get<Sym>(input).constant());
    }
    for (const Var* output : node.outputs) {
      recipe.push_back(elements_of(output));
      results_[output->id] = {.name = shared_.name_of(recipe), .readers = uses.of(output).size()};
    }
  }

  Name name_of(const Var* buffer) {
    return buffer->constant ? shared_.name_of(buffer->constant) : results_.at(buffer->id).name;
  }

  [[nodiscard]] const std::shared_ptr<Storage>& storage_of(const Var* buffer) const {
    return buffer->constant ? buffer->constant : results_.at(buffer->id).storage;
  }

  /// Takes the results that are still to be read from the model, if it holds them all.
  bool find_results(const Node& node) {
    bool holds_all = true;
    for (const Var* output : node.outputs) {
      Result& result = results_.at(output->id);
      result.storage = shared_.find(result.name);
      holds_all = holds_all && (result.storage || result.readers == 0);
    }
    if (holds_all) return true;
    for (const Var* output : node.outputs) results_.at(output->id).storage = nullptr;
    return false;
  }

  bool compute(const Node& node, const runtime::CompiledKernel& code) {
    for (const Var* output : node.outputs) {
      results_.at(output->id).storage =
          Storage::allocate(elements_of(output) * size_of(output->dtype));
    }
    const bool is_done = launch(node, code);
    for (const Var* output : node.outputs) {
      Result& result = results_.at(output->id);
      if (is_done) {
        shared_.note(result.name, result.storage);
      } else {
        result.storage = nullptr;
      }
    }
    return is_done;
  }

  [[nodiscard]] runtime::Slot slot_of(const Operand& operand) const {
    if (const Var* buffer = buffer_of(operand)) return {.buffer = storage_of(buffer)->data()};
    return {.integer = std::get<Sym>(operand).constant()};
  }

  /// Runs in rounds, after each of which the pages that were read from a file go back, so that not
  /// even a large weight is in memory twice.
  [[nodiscard]] bool launch(const Node& node, const runtime::CompiledKernel& code) const {
    std::vector<runtime::Slot> slots;
    for (const Operand& operand : operands_of(node)) slots.push_back(slot_of(operand));
    const bool is_long = estimate(work_of(*node.launch.kernel)) > runtime::kParallelWork;
    runtime::ThreadPool* pool = is_long ? environment_.context.pool : nullptr;
    const std::int64_t rounds =
        is_long ? std::min(1 + elements_of(node.output()) / kHugeElements, kMostRounds) : 1;
    const std::int64_t pieces = pool != nullptr ? pool->threads() : 1;
    runtime::Fault fault;
    for (std::int64_t round = 0; round < rounds; ++round) {
      const auto run_part = [&](std::int64_t part, std::int64_t parts) {
        // The pool may have another number of parts each time.
        for (auto piece = pieces * part / parts; piece < pieces * (part + 1) / parts; ++piece) {
          code.entry(slots.data(), &fault, round * pieces + piece, rounds * pieces, code.closure);
        }
      };
      runtime::with_stack_of(runtime::kKernelStack,
                             [&] { pool != nullptr ? pool->run(run_part) : run_part(0, 1); });
      for (const Var* buffer : buffers_read_by(node)) {
        if (buffer->constant) runtime::give_back_pages(*buffer->constant);
      }
    }
    return fault.check < 0;
  }

  void release_inputs(const Node& node) {
    for (const Var* buffer : buffers_read_by(node)) {
      if (buffer->constant) continue;
      Result& result = results_.at(buffer->id);
      if (--result.readers == 0) result.storage = nullptr;
    }
  }

  Environment& environment_;
  FoldedConstants& shared_;
  std::map<int, Result> results_;  ///< By the variable's id.
  std::unordered_map<const Node*, Name> kernels_;
};

}  // namespace

void fold_constants(Graph& graph, const Effects& effects, Environment& environment) {
  for (int id = 0; id < graph.var_count(); ++id) {
    const Var* var = graph.var(id);
    if (var->constant && !effects.is_frozen(var)) environment.folded.forget(var->constant);
  }
  const std::vector<const Node*> launches = find_foldable(graph, effects);
  if (launches.empty()) return;
  Folder folder(graph, launches, environment);
  const std::vector<const Node*> selected = folder.select(launches);
  const std::vector<runtime::CompiledKernel> code = folder.compile(selected);
  std::unordered_set<const Node*> folded(launches.begin(), launches.end());
  for (std::size_t i = 0; i < selected.size(); ++i) {
    if (!folder.fold(*selected[i], code[i])) folded.erase(selected[i]);
  }
  const Substitution substitution = folder.keep_results(graph);
  for (const auto& block : graph.blocks) {
    erase_nodes(*block, [&](const Node& node) { return folded.contains(&node); });
    for (Node& node : block->nodes) substitution.apply(node);
  }
}

}  // namespace braze::passes
