#include "api/ahead/compile.h"

#include <algorithm>
#include <map>

#include "api/ahead/cpu_kernels.h"
#include "api/ahead/gpu_code.h"
#include "api/ahead/linker.h"
#include "api/header_text.h"
#include "runtime/c_arguments.h"
#include "runtime/fail.h"

namespace braze::api {
namespace {

using Contents = runtime::Library::Contents;

/// Gives an example's tensors the layouts that they get on their way through the C interface, which
/// has no offsets, and drops strides that do not matter. Or the example itself would not fit.
class AsPassed {
 public:
  Example operator()(Example example) {
    for (Value& value : example.arguments.positional) value = passed(value);
    for (auto& [name, value] : example.arguments.named) value = passed(value);
    for (OpenSize& size : example.open_sizes) size.tensor = passed(size.tensor).as_tensor();
    return example;
  }

 private:
  Value passed(const Value& value) {
    switch (value.tag()) {
      case Value::Tag::Tensor: return passed_tensor(value.as_tensor());
      case Value::Tag::Tuple:
        return Tuple{passed_list(value.as_tuple().items), value.as_tuple().type};
      case Value::Tag::List: return passed_list(value.as_list());
      case Value::Tag::Dict: {
        Dict dict;
        for (const auto& [key, item] : value.as_dict().items()) dict.set(key, passed(item));
        return dict;
      }
      default: return value;
    }
  }

  List passed_list(List items) {
    for (Value& item : items) item = passed(item);
    return items;
  }

  Tensor passed_tensor(const Tensor& x) {
    runtime::HostLayout layout({nullptr, static_cast<braze_dtype>(x.dtype()), x.rank(),
                                x.sizes().data(), x.strides().data(), BRAZE_CPU});
    return tensors_.try_emplace(&x.sizes(), layout.over(x.storage())).first->second;
  }

  /// An open size names its tensor by identity.
  std::map<const Shape*, Tensor> tensors_;
};

/// Only its errors have a place in the program.
Contents contents_for(Engine& engine, std::span<const Example> examples, const ir::Target& target,
                      ir::Backend& backend) {
  try {
    std::vector<Example> passed;
    std::ranges::transform(examples, std::back_inserter(passed), AsPassed());
    return engine.compile_ahead(passed, target, backend);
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
