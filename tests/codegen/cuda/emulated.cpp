#include "tests/codegen/cuda/emulated.h"

#include <gtest/gtest.h>

#include <array>

#include "codegen/cuda/generate.h"

extern "C" {
int cuInit(unsigned);
int cuDevicePrimaryCtxRetain(void**, int);
int cuDevicePrimaryCtxRelease_v2(int);
int cuCtxPushCurrent_v2(void*);
int cuCtxPopCurrent_v2(void**);
int cuStreamSynchronize(void*);
int cuMemAlloc_v2(void**, std::size_t);
int cuMemFree_v2(void*);
int cuMemcpyHtoDAsync_v2(void*, const void*, std::size_t, void*);
int cuMemcpyDtoHAsync_v2(void*, void*, std::size_t, void*);
int cuModuleLoadData(void**, const void*);
int cuModuleGetFunction(void**, void*, const char*);
int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   void*, void**, void**);
int nvrtcCreateProgram(void**, const char*, const char*, int, const void*, const void*);
int nvrtcCompileProgram(void*, int, const char* const*);
int nvrtcGetProgramLogSize(void*, std::size_t*);
int nvrtcGetProgramLog(void*, char*);
int nvrtcGetCUBINSize(void*, std::size_t*);
int nvrtcGetCUBIN(void*, char*);
int nvrtcDestroyProgram(void**);
}

namespace braze::test {
namespace {

using codegen::cuda::KernelSource;

constexpr ir::Target kTarget{.gpu_architecture = 80};
/// What the launch adds to the number of a failed check.
constexpr std::int64_t kFirstCheck = 100;

void require(int status) {
  if (status != 0) throw std::runtime_error("the driver's status is " + std::to_string(status));
}

std::string compile(const std::string& source) {
  const std::array options{"--gpu-architecture=sm_80", "--std=c++17", "--fmad=false"};
  void* program = nullptr;
  require(nvrtcCreateProgram(&program, source.c_str(), "test.cu", 0, nullptr, nullptr));
  const bool is_compiled = nvrtcCompileProgram(program, options.size(), options.data()) == 0;
  std::size_t size = 0;
  require((is_compiled ? nvrtcGetCUBINSize : nvrtcGetProgramLogSize)(program, &size));
  std::string result(size, '\0');
  require((is_compiled ? nvrtcGetCUBIN : nvrtcGetProgramLog)(program, result.data()));
  require(nvrtcDestroyProgram(&program));
  if (!is_compiled) throw std::runtime_error(result);
  return result;
}

class Context {
 public:
  Context() {
    void* context = nullptr;
    require(cuInit(0) | cuDevicePrimaryCtxRetain(&context, 0));
    require(cuCtxPushCurrent_v2(context));
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() {
    cuCtxPopCurrent_v2(nullptr);
    cuDevicePrimaryCtxRelease_v2(0);
  }
};

void* upload(std::span<const std::byte> bytes) {
  void* address = nullptr;
  if (bytes.empty()) return address;
  require(cuMemAlloc_v2(&address, bytes.size()));
  require(cuMemcpyHtoDAsync_v2(address, bytes.data(), bytes.size(), nullptr));
  return address;
}

void download_and_free(std::span<std::byte> bytes, void* address) {
  if (bytes.empty()) return;
  require(cuMemcpyDtoHAsync_v2(bytes.data(), address, bytes.size(), nullptr));
  require(cuStreamSynchronize(nullptr));
  require(cuMemFree_v2(address));
}

Outcome emulate(const Case& test, const KernelSource& source, void* function) {
  Outcome outcome{.fault = {-1, 0, 0}};
  std::vector<runtime::Slot> slots;
  for (const Case::Argument& argument : test.arguments) {
    outcome.buffers.push_back(argument.bytes);
    slots.push_back(argument.bytes.empty() ? argument.slot : runtime::Slot{upload(argument.bytes)});
  }
  slots.push_back({upload(std::as_bytes(std::span(outcome.fault)))});
  slots.push_back({.integer = kFirstCheck});
  std::vector<void*> parameters;
  for (runtime::Slot& slot : slots) parameters.push_back(&slot);
  if (const std::int64_t blocks = test.value_of(source.blocks); blocks != 0) {
    require(cuLaunchKernel(function, blocks, 1, 1, source.threads, 1, 1,
                           source.dynamic_shared_bytes, nullptr, parameters.data(), nullptr));
  }
  for (std::size_t i = 0; i < outcome.buffers.size(); ++i) {
    download_and_free(outcome.buffers[i], slots[i].buffer);
  }
  download_and_free(std::as_writable_bytes(std::span(outcome.fault)),
                    slots[outcome.buffers.size()].buffer);
  outcome.fault[0] -= kFirstCheck;
  if (outcome.fault[0] < 0) outcome.fault.clear();
  return outcome;
}

}  // namespace

std::string cuda_text(const Case& test) {
  return codegen::cuda::generate(test.kernel, "kernel", kTarget).text;
}

void expect_emulation_matches_evaluator(const std::vector<Case>& cases, double tolerance) {
  const auto name_of = [](std::size_t number) { return "kernel" + std::to_string(number); };
  std::vector<KernelSource> sources;
  for (const Case& test : cases) {
    sources.push_back(codegen::cuda::generate(test.kernel, name_of(sources.size()), kTarget));
  }
  const Context context;
  void* module = nullptr;
  require(cuModuleLoadData(&module, compile(program_of(sources)).data()));
  for (std::size_t i = 0; i < cases.size() && !testing::Test::HasFailure(); ++i) {
    SCOPED_TRACE(to_text(cases[i].kernel) + sources[i].text);
    void* function = nullptr;
    require(cuModuleGetFunction(&function, module, name_of(i).c_str()));
    Outcome actual;
    ASSERT_NO_THROW(actual = emulate(cases[i], sources[i], function));
    expect_close(cases[i], actual, evaluate(cases[i]), tolerance);
  }
}

}  // namespace braze::test
