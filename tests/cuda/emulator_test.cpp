// The emulator must refuse what a GPU would get wrong, or the other tests prove nothing.

#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <vector>

extern "C" {
int cuInit(unsigned);
int cuDevicePrimaryCtxRetain(void**, int);
int cuDevicePrimaryCtxRelease_v2(int);
int cuCtxPushCurrent_v2(void*);
int cuCtxPopCurrent_v2(void**);
int cuStreamCreate(void**, unsigned);
int cuStreamSynchronize(void*);
int cuMemAlloc_v2(float**, std::size_t);
int cuMemFree_v2(float*);
int cuMemAllocHost_v2(float**, std::size_t);
int cuMemcpyHtoDAsync_v2(float*, const void*, std::size_t, void*);
int cuMemcpyDtoHAsync_v2(void*, float*, std::size_t, void*);
int cuModuleLoadData(void**, const void*);
int cuModuleGetFunction(void**, void*, const char*);
int cuFuncSetAttribute(void*, int, int);
int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   void*, void**, void**);
int cuGraphCreate(void**, unsigned);
int cuGraphAddKernelNode_v2(void**, void*, void* const*, std::size_t, const void*);
int cuGraphInstantiateWithFlags(void**, void*, unsigned long long);
int cuGraphLaunch(void*, void*);
int nvrtcCreateProgram(void**, const char*, const char*, int, const void*, const void*);
int nvrtcCompileProgram(void*, int, const char* const*);
int nvrtcGetCUBINSize(void*, std::size_t*);
int nvrtcGetCUBIN(void*, char*);
int nvrtcDestroyProgram(void**);
}

namespace {

using testing::Each;
using testing::HasSubstr;

constexpr int kSize = 64;
constexpr int kInvalidValue = 1, kOutOfMemory = 2, kInvalidContext = 201, kIllegalAddress = 700,
              kOutOfResources = 701;

struct KernelNode {
  void* function;
  unsigned grid[3] = {1, 1, 1}, block[3], shared_bytes = 0;
  void** parameters;
  void* unused[3] = {};
};

class Emulator : public testing::Test {
 protected:
  void SetUp() override {
    void* context = nullptr;
    ASSERT_EQ(cuInit(0) | cuDevicePrimaryCtxRetain(&context, 0), 0);
    ASSERT_EQ(cuCtxPushCurrent_v2(context), 0);
    ASSERT_EQ(cuStreamCreate(&stream, 1) | cuMemAlloc_v2(&x, kSize * sizeof(float)), 0);
  }

  void TearDown() override {
    cuCtxPopCurrent_v2(nullptr);
    cuDevicePrimaryCtxRelease_v2(0);
  }

  /// A kernel of `x`, in which `t` is the thread.
  static void* kernel(const std::string& body, const char* option = "-arch=sm_80") {
    const std::string source =
        "extern \"C\" __global__ void __launch_bounds__(64) f(float* x) {\n"
        "const int t = threadIdx.x;\n" +
        body + "\n}";
    void *program = nullptr, *module = nullptr, *function = nullptr;
    nvrtcCreateProgram(&program, source.c_str(), "f.cu", 0, nullptr, nullptr);
    EXPECT_EQ(nvrtcCompileProgram(program, 1, &option), 0);
    std::size_t size = 0;
    nvrtcGetCUBINSize(program, &size);
    std::string cubin(size, '\0');
    nvrtcGetCUBIN(program, cubin.data());
    nvrtcDestroyProgram(&program);
    if (cuModuleLoadData(&module, cubin.data()) == 0) cuModuleGetFunction(&function, module, "f");
    return function;
  }

  int launch(void* function, unsigned blocks = 1, unsigned threads = kSize, unsigned shared = 0) {
    void* arguments[] = {static_cast<void*>(&x)};
    return cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, shared, stream, arguments,
                          nullptr);
  }

  std::vector<float> result_of(const std::string& body, unsigned blocks = 1, unsigned shared = 0) {
    std::vector<float> result(kSize);
    EXPECT_EQ(launch(kernel(body), blocks, kSize, shared), 0);
    EXPECT_EQ(cuMemcpyDtoHAsync_v2(result.data(), x, kSize * sizeof(float), stream), 0);
    EXPECT_EQ(cuStreamSynchronize(stream), 0);
    return result;
  }

  std::string fault_of(const std::string& body, unsigned blocks = 1) {
    EXPECT_EQ(launch(kernel(body), blocks), 0);
    testing::internal::CaptureStderr();
    const int status = cuStreamSynchronize(stream);
    const std::string message = testing::internal::GetCapturedStderr();
    EXPECT_NE(status, 0);
    EXPECT_EQ(cuMemAlloc_v2(&x, 4), status) << "A fault spoils the context.";
    return message;
  }

  void* stream = nullptr;
  float* x = nullptr;
};

MATCHER(IsNan, "") { return std::isnan(arg); }

TEST_F(Emulator, SumsABlockWithShufflesAndSharedMemory) {
  EXPECT_THAT(result_of(R"(
    __shared__ float parts[2], unused;
    float sum = t;
    for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    if (t % 32 == 0) parts[t / 32] = sum;
    __syncthreads();
    x[t] = parts[0] + parts[1];)"),
              Each(63 * 64 / 2));
}

TEST_F(Emulator, ShufflesAndVotesWithinGroupsOfLanes) {
  const std::vector<float> result = result_of(R"(
    const unsigned half = t & 16 ? 0xffff0000 : 0xffff;
    x[t] = __shfl_up_sync(half, t, 1, 8) + 100 * __shfl_down_sync(half, t, 2, 16) +
           10000 * __popc(__ballot_sync(half, t % 4 == 0)) + 1e5 * __syncthreads_count(t < 3);)");
  for (int t = 0; t < kSize; ++t) {
    EXPECT_EQ(result[t], (t % 8 ? t - 1 : t) + 100 * (t % 16 < 14 ? t + 2 : t) + 340000);
  }
}

TEST_F(Emulator, CountsWithAtomicsInDynamicSharedMemory) {
  const std::string body = R"(
    extern __shared__ __align__(16) int count[];
    if (t == 0) count[0] = 0;
    __syncthreads();
    atomicAdd(count, 1);
    __syncthreads();
    x[t] = count[0];)";
  EXPECT_THAT(result_of(body, 2, sizeof(int)), Each(kSize));
}

TEST_F(Emulator, PoisonsFreshMemory) {
  EXPECT_THAT(result_of(""), Each(IsNan()));
  // Block 1 runs first.
  EXPECT_THAT(result_of("__shared__ float s[64]; if (blockIdx.x) s[t] = 1; x[t] = s[t];", 2),
              Each(IsNan()));
}

TEST_F(Emulator, CatchesAReadThatRacesWithAWrite) {
  EXPECT_THAT(fault_of("__shared__ float s[64]; s[t] = 1; x[t] = s[t | 32];"), HasSubstr("race"));
}

TEST_F(Emulator, CatchesAWriteThatRacesWithAReadInOneWarp) {
  EXPECT_THAT(fault_of("__shared__ float s[64]; x[t] = s[t ^ 1]; s[t] = 1;"), HasSubstr("race"));
}

TEST_F(Emulator, LetsAWarpOrderItsOwnAccesses) {
  EXPECT_THAT(result_of("__shared__ float s[64]; s[t] = 1; __syncwarp(); x[t] = s[t ^ 1];"),
              Each(1));
}

TEST_F(Emulator, CatchesARaceInGlobalMemoryWithinABlock) {
  EXPECT_THAT(fault_of("const float first = x[0]; if (t == 0) x[0] = first;"), HasSubstr("race"));
}

TEST_F(Emulator, CatchesARaceBetweenBlocksThatABarrierDoesNotMend) {
  EXPECT_THAT(fault_of("const float old = x[t]; __syncthreads(); x[t] = old + 1;", 2),
              HasSubstr("race"));
}

TEST_F(Emulator, CatchesDivergentBarriers) {
  EXPECT_THAT(fault_of("if (t < 32) __syncthreads();\nelse __syncthreads();"),
              HasSubstr("different barriers"));
}

TEST_F(Emulator, CatchesAShuffleThatLanesSkip) {
  EXPECT_THAT(fault_of("if (t % 2) x[t] = __shfl_sync(~0u, t, 1); __syncthreads();"),
              HasSubstr("never come"));
}

TEST_F(Emulator, CatchesAShuffleFromALaneThatHasExited) {
  EXPECT_THAT(fault_of("if (t < 20) x[t] = __shfl_xor_sync(~0u, t, 16);"),
              HasSubstr("takes no part"));
}

TEST_F(Emulator, CatchesAReadPastAnAllocation) {
  EXPECT_THAT(fault_of("x[t] = x[t + 64];"), HasSubstr("out of any allocation"));
}

TEST_F(Emulator, CatchesAWritePastSharedMemory) {
  EXPECT_THAT(fault_of("__shared__ float s[63]; s[t] = 0;"), HasSubstr("bounds of shared memory"));
}

TEST_F(Emulator, CatchesAMisalignedVector) {
  EXPECT_THAT(fault_of("float4 v = *(float4*)(x + 2); x[t] = v.x;"), HasSubstr("misaligned"));
}

TEST_F(Emulator, GivesSharedMemoryNoAlignmentUnasked) {
  EXPECT_THAT(fault_of("__shared__ float s[64]; *(float4*)s = float4{};"), HasSubstr("misaligned"));
}

TEST_F(Emulator, CatchesFreedMemory) {
  cuMemFree_v2(x);
  EXPECT_THAT(fault_of("x[t] = 0;"), HasSubstr("out of any allocation"));
}

TEST_F(Emulator, CatchesAHostPointerInAKernel) {
  std::vector<float> host(kSize);
  x = host.data();
  EXPECT_THAT(fault_of("x[t] = 0;"), HasSubstr("not device memory"));
}

TEST_F(Emulator, CatchesAnOverstepOfALongKernelAfterItIsOptimised) {
  const std::string body = "for (int i = 0; i < 100000; ++i) x[t] = i; x[t + !blockIdx.x] = 0;";
  EXPECT_THAT(fault_of(body, 6), HasSubstr("a write out of the allocation of argument 0"));
}

TEST_F(Emulator, KeepsTheHostOutOfDeviceMemory) {
  result_of("x[t] = 0;");
  EXPECT_DEATH(*static_cast<volatile float*>(x) = 1, "the host touched device memory");
}

TEST_F(Emulator, DoesNothingBeforeASynchronisation) {
  float* pinned = nullptr;
  cuMemAllocHost_v2(&pinned, sizeof(float));
  float result = 0;
  *pinned = 1;
  cuMemcpyHtoDAsync_v2(x, pinned, sizeof(float), stream);
  cuMemcpyDtoHAsync_v2(&result, x, sizeof(float), stream);
  *pinned = 2;
  cuStreamSynchronize(nullptr);
  EXPECT_EQ(result, 0);
  cuStreamSynchronize(stream);
  EXPECT_EQ(result, 2);
}

TEST_F(Emulator, OrdersTheNodesOfAGraphOnlyByItsEdges) {
  void* arguments[] = {static_cast<void*>(&x)};
  for (const int edges : {0, 1}) {
    void *graph = nullptr, *executable = nullptr, *first = nullptr, *second = nullptr;
    KernelNode node{
        .function = kernel("x[t] = 1;"), .block = {kSize, 1, 1}, .parameters = arguments};
    cuGraphCreate(&graph, 0);
    cuGraphAddKernelNode_v2(&first, graph, nullptr, 0, &node);
    node.function = kernel("x[t] = 2;");
    cuGraphAddKernelNode_v2(&second, graph, &first, edges, &node);
    cuGraphInstantiateWithFlags(&executable, graph, 0);
    ASSERT_EQ(cuGraphLaunch(executable, stream), 0);
    EXPECT_THAT(result_of(""), Each(edges ? 2 : 1));
  }
}

TEST_F(Emulator, KeepsToTheLimitsOfALaunch) {
  void* function = kernel("x[t] = 0;");
  EXPECT_EQ(launch(function, 0), kInvalidValue);
  EXPECT_EQ(launch(function, 1u << 31), kInvalidValue);
  EXPECT_EQ(launch(function, 1, 1025), kInvalidValue);
  EXPECT_EQ(launch(function, 1, 65), kOutOfResources);
  EXPECT_EQ(launch(function, 1, 64, 50000), kInvalidValue);
  EXPECT_EQ(cuFuncSetAttribute(function, 8, 170000), kInvalidValue);
  EXPECT_EQ(cuFuncSetAttribute(function, 8, 50000), 0);
  EXPECT_EQ(launch(function, 1, 64, 50000), 0);
  EXPECT_EQ(kernel("", "-arch=sm_90"), nullptr);
  EXPECT_THAT(fault_of("__shared__ float s[12289]; s[t] = 0;"), HasSubstr("static shared memory"));
}

TEST_F(Emulator, RefusesBadCalls) {
  float values[kSize + 1] = {};
  EXPECT_EQ(cuMemcpyHtoDAsync_v2(x, values, sizeof values, stream), kInvalidValue);
  EXPECT_EQ(cuMemcpyDtoHAsync_v2(x, values, 4, stream), kInvalidValue);
  EXPECT_EQ(cuMemFree_v2(x + 1), kInvalidValue);
  EXPECT_EQ(cuMemAlloc_v2(&x, std::size_t{1} << 38), kOutOfMemory);
  void* context = nullptr;
  cuCtxPopCurrent_v2(&context);
  EXPECT_EQ(cuMemAlloc_v2(&x, 4), kInvalidContext);
  cuCtxPushCurrent_v2(context);
  x = nullptr;
  EXPECT_EQ(launch(kernel("x[t] = 0;")), 0);
  EXPECT_EQ(cuStreamSynchronize(stream), kIllegalAddress);
}

}  // namespace
