#include "runtime/cuda/driver.h"

#include <dlfcn.h>

#include <atomic>

#include "runtime/fail.h"

namespace braze::runtime::cuda {
namespace {

/// A kernel that goes wrong ruins the context, and every later call fails with the same status.
std::atomic<Status> last_reported = kSuccess;
/// The function that failed with it, if that is still to be thrown.
std::atomic<const char*> deferred = nullptr;

template <class Function>
void bind(Function& function, void* library) {
  function.attempt = reinterpret_cast<decltype(function.attempt)>(dlsym(library, function.symbol));
  if (function.attempt == nullptr) {
    fail("", "the NVIDIA driver lacks {}: update it to one for CUDA {} or later", function.symbol,
         version_text(kOldestVersion));
  }
}

Driver load() {
  // It is never closed: the driver has threads and exit handlers of its own.
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    fail("", "no NVIDIA driver was found ({}): install one, or use the device 'cpu'", dlerror());
  }
  Driver loaded;
  bind(loaded.get_version, library);
  if (const Status status = loaded.get_version.attempt(&loaded.version)) {
    fail("", "the NVIDIA driver does not work ({}): install one, or use the device 'cpu'",
         status == kStubLibrary ? "libcuda.so.1 is the toolkit's stub"
                                : fmt::format("status {}", status));
  }
  if (loaded.version < kOldestVersion) {
    fail("", "the NVIDIA driver is too old: it is for CUDA {}; update it to one for {} or later",
         version_text(loaded.version), version_text(kOldestVersion));
  }
#define BRAZE_BIND(name, symbol, parameters) bind(loaded.name, library);
  BRAZE_DRIVER_FUNCTIONS(BRAZE_BIND)
#undef BRAZE_BIND
  return loaded;
}

}  // namespace

const Driver& driver() {
  static const Driver loaded = load();
  return loaded;
}

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string status_text(Status status) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  const bool is_known = driver().get_error_name.attempt(status, &name) == kSuccess &&
                        driver().get_error_string.attempt(status, &meaning) == kSuccess;
  return is_known ? fmt::format("{}: {}", name, meaning) : fmt::format("status {}", status);
}

void fail_in_driver(const char* symbol, Status status) {
  last_reported = status;
  if (status == kOutOfMemory) {
    fail("RuntimeError",
         "not enough GPU memory for {}: free some, such as that of other processes, or use the "
         "device 'cpu'",
         symbol);
  }
  fail("RuntimeError", "the NVIDIA driver failed in {} ({})", symbol, status_text(status));
}

void defer_failure(const char* symbol, Status status) noexcept {
  // At exit the driver may go first, and takes everything with it.
  if (status == kDeinitialized || last_reported.exchange(status) == status) return;
  deferred = symbol;
}

void throw_deferred_failure() {
  if (const char* symbol = deferred.exchange(nullptr)) fail_in_driver(symbol, last_reported);
}

}  // namespace braze::runtime::cuda
