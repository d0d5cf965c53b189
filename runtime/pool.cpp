#include "runtime/pool.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <type_traits>

#include "runtime/fail.h"
#include "runtime/guard_pages.h"
#include "runtime/on_exit.h"

namespace braze::runtime {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

std::size_t machine_bytes() {
  static const std::size_t bytes = [] {
    struct sysinfo machine{};
    sysinfo(&machine);
    return (machine.totalram + machine.totalswap) * machine.mem_unit;
  }();
  return bytes;
}

/// Keeps freed blocks, whose pages are mapped already, for the next request of their size.
class Pool {
 public:
  void* take(SizeClass size) {
    const std::lock_guard lock(mutex_);
    if (void* block = free_[size.index].pop()) {
      kept_ -= size.bytes;
      return block;
    }
    const bool huge = size.bytes >= kHugePage;
    void* block = nullptr;
    if (posix_memalign(&block, huge ? kHugePage : SizeClass::kUnit, size.bytes) != 0)
      return nullptr;
    if (huge) madvise(block, size.bytes, MADV_HUGEPAGE);
    return block;
  }

  void give_back(void* block, SizeClass size) {
    const std::lock_guard lock(mutex_);
    if (is_closed_ || size.bytes > kMostKept) return std::free(block);
    // Starting afresh lets the sizes in use now displace those of long ago.
    if (kept_ + size.bytes > kMostKept) free_all();
    free_[size.index].push(block);
    kept_ += size.bytes;
  }

  /// It keeps nothing from now on.
  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    free_all();
  }

  std::mutex& mutex() { return mutex_; }

 private:
  static constexpr std::size_t kMostKept = std::size_t{1} << 30;

  void free_all() {
    for (FreeList& list : free_) {
      while (void* block = list.pop()) std::free(block);
    }
    kept_ = 0;
  }

  std::mutex mutex_;
  std::array<FreeList, 4 * 64> free_{};
  std::size_t kept_ = 0;
  bool is_closed_ = false;
};

// Tensors in static objects may outlive any other, so the pool is only closed, which a library
// that is unloaded must do.
static_assert(std::is_trivially_destructible_v<Pool>);
constinit Pool pool;
const OnExit close_pool([] { pool.close(); });

// Any thread of the host's may be dropping a result while another forks.
void unlock_pool() { pool.mutex().unlock(); }
[[maybe_unused]] const int kSurvivesForks =
    pthread_atfork([] { pool.mutex().lock(); }, unlock_pool, unlock_pool);

}  // namespace

void require_memory(std::size_t request) {
  if (request > machine_bytes()) fail_to_allocate(request);
}

void fail_to_allocate(std::size_t request) {
  fail("RuntimeError", "not enough memory: tried to allocate {} bytes", request);
}

void* take_from_pool(std::size_t request) {
  if (has_guard_pages()) return take_guarded(request);
  require_memory(request);
  void* block = pool.take(SizeClass(request));
  if (!block) fail_to_allocate(request);
  return block;
}

void give_back_to_pool(void* block, std::size_t request) noexcept {
  if (has_guard_pages()) return give_back_guarded(block, request);
  pool.give_back(block, SizeClass(request));
}

}  // namespace braze::runtime
