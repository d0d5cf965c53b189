#include "python/native/marks.h"

#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>

namespace braze::python {
namespace {

/// A `c10::StorageImpl` is searched for its members, as the package is built without PyTorch.
constexpr std::size_t kMostWords = 16;

template <class Function>
Function* in_c10(const char* name) {
  static void* const library = dlopen("libc10.so", RTLD_LAZY | RTLD_NOLOAD);
  return library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, name));
}

struct C10 {
  [[nodiscard]] bool is_complete() const { return materialize && is_marked && enter && leave; }

  void (*materialize)(void* storage) =
      in_c10<void(void*)>("_ZN3c104impl3cow15materialize_cowEPNS_11StorageImplE");
  bool (*is_marked)(void* data_ptr) =
      in_c10<bool(void*)>("_ZN3c104impl3cow15is_cow_data_ptrERKNS_7DataPtrE");
  void (*enter)(void* guard,
                bool is_parallel) = in_c10<void(void*, bool)>("_ZN3c1013ParallelGuardC1Eb");
  void (*leave)(void* guard) = in_c10<void(void*)>("_ZN3c1013ParallelGuardD1Ev");
};

const C10& c10() {
  static const C10 functions;
  return functions;
}

std::mutex clearing;
/// Where in a storage its `c10::DataPtr` starts.
std::atomic<std::size_t> data_word = 0;

void clear_mark(void* storage) {
  const std::lock_guard lock(clearing);
  if (!c10().is_marked(static_cast<std::uintptr_t*>(storage) + data_word)) return;
  // PyTorch forbids this in a parallel loop because it takes no lock.
  std::array<std::uintptr_t, kMostWords> guard{};
  c10().enter(guard.data(), false);
  const std::unique_ptr<void, void (*)(void*)> leave(guard.data(), c10().leave);
  c10().materialize(storage);
}

}  // namespace

void secure_mark(std::uintptr_t storage, std::uintptr_t data) {
  if (!c10().is_complete()) return;
  [[maybe_unused]] static const int for_forks =
      pthread_atfork([] { clearing.lock(); }, [] { clearing.unlock(); }, [] { clearing.unlock(); });
  // NOLINTNEXTLINE(performance-no-int-to-ptr): PyTorch gives it as an int.
  auto* words = reinterpret_cast<std::uintptr_t*>(storage);
  std::size_t word = 0;
  while (word < kMostWords && words[word] != data) ++word;
  if (word == kMostWords) return;
  data_word = word;
  const auto ours = reinterpret_cast<std::uintptr_t>(clear_mark);
  for (; word < kMostWords && words[word] != ours; ++word) {
    auto theirs = reinterpret_cast<std::uintptr_t>(c10().materialize);
    if (std::atomic_ref(words[word]).compare_exchange_strong(theirs, ours)) return;
  }
}

}  // namespace braze::python
