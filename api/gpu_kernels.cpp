#include "api/gpu_kernels.h"

#include <algorithm>
#include <charconv>
#include <future>
#include <unordered_set>

#include "api/stored_kernels.h"
#include "runtime/fail.h"

namespace braze::api {
namespace {

using codegen::cuda::KernelSource;
using codegen::cuda::Nvrtc;
using runtime::cuda::Module;

constexpr int kDefaultArchitecture = 80;
/// A program costs NVRTC as much as several small kernels do.
constexpr std::size_t kFewestKernelsOfAProgram = 4;

std::string function_name(std::size_t number) { return fmt::format("braze_{}", number); }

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

GpuKernels::GpuKernels(const std::string& target, int threads, std::filesystem::path cache_folder)
    : gpu_(gpu_if_any()), threads_(threads), cache_folder_(std::move(cache_folder)) {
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
  const int architecture = later[-1];
  // A cubin runs on its own family of GPUs. For a later one, the driver compiles PTX.
  const bool is_later_family = gpu_ != nullptr && gpu_->architecture / 10 > architecture / 10;
  const std::string scope =
      fmt::format("sm_{} as {}_{} by NVRTC {}", wanted, is_later_family ? "compute" : "sm",
                  architecture, nvrtc.version());
  return compiler_.emplace(Compiler{nvrtc, architecture,
                                    is_later_family ? Nvrtc::Output::Ptx : Nvrtc::Output::Cubin,
                                    DiskCache(cache_folder_, scope)});
}

std::string GpuKernels::image_of(const std::string& source) {
  const auto& [nvrtc, architecture, output, disk] = compiler();
  if (std::optional<std::string> kept = disk.read(source)) return std::move(*kept);
  std::string image = nvrtc.compile(source, architecture, output);
  disk.write(source, image);
  return image;
}

std::string GpuKernels::ptx_of(const std::string& source) {
  return compiler().nvrtc.compile(source, compiler().architecture, Nvrtc::Output::Ptx);
}

void GpuKernels::add(const std::string& text, const KernelSource& source,
                     const Functions& functions, std::size_t position) {
  runtime::DeviceKernel& code =
      by_text_[text] = {functions.module, functions.names.at(position), source.threads,
                        source.dynamic_shared_bytes, source.has_checks};
  blocks_[&code] = source.blocks;
}

bool GpuKernels::load(const std::string& text, const KernelSource& source) {
  const std::optional<StoredKernel> stored = find_kernel(compiler().disk, text);
  if (!stored) return false;
  Functions& functions = by_binary_key_[stored->binary_key];
  if (!functions.module) {
    std::optional<Binary> binary = binary_of(compiler().disk, *stored);
    if (!binary) return false;
    functions = {std::make_shared<Module>(std::move(binary->bytes)), std::move(binary->functions)};
  }
  add(text, source, functions, stored->position);
  return true;
}

void GpuKernels::build(std::span<const std::string> texts, std::span<const KernelSource> sources,
                       std::size_t first) {
  if (sources.empty()) return;
  const Compiler& shared = compiler();
  const std::size_t count =
      std::clamp<std::size_t>(sources.size() / kFewestKernelsOfAProgram, 1, threads_);
  const auto build_hand = [&](std::size_t hand) {
    Binary binary;
    std::vector<KernelSource> program;
    std::vector<std::string> held;
    // Dealt like cards, since neighbours tend to cost alike.
    for (std::size_t i = hand; i < sources.size(); i += count) {
      binary.functions.push_back(function_name(first + i));
      program.push_back(sources[i]);
      held.push_back(texts[i]);
    }
    binary.bytes = shared.nvrtc.compile(program_of(program), shared.architecture, shared.output);
    store_kernels(shared.disk, binary, held);
    return Functions{std::make_shared<Module>(std::move(binary.bytes)),
                     std::move(binary.functions)};
  };
  std::vector<std::future<Functions>> others;
  for (std::size_t i = 1; i < count; ++i)
    others.push_back(std::async(std::launch::async, build_hand, i));
  std::vector<Functions> hands{build_hand(0)};
  for (std::future<Functions>& other : others) hands.push_back(other.get());
  for (std::size_t i = 0; i < sources.size(); ++i)
    add(texts[i], sources[i], hands[i % count], i / count);
  compiled_ += std::ssize(sources);
}

std::vector<runtime::CompiledKernel> GpuKernels::compile(
    std::span<const ir::Kernel* const> kernels) {
  const std::size_t first = compiled_;
  std::vector<std::string> texts;
  std::vector<std::string> new_texts;
  std::vector<KernelSource> sources;
  std::unordered_set<std::string> seen;
  for (const ir::Kernel* kernel : kernels) {
    const std::string& text = texts.emplace_back(to_text(*kernel));
    if (by_text_.contains(text) || !seen.insert(text).second) continue;
    // Also for one that is on disk: the generator says how to launch it.
    KernelSource source =
        codegen::cuda::generate(*kernel, function_name(first + sources.size()), target_);
    require_room_for_parameters(*kernel, source);
    if (load(text, source)) continue;
    new_texts.push_back(text);
    sources.push_back(std::move(source));
  }
  build(new_texts, sources, first);
  std::vector<runtime::CompiledKernel> result;
  result.reserve(texts.size());
  for (const std::string& text : texts) result.push_back({.on_device = &by_text_.at(text)});
  return result;
}

ir::Sym GpuKernels::blocks_of(const runtime::CompiledKernel& code) const {
  return blocks_.at(code.on_device);
}

}  // namespace braze::api
