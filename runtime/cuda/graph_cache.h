#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "runtime/cuda/module.h"
#include "runtime/kernel.h"

namespace braze::runtime::cuda {

/// Launches that follow each other with nothing between them.
class Run {
 public:
  void add(const DeviceKernel& kernel, unsigned blocks, std::span<const Slot> arguments);
  /// Gives the last launch one more argument.
  void add_argument(Slot argument);
  void clear();

  [[nodiscard]] std::size_t size() const { return kernels_.size(); }
  [[nodiscard]] const std::vector<const DeviceKernel*>& kernels() const { return kernels_; }
  /// Whether launch `i` has the same grid and arguments in `other`, which has the same kernels.
  [[nodiscard]] bool agrees(const Run& other, std::size_t i) const;
  /// Whether at least half of them do.
  [[nodiscard]] bool resembles(const Run& other) const;
  /// Launch `i` as the driver wants it, valid until the next one is asked for.
  [[nodiscard]] KernelNode node(std::size_t i);

 private:
  [[nodiscard]] std::size_t start_of(std::size_t i) const { return i == 0 ? 0 : ends_[i - 1]; }

  std::vector<const DeviceKernel*> kernels_;
  std::vector<unsigned> blocks_;
  std::vector<std::size_t> ends_;  ///< In `arguments_`.
  std::vector<Slot> arguments_;
  std::vector<void*> pointers_;
};

/// Submits runs. One whose kernels come a second time becomes a CUDA graph, which from then on
/// costs one call of the driver, and one more for each launch whose arguments have changed.
/// Where most of them keep changing, the graph would save nothing, and is passed over.
class GraphCache {
 public:
  /// The GPU's context is current, here and when the cache is cleared or destroyed.
  void submit(Run& run, StreamHandle stream);
  void clear() { entries_.clear(); }

 private:
  struct DestroyGraph {
    void operator()(GraphHandle graph) const { driver().destroy_graph.in_destructor(graph); }
  };
  struct DestroyExecutable {
    void operator()(ExecutableHandle graph) const {
      driver().destroy_executable.in_destructor(graph);
    }
  };

  struct Entry {
    void build(Run& run);
    void update(Run& run);

    std::uint64_t last_use = 0;
    /// An update names a node of the graph that the executable was made from.
    std::unique_ptr<OpaqueGraph, DestroyGraph> graph;
    std::vector<NodeHandle> nodes;
    std::unique_ptr<OpaqueExecutable, DestroyExecutable> executable;
    Run held;  ///< What the executable would run now.
    Run last;  ///< The last one that came, unless that is `held`.
  };

  void make_room();

  std::map<std::vector<const DeviceKernel*>, Entry> entries_;
  std::uint64_t clock_ = 0;
};

}  // namespace braze::runtime::cuda
