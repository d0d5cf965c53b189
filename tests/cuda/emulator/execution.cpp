// The stand-in driver's functions for modules, launches and graphs.

#include <algorithm>

#include "tests/cuda/emulator/context.h"
#include "tests/cuda/emulator/settings.h"

namespace emulator {
namespace {

/// CUDA_KERNEL_NODE_PARAMS_v2
struct KernelCall {
  void* function;
  Dim3 grid, block;
  unsigned dynamic_bytes;
  void** arguments;
  void** extra;
};

std::shared_ptr<Launch> launch_of(const KernelCall& kernel) {
  require(!kernel.extra, kInvalidValue, "'extra' is not emulated");
  const std::shared_ptr<Function>& function = context().functions.at(kernel.function);
  log("  {} <<<{}, {}>>>", function->name, kernel.grid.x, kernel.block.x);
  return std::make_shared<Launch>(function, kernel.grid, kernel.block, kernel.dynamic_bytes,
                                  kernel.arguments);
}

std::size_t position_in(const Graph& graph, const void* node) {
  const auto found = std::ranges::find(graph.nodes, node, &Graph::Node::handle);
  require(found != graph.nodes.end(), kInvalidValue, "the graph has no such node");
  return found - graph.nodes.begin();
}

/// The latest node that may go next does, so that a missing edge shows.
void run(const Graph& graph) {
  std::vector<bool> is_done(graph.nodes.size());
  const auto may_run = [&](std::size_t node) {
    return !is_done[node] && std::ranges::all_of(graph.nodes[node].dependencies,
                                                 [&](std::size_t other) { return is_done[other]; });
  };
  for (std::size_t left = graph.nodes.size(); left > 0; --left) {
    std::size_t next = graph.nodes.size() - 1;
    while (!may_run(next)) --next;
    (*graph.nodes[next].launch)();
    is_done[next] = true;
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int cuModuleLoadData(void** module, const void* cubin) {
  return call(__func__, Needs::Context, [&] {
    *module = context().modules.add(std::make_shared<Module>(static_cast<const char*>(cubin)));
  });
}

int cuModuleUnload(void* handle) {
  return call(__func__, Needs::Context, [&] {
    const std::shared_ptr<Module> module = context().modules.at(handle);
    context().finish_all();
    module->is_loaded = false;
    std::erase_if(context().functions.all,
                  [&](const auto& each) { return each.second->module == module; });
    context().modules.remove(handle);
  });
}

int cuModuleGetFunction(void** function, void* module, const char* name) {
  return call(__func__, Needs::Context, [&] {
    *function =
        context().functions.add(std::make_shared<Function>(context().modules.at(module), name));
  });
}

int cuFuncSetAttribute(void* handle, int attribute, int value) {
  return call(__func__, Needs::Context, [&] {
    constexpr int kMostDynamicBytes = 8;
    require(attribute == kMostDynamicBytes, kInvalidValue, "attribute {} is not emulated",
            attribute);
    require(value >= 0 && value <= most_shared_bytes(), kInvalidValue,
            "{} bytes of shared memory, where sm_{} has {}", value, architecture(),
            most_shared_bytes());
    context().functions.at(handle)->most_dynamic_bytes = value;
  });
}

int cuLaunchKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned dynamic_bytes,
                   void* stream, void** arguments, void** extra) {
  return call(__func__, Needs::Context, [&] {
    const Dim3 grid{grid_x, grid_y, grid_z}, block{block_x, block_y, block_z};
    const auto launch = launch_of({function, grid, block, dynamic_bytes, arguments, extra});
    context().enqueue(stream, [launch] { (*launch)(); });
  });
}

int cuGraphCreate(void** graph, unsigned flags) {
  return call(__func__, Needs::Context, [&] {
    require(flags == 0, kInvalidValue, "the flags must be 0");
    *graph = context().graphs.add(std::make_shared<Graph>());
  });
}

int cuGraphDestroy(void* graph) {
  return call(__func__, Needs::Context, [&] {
    // An executable's nodes can no longer be named.
    for (const Graph::Node& node : context().graphs.at(graph)->nodes) *node.is_alive = false;
    context().graphs.remove(graph);
  });
}

int cuGraphAddKernelNode_v2(void** node, void* handle, void* const* dependencies, std::size_t count,
                            const void* kernel) {
  return call(__func__, Needs::Context, [&] {
    Graph& graph = *context().graphs.at(handle);
    std::vector<std::size_t> earlier(count);
    for (std::size_t i = 0; i < count; ++i) earlier[i] = position_in(graph, dependencies[i]);
    *node = new_handle();
    graph.nodes.push_back({*node, launch_of(*static_cast<const KernelCall*>(kernel)), earlier});
  });
}

int cuGraphInstantiateWithFlags(void** executable, void* graph, unsigned long long /*flags*/) {
  return call(__func__, Needs::Context, [&] {
    *executable = context().executables.add(std::make_shared<Graph>(*context().graphs.at(graph)));
  });
}

int cuGraphExecKernelNodeSetParams_v2(void* executable, void* handle, const void* kernel) {
  return call(__func__, Needs::Context, [&] {
    Graph& graph = *context().executables.at(executable);
    Graph::Node& node = graph.nodes[position_in(graph, handle)];
    require(*node.is_alive, kInvalidValue, "the node's graph has been destroyed");
    node.launch = launch_of(*static_cast<const KernelCall*>(kernel));
  });
}

int cuGraphLaunch(void* executable, void* stream) {
  return call(__func__, Needs::Context, [&] {
    context().enqueue(stream, [graph = *context().executables.at(executable)] { run(graph); });
  });
}

int cuGraphExecDestroy(void* executable) {
  return call(__func__, Needs::Context, [&] { context().executables.remove(executable); });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace emulator
