// The stand-in driver's functions for errors, the device, its context and streams.

#include "tests/cuda/emulator/context.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "tests/cuda/emulator/accesses.h"
#include "tests/cuda/emulator/settings.h"

namespace emulator {
namespace {

struct Description {
  int status;
  const char *name, *text;
};

constexpr Description kDescriptions[] = {
    {kSuccess, "CUDA_SUCCESS", "no error"},
    {kInvalidValue, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {kOutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {kNotInitialized, "CUDA_ERROR_NOT_INITIALIZED", "initialization error"},
    {kNoDevice, "CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"},
    {kInvalidDevice, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    {kInvalidImage, "CUDA_ERROR_INVALID_IMAGE", "device kernel image is invalid"},
    {kInvalidContext, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"},
    {kNoBinaryForGpu, "CUDA_ERROR_NO_BINARY_FOR_GPU", "no kernel image is available"},
    {kInvalidHandle, "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"},
    {kNotFound, "CUDA_ERROR_NOT_FOUND", "named symbol not found"},
    {kIllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS", "an illegal memory access was encountered"},
    {kLaunchOutOfResources, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", "too many resources requested"},
    {kIllegalInstruction, "CUDA_ERROR_ILLEGAL_INSTRUCTION", "an illegal instruction was met"},
    {kMisalignedAddress, "CUDA_ERROR_MISALIGNED_ADDRESS", "misaligned address"},
    {kLaunchFailed, "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"},
    {kUnknown, "CUDA_ERROR_UNKNOWN", "unknown error"},
};

int describe(int status, const char* Description::* part, const char** answer) {
  const auto* found = std::ranges::find(kDescriptions, status, &Description::status);
  const bool is_known = found != std::end(kDescriptions);
  *answer = is_known ? found->*part : nullptr;
  return is_known ? kSuccess : kInvalidValue;
}

std::mutex lock;
bool is_initialised = false;
Context* primary = nullptr;
int retained = 0;
/// There is one context, so a count stands for the thread's stack of them.
thread_local int pushed = 0;

void* primary_handle() { return static_cast<void*>(&primary); }

void require_device(int device) { require(device == 0, kInvalidDevice, "no device {}", device); }

/// With BRAZE_EMULATOR_FAIL=NAME:N, the Nth call of a function fails. With NAME alone, all do.
bool is_asked_to_fail(std::string_view name) {
  static const std::string& asked = *new std::string(setting("FAIL").value_or(""));
  static int calls = 0;
  const std::size_t colon = asked.find(':');
  if (name != std::string_view(asked).substr(0, colon)) return false;
  return colon == std::string::npos || ++calls == std::stoi(asked.substr(colon + 1));
}

int attribute(int which) {
  switch (which) {
    case 1: return 1024;       // Threads in a block.
    case 8: return 48 * 1024;  // Shared memory of a block.
    case 10: return kWarpSize;
    case 16: return 108;  // Multiprocessors.
    case 75: return architecture() / 10;
    case 76: return architecture() % 10;
    case 97: return most_shared_bytes();
    default: throw Failure{kInvalidValue, fmt::format("attribute {} is not emulated", which)};
  }
}

}  // namespace

void* new_handle() {
  static Address last = 0x1000;
  return reinterpret_cast<void*>(last += 16);
}

Stream& Context::stream(const void* handle) {
  Stream& found = handle ? *streams.at(handle) : null_stream;
  require(!found.is_destroyed, kInvalidHandle, "the stream has been destroyed");
  return found;
}

void Context::enqueue(const void* stream_handle, std::function<void()> work) {
  Stream& chosen = stream(stream_handle);
  if (!stream_handle) {
    for (const auto& [handle, other] : streams.all) {
      if (other->is_blocking) finish(*other);
    }
  } else if (chosen.is_blocking) {
    finish(null_stream);
  }
  chosen.work.push_back(std::move(work));
}

void Context::finish(Stream& stream) {
  if (stream.work.empty()) return;
  const Heap::Access access(device_heap());
  try {
    for (; !stream.work.empty(); stream.work.pop_front()) stream.work.front()();
  } catch (const Failure& failure) {
    fault = failure.status;
    throw;
  }
}

void Context::finish_all() {
  for (auto each = streams.all.rbegin(); each != streams.all.rend(); ++each) finish(*each->second);
  finish(null_stream);
  std::erase_if(streams.all, [](const auto& each) { return each.second->is_destroyed; });
}

Context& context() { return *primary; }

int call(std::string_view name, Needs needs, const std::function<void()>& body) {
  const std::scoped_lock guard(lock);
  log("{}", name);
  Failure failure;
  try {
    if (is_asked_to_fail(name)) return kUnknown;
    require(needs == Needs::Nothing || is_initialised, kNotInitialized, "cuInit has not succeeded");
    if (needs == Needs::Context) {
      require(primary && pushed > 0, kInvalidContext, "the thread has no current context");
      if (primary->fault != kSuccess) return primary->fault;
    }
    body();
  } catch (const Failure& thrown) {
    failure = thrown;
  } catch (const std::exception& error) {
    failure = {kUnknown, error.what()};
  }
  if (!failure.reason.empty()) fmt::print(stderr, "emulator: {}: {}\n", name, failure.reason);
  return failure.status;
}

#pragma GCC visibility push(default)
extern "C" {

int cuGetErrorName(int status, const char** name) {
  return describe(status, &Description::name, name);
}

int cuGetErrorString(int status, const char** text) {
  return describe(status, &Description::text, text);
}

int cuDriverGetVersion(int* version) {
  return call(__func__, Needs::Nothing,
              [&] { *version = static_cast<int>(setting("DRIVER_VERSION", 13000)); });
}

int cuInit(unsigned flags) {
  return call(__func__, Needs::Nothing, [&] {
    require(flags == 0, kInvalidValue, "the flags must be 0");
    if (setting("NO_DEVICE")) throw Failure{kNoDevice};
    if (std::exchange(is_initialised, true)) return;
    device_heap();
    handle_signals();
  });
}

int cuDeviceGetCount(int* count) {
  return call(__func__, Needs::Initialisation, [&] { *count = 1; });
}

int cuDeviceGet(int* device, int ordinal) {
  return call(__func__, Needs::Initialisation, [&] {
    require_device(ordinal);
    *device = ordinal;
  });
}

int cuDeviceGetName(char* name, int room, int device) {
  return call(__func__, Needs::Initialisation, [&] {
    require_device(device);
    std::snprintf(name, room, "Emulated GPU");
  });
}

int cuDeviceGetAttribute(int* value, int which, int device) {
  return call(__func__, Needs::Initialisation, [&] {
    require_device(device);
    *value = attribute(which);
  });
}

int cuDevicePrimaryCtxRetain(void** handle, int device) {
  return call(__func__, Needs::Initialisation, [&] {
    require_device(device);
    if (retained++ == 0) primary = new Context;
    *handle = primary_handle();
  });
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  return call(__func__, Needs::Initialisation, [&] {
    require_device(device);
    require(retained > 0, kInvalidContext, "the context is not retained");
    if (--retained > 0) return;
    delete std::exchange(primary, nullptr);
    device_heap().free_all();
    pinned_heap().free_all();
  });
}

int cuCtxPushCurrent_v2(void* handle) {
  return call(__func__, Needs::Initialisation, [&] {
    require(handle == primary_handle(), kInvalidContext, "{} is no context", handle);
    ++pushed;
  });
}

int cuCtxPopCurrent_v2(void** handle) {
  return call(__func__, Needs::Initialisation, [&] {
    require(pushed > 0, kInvalidContext, "the thread has no current context");
    --pushed;
    if (handle) *handle = primary_handle();
  });
}

int cuCtxSynchronize() {
  return call(__func__, Needs::Context, [] { context().finish_all(); });
}

int cuStreamCreate(void** stream, unsigned flags) {
  return call(__func__, Needs::Context, [&] {
    require(flags <= 1, kInvalidValue, "unknown flags");
    *stream = context().streams.add(std::make_shared<Stream>(Stream{.is_blocking = flags == 0}));
  });
}

int cuStreamSynchronize(void* stream) {
  return call(__func__, Needs::Context, [&] {
    if (!stream) context().enqueue(stream, [] {});  // It follows the blocking streams.
    context().finish(context().stream(stream));
  });
}

/// It does not wait for the stream's work.
int cuStreamDestroy_v2(void* stream) {
  return call(__func__, Needs::Context, [&] {
    require(stream, kInvalidHandle, "the null stream cannot be destroyed");
    context().stream(stream).is_destroyed = true;
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace emulator
