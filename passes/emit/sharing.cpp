#include "passes/emit/sharing.h"

#include <algorithm>

#include "ir/free_indices.h"
#include "ir/kernel.h"
#include "runtime/program.h"

namespace braze::passes {
namespace {

using namespace ir;

/// Moving an element, and what it is made of, between cores takes as long as this many operations.
constexpr int kTransferCost = 32;
/// From this many times the usual work on, the readers are most likely shared too, and alike.
constexpr int kLongWork = 4;
constexpr std::size_t kCachedBytes = std::size_t{1} << 20;
/// A multiply-add takes this many times longer if its weight comes from further away.
constexpr int kStreamingCost = 8;

bool is_plain(const Kernel& kernel) { return !kernel.contraction && kernel.stages.empty(); }

/// The loops around each store of a plain kernel.
std::vector<std::span<const Axis>> loops_of_stores(const Kernel& kernel) {
  FreeIndices free;
  std::vector<std::span<const Axis>> loops;
  loops.reserve(kernel.stores.size());
  for (const Store& store : kernel.stores) {
    loops.push_back(std::span(kernel.axes).first(depth_of(free.of(store), kernel.axes)));
  }
  return loops;
}

/// What is stored outside all loops is computed by one thread, and then so is the rest.
bool is_one_task(const Kernel& kernel) {
  return kernel.ordered ||
         (is_plain(kernel) &&
          std::ranges::any_of(loops_of_stores(kernel), [](auto loops) { return loops.empty(); }));
}

Sym elements_stored_by(const Kernel& kernel) {
  Sym elements;
  for (const std::span<const Axis> loops : loops_of_stores(kernel)) {
    Sym points = 1;
    for (const Axis& axis : loops) points *= axis.extent;
    elements += points;
  }
  return elements;
}

}  // namespace

Sym at_launch(const Sym& number, const Node& launch) {
  const Kernel& kernel = *launch.launch.kernel;
  return number.substitute([&](const Sym& variable) -> std::optional<Sym> {
    for (std::size_t i = 0; i < launch.inputs.size(); ++i) {
      if (kernel.parameters[launch.outputs.size() + i].symbol == variable) {
        return std::get<Sym>(launch.inputs[i]);
      }
    }
    return estimate(variable);
  });
}

Sharing::Sharing(const Graph& graph) {
  std::unordered_set<const Var*> weights;
  std::size_t weight_bytes = 0;
  for (const auto& block : graph.blocks) {
    for (const Node& node : block->nodes) {
      if (node.op != Op::Launch) continue;
      const bool is_serial = is_one_task(*node.launch.kernel);
      for (const Operand& input : node.inputs) {
        const auto* var = std::get_if<Var*>(&input);
        if (var == nullptr) continue;
        if (is_serial) read_by_one_thread_.insert(*var);
        if (node.launch.kernel->contraction && (*var)->constant && weights.insert(*var).second) {
          weight_bytes += (*var)->constant->bytes();
        }
      }
    }
  }
  streams_weights_ = weight_bytes > kCachedBytes;
}

Sym Sharing::work_of(const Node& launch) const {
  const Kernel& kernel = *launch.launch.kernel;
  if (is_one_task(kernel)) return 0;
  const Sym work = at_launch(ir::work_of(kernel), launch);
  // Each part of these starts by filling its cache, so they are cut into far fewer, unless one
  // takes so long that it has to be cancellable.
  if (!kernel.stages.empty() || (kernel.contraction && kernel.contraction->winograd)) {
    constexpr std::int64_t kCoarseness = 512;
    constexpr std::int64_t kSecondsOfWork = std::int64_t{1} << 36;
    return max(min(work, runtime::kParallelWork),
               max(floor_div(work, kCoarseness), work - kSecondsOfWork));
  }
  if (kernel.contraction) {
    return streams_weights_ ? max(work, min(work * kStreamingCost, runtime::kParallelWork)) : work;
  }
  const Sym gain = work - at_launch(elements_stored_by(kernel), launch) * kTransferCost;
  const bool is_gathered = std::ranges::any_of(
      launch.outputs, [&](const Var* output) { return read_by_one_thread_.contains(output); });
  return max(gain, floor_div(work, is_gathered ? kLongWork * kLongWork : kLongWork));
}

}  // namespace braze::passes
