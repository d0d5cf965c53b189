#pragma once

#include <cstddef>
#include <string>

/// The part of NVIDIA's driver API that Braze calls. It is declared here and loaded at run time, so
/// that Braze builds and starts without CUDA. A test compares the declarations with cuda.h.
namespace braze::runtime::cuda {

/// CUDA 12.1, which lets a kernel have `kMostParameterBytes`.
constexpr int kOldestVersion = 12010;
constexpr int kOldestArchitecture = 75;
constexpr std::size_t kMostParameterBytes = 32764;

using Status = unsigned;             ///< CUresult
using Address = unsigned long long;  ///< CUdeviceptr
using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;
using GraphHandle = struct OpaqueGraph*;
using NodeHandle = struct OpaqueNode*;
using ExecutableHandle = struct OpaqueExecutable*;

constexpr Status kSuccess = 0;
constexpr Status kOutOfMemory = 2;
constexpr Status kDeinitialized = 4;
constexpr Status kStubLibrary = 34;
constexpr Status kNoDevice = 100;

constexpr unsigned kComputeCapabilityMajor = 75;  ///< Of a device.
constexpr unsigned kComputeCapabilityMinor = 76;
constexpr unsigned kMostDynamicSharedBytes = 8;  ///< Of a function.
constexpr unsigned kNonBlocking = 1;             ///< Of a stream.

/// CUDA_KERNEL_NODE_PARAMS_v2
struct KernelNode {
  FunctionHandle function = nullptr;
  unsigned grid[3] = {1, 1, 1};
  unsigned block[3] = {1, 1, 1};
  unsigned shared_bytes = 0;
  void** parameters = nullptr;
  void** extra = nullptr;
  void* kernel = nullptr;
  ContextHandle context = nullptr;
};

/// Each entry has a name, the symbol, and the parameters.
// clang-format off
#define BRAZE_DRIVER_FUNCTIONS(X)                                                                  \
  X(get_version, cuDriverGetVersion, (int*))                                                       \
  X(get_error_name, cuGetErrorName, (Status, const char**))                                        \
  X(get_error_string, cuGetErrorString, (Status, const char**))                                    \
  X(init, cuInit, (unsigned))                                                                      \
  X(get_device_count, cuDeviceGetCount, (int*))                                                    \
  X(get_device, cuDeviceGet, (int*, int))                                                          \
  X(get_device_name, cuDeviceGetName, (char*, int, int))                                           \
  X(get_device_attribute, cuDeviceGetAttribute, (int*, unsigned, int))                             \
  X(retain_primary_context, cuDevicePrimaryCtxRetain, (ContextHandle*, int))                       \
  X(release_primary_context, cuDevicePrimaryCtxRelease_v2, (int))                                  \
  X(push_context, cuCtxPushCurrent_v2, (ContextHandle))                                            \
  X(pop_context, cuCtxPopCurrent_v2, (ContextHandle*))                                             \
  X(create_stream, cuStreamCreate, (StreamHandle*, unsigned))                                      \
  X(synchronize_stream, cuStreamSynchronize, (StreamHandle))                                       \
  X(destroy_stream, cuStreamDestroy_v2, (StreamHandle))                                            \
  X(get_memory_info, cuMemGetInfo_v2, (std::size_t*, std::size_t*))                                \
  X(allocate, cuMemAlloc_v2, (Address*, std::size_t))                                              \
  X(free, cuMemFree_v2, (Address))                                                                 \
  X(allocate_pinned, cuMemAllocHost_v2, (void**, std::size_t))                                     \
  X(free_pinned, cuMemFreeHost, (void*))                                                           \
  X(upload, cuMemcpyHtoDAsync_v2, (Address, const void*, std::size_t, StreamHandle))               \
  X(download, cuMemcpyDtoHAsync_v2, (void*, Address, std::size_t, StreamHandle))                   \
  X(fill, cuMemsetD8Async, (Address, unsigned char, std::size_t, StreamHandle))                    \
  X(load_module, cuModuleLoadData, (ModuleHandle*, const void*))                                   \
  X(unload_module, cuModuleUnload, (ModuleHandle))                                                 \
  X(get_function, cuModuleGetFunction, (FunctionHandle*, ModuleHandle, const char*))               \
  X(set_function_attribute, cuFuncSetAttribute, (FunctionHandle, unsigned, int))                   \
  X(launch, cuLaunchKernel, (FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned,     \
                             unsigned, unsigned, StreamHandle, void**, void**))                    \
  X(create_graph, cuGraphCreate, (GraphHandle*, unsigned))                                         \
  X(destroy_graph, cuGraphDestroy, (GraphHandle))                                                  \
  X(add_node, cuGraphAddKernelNode_v2,                                                             \
    (NodeHandle*, GraphHandle, const NodeHandle*, std::size_t, const KernelNode*))                 \
  X(instantiate, cuGraphInstantiateWithFlags,                                                      \
    (ExecutableHandle*, GraphHandle, unsigned long long))                                          \
  X(update_node, cuGraphExecKernelNodeSetParams_v2,                                                \
    (ExecutableHandle, NodeHandle, const KernelNode*))                                             \
  X(launch_graph, cuGraphLaunch, (ExecutableHandle, StreamHandle))                                 \
  X(destroy_executable, cuGraphExecDestroy, (ExecutableHandle))
// clang-format on

/// Throws an `Error` that names the call and what went wrong.
[[noreturn]] void fail_in_driver(const char* symbol, Status status);
/// For destructors: keeps a failure that has not been reported yet for `throw_deferred_failure`.
void defer_failure(const char* symbol, Status status) noexcept;
void throw_deferred_failure();

template <class Signature>
struct DriverFunction;

template <class... Parameters>
struct DriverFunction<Status(Parameters...)> {
  void operator()(Parameters... arguments) const {
    if (const Status status = attempt(arguments...)) fail_in_driver(symbol, status);
  }
  void in_destructor(Parameters... arguments) const noexcept {
    if (const Status status = attempt(arguments...)) defer_failure(symbol, status);
  }

  const char* symbol = nullptr;
  Status (*attempt)(Parameters...) = nullptr;
};

struct Driver {
#define BRAZE_MEMBER(name, symbol, parameters) DriverFunction<Status parameters> name{#symbol};
  BRAZE_DRIVER_FUNCTIONS(BRAZE_MEMBER)
#undef BRAZE_MEMBER

  int version = 0;  ///< 12040 for CUDA 12.4.
};

/// Loads libcuda.so.1 on first use. If it is missing or too old, throws an `Error` that says so.
const Driver& driver();

/// "12.4" for 12040.
std::string version_text(int version);
/// Its name and its meaning.
std::string status_text(Status status);

}  // namespace braze::runtime::cuda
