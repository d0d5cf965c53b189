#include "api/ahead/compile.h"

#include "api/ahead/cpu_kernels.h"
#include "api/ahead/gpu_code.h"
#include "api/ahead/linker.h"
#include "api/header_text.h"
#include "runtime/fail.h"

namespace braze::api {
namespace {

using Contents = runtime::Library::Contents;

/// Only its errors have a place in the program.
Contents contents_for(Engine& engine, std::span<const Example> examples, const ir::Target& target,
                      ir::Backend& backend) {
  try {
    return engine.compile_ahead(examples, target, backend);
  } catch (Error& error) {
    if (error.places.empty()) error.places.push_back(engine.method("").place);
    engine.locate(error.places);
    throw;
  }
}

void compile_for_cpu(Engine& engine, std::span<const Example> examples,
                     const std::filesystem::path& path, const std::string& target) {
  const codegen::Cpu cpu = codegen::Cpu::for_library(target);
  const Linker linker(path, cpu.family);
  CpuKernels kernels(cpu);
  const Contents contents = contents_for(engine, examples, kernels.target(), kernels);
  const runtime::image::Machine machine{cpu.description(), cpu.extensions()};
  linker.link({.image = write_image(machine, contents),
               .objects = kernels.objects(engine.context.pool->threads()),
               .kernels = kernels.symbols()},
              header_text(linker.name(), contents.entries, machine.target));
}

void compile_for_gpu(Engine& engine, std::span<const Example> examples,
                     const std::filesystem::path& path, const std::vector<std::string>& targets) {
  GpuCode code(targets, engine.gpu_kernels()->target(), engine.gpu_kernels()->nvrtc());
  const Linker linker(path, codegen::kHostFamily);
  const Contents contents = contents_for(engine, examples, code.target(), code);
  const runtime::image::Machine machine = code.build(contents, engine.context.pool->threads());
  linker.link({.image = write_image(machine, contents), .uses_gpu = true},
              header_text(linker.name(), contents.entries, machine.target));
}

}  // namespace

void compile_library(Engine& engine, std::span<const Example> examples,
                     const std::filesystem::path& path, const CompileOptions& options) {
  const std::vector<std::string>& targets = options.targets;
  if (examples.empty()) fail("ValueError", "a library needs at least one example of a call");
  if (engine.gpu_kernels() != nullptr) return compile_for_gpu(engine, examples, path, targets);
  if (targets.size() > 1) fail("ValueError", "a library for the CPU has only one target");
  compile_for_cpu(engine, examples, path, targets.empty() ? "" : targets[0]);
}

}  // namespace braze::api
