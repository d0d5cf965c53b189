#include "api/gpu_kernels.h"

#include <algorithm>
#include <charconv>
#include <future>
#include <unordered_set>

#include "runtime/fail.h"

namespace braze::api {
namespace {

using codegen::cuda::KernelSource;
using codegen::cuda::Nvrtc;
using runtime::cuda::Module;

constexpr int kDefaultArchitecture = 80;
/// A program costs NVRTC as much as several small kernels do.
constexpr std::size_t kFewestKernelsOfAProgram = 4;

const runtime::cuda::GpuInfo* gpu_if_any() {
  try {
    return &runtime::cuda::find_gpu();
  } catch (const Error&) {
    // Compiling needs none. A call asks again, and reports why.
    return nullptr;
  }
}

}  // namespace

int architecture_named(const std::string& name) {
  int number = 0;
  const char* end = name.data() + name.size();
  if (!name.starts_with("sm_") || std::from_chars(name.data() + 3, end, number).ptr != end ||
      number < runtime::cuda::kOldestArchitecture) {
    fail("", "'{}' is no target for the device 'cuda': give sm_{} or a later one, such as sm_90",
         name, runtime::cuda::kOldestArchitecture);
  }
  return number;
}

void require_room_for_parameters(const ir::Kernel& kernel, const KernelSource& source) {
  const std::size_t count = kernel.parameters.size() + (source.has_checks ? 2 : 0);
  if (count * sizeof(runtime::Slot) > runtime::cuda::kMostParameterBytes) {
    unsupported("a GPU kernel with {} parameters", count);
  }
}

GpuKernels::GpuKernels(const std::string& target, int threads)
    : gpu_(gpu_if_any()), threads_(threads) {
  target_.vector_bytes = 16;
  target_.gpu_architecture = !target.empty()   ? architecture_named(target)
                             : gpu_ != nullptr ? gpu_->architecture
                                               : kDefaultArchitecture;
}

void GpuKernels::require_gpu() const {
  const runtime::cuda::GpuInfo& gpu = runtime::cuda::find_gpu();
  if (gpu.architecture < target_.gpu_architecture) {
    fail("", "the target is sm_{}, but {} is only sm_{}: give that target, or none",
         target_.gpu_architecture, gpu.name, gpu.architecture);
  }
}

const GpuKernels::Compiler& GpuKernels::compiler() {
  if (compiler_) return *compiler_;
  const Nvrtc nvrtc(gpu_ != nullptr ? runtime::cuda::driver().version / 1000 : Nvrtc::kNewestMajor);
  const std::vector<int>& known = nvrtc.architectures();
  const int wanted = target_.gpu_architecture;
  const auto later = std::ranges::upper_bound(known, wanted);
  const bool is_this_gpu = gpu_ != nullptr && gpu_->architecture == wanted;
  if (later == known.begin() || (later[-1] != wanted && !is_this_gpu)) {
    fail("", "NVRTC {} does not know the target sm_{}", nvrtc.version(), wanted);
  }
  return compiler_.emplace(Compiler{nvrtc, later[-1]});
}

std::string GpuKernels::image_of(const std::string& source) {
  const auto& [nvrtc, architecture] = compiler();
  // A cubin runs on its own family of GPUs. For a later one, the driver compiles PTX.
  const bool is_later_family = gpu_ != nullptr && gpu_->architecture / 10 > architecture / 10;
  return nvrtc.compile(source, architecture,
                       is_later_family ? Nvrtc::Output::Ptx : Nvrtc::Output::Cubin);
}

std::string GpuKernels::ptx_of(const std::string& source) {
  return compiler().nvrtc.compile(source, compiler().architecture, Nvrtc::Output::Ptx);
}

std::vector<std::shared_ptr<Module>> GpuKernels::modules_of(std::span<const KernelSource> sources) {
  if (sources.empty()) return {};
  compiler();  // Before the threads share it.
  const std::size_t count =
      std::clamp<std::size_t>(sources.size() / kFewestKernelsOfAProgram, 1, threads_);
  // Dealt like cards, since neighbours tend to cost alike.
  std::vector<std::vector<KernelSource>> hands(count);
  for (std::size_t i = 0; i < sources.size(); ++i) hands[i % count].push_back(sources[i]);
  std::vector<std::future<std::string>> images;
  images.reserve(count);
  for (const std::vector<KernelSource>& hand : hands) {
    images.push_back(std::async(images.empty() ? std::launch::deferred : std::launch::async,
                                [this, text = program_of(hand)] { return image_of(text); }));
  }
  std::vector<std::shared_ptr<Module>> modules;
  modules.reserve(sources.size());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    modules.push_back(i < count ? std::make_shared<Module>(images[i].get()) : modules[i % count]);
  }
  return modules;
}

std::vector<runtime::CompiledKernel> GpuKernels::compile(
    std::span<const ir::Kernel* const> kernels) {
  const auto name_of = [first = by_text_.size()](std::size_t i) {
    return fmt::format("braze_{}", first + i);
  };
  std::vector<std::string> texts;
  std::vector<std::string> new_texts;
  std::vector<KernelSource> sources;
  std::unordered_set<std::string> seen;
  for (const ir::Kernel* kernel : kernels) {
    const std::string& text = texts.emplace_back(to_text(*kernel));
    if (by_text_.contains(text) || !seen.insert(text).second) continue;
    new_texts.push_back(text);
    sources.push_back(codegen::cuda::generate(*kernel, name_of(sources.size()), target_));
    require_room_for_parameters(*kernel, sources.back());
  }
  const std::vector<std::shared_ptr<Module>> modules = modules_of(sources);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const KernelSource& source = sources[i];
    runtime::DeviceKernel& code = by_text_[std::move(new_texts[i])];
    code = {modules[i], name_of(i), source.threads, source.dynamic_shared_bytes, source.has_checks};
    blocks_[&code] = source.blocks;
  }
  std::vector<runtime::CompiledKernel> result;
  result.reserve(texts.size());
  for (const std::string& text : texts) result.push_back({.on_device = &by_text_.at(text)});
  return result;
}

ir::Sym GpuKernels::blocks_of(const runtime::CompiledKernel& code) const {
  return blocks_.at(code.on_device);
}

}  // namespace braze::api
