#include "api/ahead/gpu_code.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "api/ahead/image_writer.h"
#include "api/ahead/in_parallel.h"
#include "api/gpu_kernels.h"
#include "runtime/cuda/routines.h"
#include "runtime/fail.h"

namespace braze::api {
namespace {

namespace image = runtime::image;
using codegen::cuda::Nvrtc;

/// A program costs NVRTC as much as several small kernels do.
constexpr std::size_t kKernelsOfAModule = 8;

std::string kernel_name(std::size_t position) { return fmt::format("braze_{}", position); }

std::shared_ptr<Storage> storage_of(const std::string& bytes) {
  std::shared_ptr<Storage> storage = Storage::allocate(bytes.size());
  std::memcpy(storage->data(), bytes.data(), bytes.size());
  return storage;
}

std::set<std::string> routine_sources(const runtime::Library::Contents& contents) {
  std::set<std::string_view> imports;
  for (const runtime::VariantPtr& variant : contents.variants) {
    for (const runtime::Builtin* each : variant->program.imports) imports.insert(each->name);
  }
  std::set<std::string> sources;
  for (const std::string_view name : imports) runtime::cuda::add_sources_of(name, sources);
  return sources;
}

}  // namespace

GpuCode::GpuCode(const std::vector<std::string>& targets, const ir::Target& usual,
                 const Nvrtc& nvrtc)
    : nvrtc_(nvrtc), target_(usual) {
  std::set<int> wanted;
  for (const std::string& name : targets) wanted.insert(architecture_named(name));
  if (wanted.empty()) wanted.insert(usual.gpu_architecture);
  for (const int architecture : wanted) {
    if (!std::ranges::binary_search(nvrtc.architectures(), architecture)) {
      fail("", "NVRTC {} does not know the target sm_{}", nvrtc.version(), architecture);
    }
    architectures_.push_back(architecture);
  }
  target_.gpu_architecture = architectures_.front();
}

std::vector<runtime::CompiledKernel> GpuCode::compile(std::span<const ir::Kernel* const> kernels) {
  // It tells the emitter to launch a grid.
  static const runtime::DeviceKernel kUnbuilt;
  std::vector<runtime::CompiledKernel> result;
  result.reserve(kernels.size());
  for (const ir::Kernel* kernel : kernels) {
    const auto [found, is_new] = positions_.try_emplace(to_text(*kernel), sources_.size());
    if (is_new) {
      sources_.push_back(codegen::cuda::generate(*kernel, kernel_name(found->second), target_));
      require_room_for_parameters(*kernel, sources_.back());
    }
    result.push_back(placeholder_at(found->second));
    result.back().on_device = &kUnbuilt;
  }
  return result;
}

ir::Sym GpuCode::blocks_of(const runtime::CompiledKernel& code) const {
  return sources_[position_of(code)].blocks;
}

image::Machine GpuCode::build(const runtime::Library::Contents& contents, int threads) const {
  image::Machine machine{.gpu_architectures = architectures_};
  std::vector<image::GpuBuild> builds;
  for (const int architecture : architectures_) {
    machine.target += fmt::format("{}sm_{}", builds.empty() ? "" : ", ", architecture);
    builds.push_back({architecture, false});
  }
  builds.push_back({architectures_.front(), true});

  std::vector<std::string> programs;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    if (i % kKernelsOfAModule == 0) {
      const std::size_t count = std::min(kKernelsOfAModule, sources_.size() - i);
      programs.push_back(program_of(std::span(sources_).subspan(i, count)));
      machine.gpu_modules.push_back({.builds = builds});
    }
    const codegen::cuda::KernelSource& source = sources_[i];
    machine.gpu_kernels.push_back({programs.size() - 1, kernel_name(i), source.threads,
                                   source.dynamic_shared_bytes, source.has_checks});
  }
  for (const std::string& source : routine_sources(contents)) {
    programs.push_back(source);
    machine.gpu_modules.push_back({source, builds});
  }

  in_parallel(programs.size() * builds.size(), threads, [&](std::size_t job) {
    const std::size_t module = job / builds.size();
    image::GpuBuild& build = machine.gpu_modules[module].builds[job % builds.size()];
    const Nvrtc::Output output = build.is_ptx ? Nvrtc::Output::Ptx : Nvrtc::Output::Cubin;
    build.code = storage_of(nvrtc_.compile(programs[module], build.architecture, output));
  });
  return machine;
}

}  // namespace braze::api
