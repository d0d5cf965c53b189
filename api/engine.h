#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>

#include "api/gpu_kernels.h"
#include "api/kernel_cache.h"
#include "api/source.h"
#include "braze/model.h"
#include "ir/evaluator.h"
#include "passes/specialise/session.h"
#include "runtime/cuda/instance.h"
#include "runtime/program.h"
#include "runtime/thread_pool.h"

namespace braze::api {

/// The pipeline, and the code that it has made for one program.
class Engine {
 public:
  /// Constructs the entry.
  Engine(const Source& source, Options options);

  /// A dispatch from outside, on the model's device.
  Value call(std::int64_t site, std::span<const Value> arguments);
  /// Runs the code of a dispatch site that fits the arguments, and first compiles it if need be.
  Value dispatch(std::int64_t site, std::span<const Value> arguments);

  // The stages after the frontend.
  specialise::Session::Specialisation specialise(std::int64_t site,
                                                 std::span<const Value> arguments);
  void optimize(ir::Graph& graph);
  runtime::Program emit(const ir::Graph& graph);

  [[nodiscard]] const ir::source::Function& top_level() const { return *top_level_; }
  [[nodiscard]] specialise::Session& session() { return session_; }
  [[nodiscard]] const KernelCache& kernels() const { return kernels_; }
  /// Null if the device is the CPU.
  [[nodiscard]] GpuKernels* gpu_kernels() { return gpu_kernels_.get(); }
  [[nodiscard]] std::int64_t compiled_kernels() const;
  [[nodiscard]] runtime::Context& context() { return context_; }

 private:
  struct Compiled {
    runtime::Program program;
    /// One for each call of it that has been under way at once.
    std::deque<runtime::Frame> frames;
    std::size_t running = 0;
  };

  Compiled& compile(std::int64_t site, std::span<const Value> arguments);
  void optimize(ir::Graph& graph, const ir::Target& target);
  void note_writes(const ir::Graph& graph);
  Value run_once(ir::Graph graph);

  bool is_reference_;
  runtime::ThreadPool pool_;
  runtime::Context context_;
  std::shared_ptr<ir::source::Loader> loader_;
  std::shared_ptr<const ir::source::Function> top_level_;
  specialise::Session session_;
  ir::Evaluator evaluator_;
  KernelCache kernels_;
  OneOffBackend one_off_{evaluator_, kernels_};
  // Constructors and the folding of constants run on the CPU, so only a call needs the GPU.
  std::unique_ptr<GpuKernels> gpu_kernels_;
  std::vector<std::weak_ptr<Storage>> weights_;
  std::unique_ptr<runtime::cuda::Instance> gpu_;
  std::map<int, Compiled> compiled_;
  std::set<const Storage*> folded_;  ///< The constants whose values compiled code relies on.
  int depth_ = 0;                    ///< Dispatches under way.
};

}  // namespace braze::api
