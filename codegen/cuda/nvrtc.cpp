#include "codegen/cuda/nvrtc.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "runtime/fail.h"

namespace braze::codegen::cuda {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestMajor = 12;

/// Where a toolkit may be. A variable that names one is the last word.
std::vector<fs::path> toolkits(int major) {
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const char* root = std::getenv(variable);
    if (root != nullptr && *root != '\0') return {root};
  }
  std::vector<fs::path> roots{"/usr/local/cuda", fmt::format("/usr/local/cuda-{}", major),
                              "/opt/cuda"};
  if (const char* conda = std::getenv("CONDA_PREFIX")) roots.emplace(roots.begin(), conda);
  return roots;
}

/// Libraries are never closed: loading NVRTC again would cost more than most compilations.
void* open(const fs::path& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); }

void* open_in_toolkit(const std::string& name, int major) {
  for (const fs::path& root : toolkits(major)) {
    for (const char* folder : {"lib64", "lib"}) {
      if (void* library = open(root / folder / name)) return library;
    }
  }
  return nullptr;
}

void* open_library(int newest_major) {
  const int newest = std::min(newest_major, Nvrtc::kNewestMajor);
  const auto name_of = [](int major) { return fmt::format("libnvrtc.so.{}", major); };
  for (int major = newest; major >= kOldestMajor; --major) {
    if (void* library = open(name_of(major))) return library;
  }
  for (int major = newest; major >= kOldestMajor; --major) {
    if (void* library = open_in_toolkit(name_of(major), major)) return library;
  }
  fail("",
       "NVRTC, NVIDIA's compiler, was not found ({}): install the CUDA toolkit, and set CUDA_HOME "
       "to its folder or add that of the library to LD_LIBRARY_PATH",
       newest > kOldestMajor ? name_of(newest) + " or " + name_of(kOldestMajor)
                             : name_of(kOldestMajor) + "; the driver is too old for a later one");
}

template <class Function>
void bind(Function& function, void* library, const char* symbol) {
  function = reinterpret_cast<Function>(dlsym(library, symbol));
  if (function == nullptr) fail("", "NVRTC lacks {}: install the CUDA toolkit anew", symbol);
}

/// NVRTC opens this library by its bare name, which finds it only on the loader's path or if it is
/// open already. Where it is not beside NVRTC, the first compilation says what is amiss.
void open_builtins(const void* function_of_nvrtc, const std::string& version) {
  Dl_info info{};
  if (dladdr(function_of_nvrtc, &info) == 0) return;
  open(fs::path(info.dli_fname).replace_filename("libnvrtc-builtins.so." + version));
}

}  // namespace

Nvrtc::Nvrtc(int newest_major) {
  void* library = open_library(newest_major);
  bind(nvrtcGetErrorString, library, "nvrtcGetErrorString");
#define BRAZE_BIND(symbol, parameters) bind(symbol, library, #symbol);
  BRAZE_NVRTC_FUNCTIONS(BRAZE_BIND)
#undef BRAZE_BIND

  int major = 0;
  int minor = 0;
  check(nvrtcVersion(&major, &minor));
  version_ = fmt::format("{}.{}", major, minor);
  open_builtins(reinterpret_cast<const void*>(nvrtcVersion), version_);

  int count = 0;
  check(nvrtcGetNumSupportedArchs(&count));
  architectures_.resize(count);
  check(nvrtcGetSupportedArchs(architectures_.data()));
  std::ranges::sort(architectures_);
}

void Nvrtc::check(NvrtcStatus status) const {
  if (status != 0) fail("", "NVRTC {} failed: {}", version_, nvrtcGetErrorString(status));
}

std::string Nvrtc::compile(const std::string& source, int architecture, Output output) const {
  NvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, source.c_str(), "kernels.cu", 0, nullptr, nullptr));
  // It fails only for a null program.
  const std::unique_ptr<NvrtcProgram, decltype(nvrtcDestroyProgram)> scope(&program,
                                                                           nvrtcDestroyProgram);
  const auto get = [&](auto size_of, auto copy) {
    std::size_t size = 0;
    check(size_of(program, &size));
    std::string bytes(size, '\0');
    check(copy(program, bytes.data()));
    return bytes;
  };
  const auto get_text = [&](auto size_of, auto copy) {
    std::string text = get(size_of, copy);
    if (text.ends_with('\0')) text.pop_back();
    return text;
  };

  const std::string target = fmt::format("--gpu-architecture={}_{}",
                                         output == Output::Cubin ? "sm" : "compute", architecture);
  // As on the CPU, only the multiplications that the generator fuses itself are fused.
  const std::array options{target.c_str(), "--std=c++17", "--fmad=false"};
  if (const NvrtcStatus status = nvrtcCompileProgram(program, options.size(), options.data())) {
    const std::string log = get_text(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
    if (status == kCompilationError) BRAZE_BUG("NVRTC {} rejected a kernel:\n{}", version_, log);
    fail("", "NVRTC {} failed: {}\n{}", version_, nvrtcGetErrorString(status), log);
  }
  return output == Output::Cubin ? get(nvrtcGetCUBINSize, nvrtcGetCUBIN)
                                 : get_text(nvrtcGetPTXSize, nvrtcGetPTX);
}

}  // namespace braze::codegen::cuda
