#pragma once

#include <atomic>
#include <memory>
#include <set>

#include "api/argument_writes.h"
#include "api/gpu_kernels.h"
#include "api/kernel_cache.h"
#include "api/source.h"
#include "braze/model.h"
#include "ir/evaluator.h"
#include "passes/emit/emit.h"
#include "passes/folded_constants.h"
#include "passes/specialise/session.h"
#include "runtime/library.h"
#include "runtime/thread_pool.h"

namespace braze::api {

/// What every variant of an engine's is, so that a profile can say what its kernels do.
struct SourcedVariant : runtime::Variant {
  std::vector<passes::KernelSource> sources;
  ArgumentWrites writes;
};

/// The pipeline, and the code that it has made for one program. Whoever calls a function of its
/// own, rather than one of `Code`, holds `exclusive`.
class Engine final : public runtime::Code {
 public:
  /// Constructs the entry.
  Engine(const Source& source, Options options);

  const runtime::Method& method(std::string_view name) override;
  std::int64_t site_of(const runtime::Method& method, const runtime::Keywords& keywords) override;
  runtime::VariantPtr variant_for(std::int64_t site, std::span<const Value> arguments,
                                  bool is_nested) override;
  bool is_state(const Storage& constant) override;
  std::unique_ptr<runtime::Accelerator> make_accelerator() override;

  /// See Model::prepare.
  void prepare(const Example& example);
  /// All that calls like the examples can reach, with kernels from `backend`, for a library.
  runtime::Library::Contents compile_ahead(std::span<const Example> examples,
                                           const ir::Target& target, ir::Backend& backend);

  // The stages after the frontend, for this machine.
  specialise::Specialisation specialise(std::int64_t site, std::span<const Value> arguments,
                                        bool is_nested = false);
  void optimize(ir::Graph& graph) { optimize(graph, target()); }
  runtime::Program emit(const ir::Graph& graph);

  /// Makes places in an archive's code those in its author's source.
  void locate(std::vector<Place>& places) const;

  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] specialise::Session& session() { return session_; }
  [[nodiscard]] const KernelCache& kernels() const { return kernels_; }
  /// Null if the device is the CPU.
  [[nodiscard]] GpuKernels* gpu_kernels() { return gpu_kernels_.get(); }
  [[nodiscard]] std::int64_t compiled_kernels() const;
  /// For a call. Asking needs no lock.
  [[nodiscard]] bool is_compiling() const { return is_compiling_; }
  [[nodiscard]] bool has_written_arguments() const { return has_written_arguments_; }

 private:
  [[nodiscard]] ir::Target target() const;
  ir::Backend& backend();
  void optimize(ir::Graph& graph, const ir::Target& target);
  SourcedVariant finish(specialise::Specialisation specialisation, const ir::Target& target,
                        ir::Backend& backend);
  runtime::Library::Contents compile_closed(std::span<const Example> examples,
                                            const ir::Target& target, ir::Backend& backend,
                                            bool has_host);
  void note_state(const ir::Graph& graph, bool is_nested);
  void forget_variants();
  void forget_if_state_is_new();
  Value run_once(ir::Graph graph);

  Source source_;
  std::string entry_name_;
  bool is_reference_;
  bool compiles_on_call_;
  std::shared_ptr<runtime::ThreadPool> pool_;
  runtime::Context construction_;
  specialise::Session session_;
  ir::Evaluator evaluator_;
  KernelCache kernels_;
  OneOffBackend one_off_{evaluator_, kernels_};
  // Constructors and the folding of constants run on the CPU, so only a call needs the GPU.
  std::unique_ptr<GpuKernels> gpu_kernels_;

  std::atomic<bool> is_compiling_ = false;
  std::atomic<bool> has_written_arguments_ = false;
  passes::FoldedConstants folded_;
  runtime::Variants variants_;
  int state_revision_ = 0;  ///< The session's, as the variants know it.
  std::vector<Example> prepared_;
  /// The constants that compiled code reads, and those of them that it hands on to be kept.
  std::set<const Storage*> used_;
  std::set<const Storage*> state_;
};

}  // namespace braze::api
