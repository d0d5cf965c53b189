#include "runtime/cuda/graph_cache.h"

#include <algorithm>

namespace braze::runtime::cuda {
namespace {

constexpr std::size_t kShortestGraph = 4;
constexpr std::size_t kMostEntries = 256;

void launch_one_by_one(Run& run, StreamHandle stream) {
  for (std::size_t i = 0; i < run.size(); ++i) {
    const KernelNode node = run.node(i);
    driver().launch(node.function, node.grid[0], 1, 1, node.block[0], 1, 1, node.shared_bytes,
                    stream, node.parameters, nullptr);
  }
}

}  // namespace

void Run::add(const DeviceKernel& kernel, unsigned blocks, std::span<const Slot> arguments) {
  kernels_.push_back(&kernel);
  blocks_.push_back(blocks);
  arguments_.insert(arguments_.end(), arguments.begin(), arguments.end());
  ends_.push_back(arguments_.size());
}

void Run::add_argument(Slot argument) {
  arguments_.push_back(argument);
  ++ends_.back();
}

void Run::clear() {
  kernels_.clear();
  blocks_.clear();
  ends_.clear();
  arguments_.clear();
}

bool Run::agrees(const Run& other, std::size_t i) const {
  const auto bytes_in = [i](const Run& run) {
    return std::as_bytes(
        std::span(run.arguments_).subspan(run.start_of(i), run.ends_[i] - run.start_of(i)));
  };
  return blocks_[i] == other.blocks_[i] && std::ranges::equal(bytes_in(*this), bytes_in(other));
}

bool Run::resembles(const Run& other) const {
  if (other.size() != size()) return false;
  std::size_t agreeing = 0;
  for (std::size_t i = 0; i < size(); ++i) agreeing += agrees(other, i) ? 1 : 0;
  return 2 * agreeing >= size();
}

KernelNode Run::node(std::size_t i) {
  pointers_.clear();
  for (std::size_t k = start_of(i); k < ends_[i]; ++k) pointers_.push_back(&arguments_[k]);
  const DeviceKernel& kernel = *kernels_[i];
  return {.function = kernel.function(),
          .grid = {blocks_[i], 1, 1},
          .block = {static_cast<unsigned>(kernel.threads), 1, 1},
          .shared_bytes = static_cast<unsigned>(kernel.dynamic_shared_bytes),
          .parameters = pointers_.data()};
}

void GraphCache::submit(Run& run, StreamHandle stream) {
  if (run.size() < kShortestGraph) return launch_one_by_one(run, stream);
  const auto found = entries_.find(run.kernels());
  if (found == entries_.end()) {
    make_room();
    entries_[run.kernels()].last_use = ++clock_;
    return launch_one_by_one(run, stream);
  }
  Entry& entry = found->second;
  entry.last_use = ++clock_;
  if (entry.executable && !run.resembles(entry.held) && !run.resembles(entry.last)) {
    entry.last = run;
    return launch_one_by_one(run, stream);
  }
  entry.last.clear();
  try {
    entry.executable ? entry.update(run) : entry.build(run);
  } catch (...) {
    entries_.erase(found);
    throw;
  }
  driver().launch_graph(entry.executable.get(), stream);
}

void GraphCache::make_room() {
  if (entries_.size() < kMostEntries) return;
  // The driver keeps an executable for as long as it is still running.
  entries_.erase(std::ranges::min_element(entries_, {},
                                          [](const auto& entry) { return entry.second.last_use; }));
}

void GraphCache::Entry::build(Run& run) {
  GraphHandle new_graph = nullptr;
  driver().create_graph(&new_graph, 0);
  graph.reset(new_graph);
  nodes.resize(run.size());
  for (std::size_t i = 0; i < run.size(); ++i) {
    const KernelNode node = run.node(i);
    driver().add_node(&nodes[i], new_graph, i > 0 ? &nodes[i - 1] : nullptr, i > 0 ? 1 : 0, &node);
  }
  ExecutableHandle new_executable = nullptr;
  driver().instantiate(&new_executable, new_graph, 0);
  executable.reset(new_executable);
  held = run;
}

void GraphCache::Entry::update(Run& run) {
  bool has_changed = false;
  for (std::size_t i = 0; i < run.size(); ++i) {
    if (run.agrees(held, i)) continue;
    // Launches of the graph that are under way keep the arguments that they were given.
    const KernelNode node = run.node(i);
    driver().update_node(executable.get(), nodes[i], &node);
    has_changed = true;
  }
  if (has_changed) held = run;
}

}  // namespace braze::runtime::cuda
