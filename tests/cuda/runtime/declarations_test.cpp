// Braze declares what it calls of CUDA itself. Here that meets NVIDIA's headers.

#include <gtest/gtest.h>

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>)

#include <cuda.h>
#include <nvrtc.h>

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "codegen/cuda/nvrtc.h"
#include "runtime/cuda/driver.h"

namespace {

using namespace braze::codegen::cuda;
using namespace braze::runtime::cuda;

/// How Braze spells one of NVIDIA's types.
template <class T>
struct Spelling {
  using Type = T;
};
template <class T>
using Ours = typename Spelling<T>::Type;

template <class T>
  requires std::is_enum_v<T>
struct Spelling<T> {
  using Type = std::underlying_type_t<T>;
};
template <class T>
struct Spelling<T*> {
  using Type = Ours<T>*;
};
template <class T>
struct Spelling<const T> {
  using Type = const Ours<T>;
};
template <class Result, class... Parameters>
struct Spelling<Result(Parameters...)> {
  using Type = Ours<Result>(Ours<Parameters>...);
};

#define SPELLING(theirs, ours) \
  template <>                  \
  struct Spelling<theirs> {    \
    using Type = ours;         \
  }
SPELLING(CUcontext, ContextHandle);
SPELLING(CUstream, StreamHandle);
SPELLING(CUmodule, ModuleHandle);
SPELLING(CUfunction, FunctionHandle);
SPELLING(CUgraph, GraphHandle);
SPELLING(CUgraphNode, NodeHandle);
SPELLING(CUgraphExec, ExecutableHandle);
SPELLING(CUDA_KERNEL_NODE_PARAMS_v2, KernelNode);
SPELLING(nvrtcProgram, NvrtcProgram);

#define EXPANDED_TEXT(symbol) TEXT(symbol)
#define TEXT(symbol) #symbol

TEST(Declarations, OfTheDriverMatch) {
  // The header renames a function that has a later version.
#define CHECK(name, symbol, parameters)                                     \
  static_assert(std::is_same_v<Ours<decltype(symbol)>, Status parameters>); \
  EXPECT_EQ(std::string_view(#symbol), EXPANDED_TEXT(symbol));
  BRAZE_DRIVER_FUNCTIONS(CHECK)
#undef CHECK

  static_assert(kSuccess == CUDA_SUCCESS);
  static_assert(kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
  static_assert(kDeinitialized == CUDA_ERROR_DEINITIALIZED);
  static_assert(kStubLibrary == CUDA_ERROR_STUB_LIBRARY);
  static_assert(kNoDevice == CUDA_ERROR_NO_DEVICE);
  static_assert(kComputeCapabilityMajor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  static_assert(kComputeCapabilityMinor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  static_assert(kMostDynamicSharedBytes == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  static_assert(kNonBlocking == CU_STREAM_NON_BLOCKING);

  using Theirs = CUDA_KERNEL_NODE_PARAMS_v2;
  static_assert(sizeof(KernelNode) == sizeof(Theirs));
  static_assert(offsetof(KernelNode, function) == offsetof(Theirs, func));
  static_assert(offsetof(KernelNode, grid) == offsetof(Theirs, gridDimX));
  static_assert(offsetof(KernelNode, block) == offsetof(Theirs, blockDimX));
  static_assert(offsetof(KernelNode, shared_bytes) == offsetof(Theirs, sharedMemBytes));
  static_assert(offsetof(KernelNode, parameters) == offsetof(Theirs, kernelParams));
  static_assert(offsetof(KernelNode, extra) == offsetof(Theirs, extra));
  static_assert(offsetof(KernelNode, kernel) == offsetof(Theirs, kern));
  static_assert(offsetof(KernelNode, context) == offsetof(Theirs, ctx));
}

TEST(Declarations, OfNvrtcMatch) {
#define CHECK(symbol, parameters)                                                \
  static_assert(std::is_same_v<Ours<decltype(symbol)>, NvrtcStatus parameters>); \
  EXPECT_EQ(std::string_view(#symbol), EXPANDED_TEXT(symbol));
  BRAZE_NVRTC_FUNCTIONS(CHECK)
#undef CHECK
  static_assert(std::is_same_v<Ours<decltype(nvrtcGetErrorString)>, const char*(NvrtcStatus)>);
  static_assert(kCompilationError == NVRTC_ERROR_COMPILATION);
}

}  // namespace

#else

TEST(Declarations, Match) { GTEST_SKIP() << "the CUDA toolkit's headers are not installed"; }

#endif
