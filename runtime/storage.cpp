#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <array>
#include <bit>
#include <cstdlib>
#include <mutex>

#include "braze/tensor.h"
#include "runtime/accelerator.h"
#include "runtime/fail.h"

namespace braze {
namespace {

constexpr std::size_t kAlignment = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kMostKept = std::size_t{1} << 30;

/// There are four sizes between two powers of two, so at most a fifth of a block is wasted.
struct SizeClass {
  explicit SizeClass(std::size_t request) {
    const std::size_t last_unit = request == 0 ? 0 : (request - 1) / kAlignment;
    const std::size_t shift = std::max<std::size_t>(std::bit_width(last_unit), 3) - 3;
    index = 4 * shift + (last_unit >> shift);
    bytes = (((last_unit >> shift) + 1) << shift) * kAlignment;
  }

  std::size_t index;
  std::size_t bytes;
};

/// Keeps freed blocks, whose pages are mapped already, for the next request of their size.
class Pool {
 public:
  Pool() {
    struct sysinfo machine{};
    sysinfo(&machine);
    machine_bytes_ = (machine.totalram + machine.totalswap) * machine.mem_unit;
  }

  void* take(std::size_t request) {
    // The system may grant more than it has, and then kill the process that touches it.
    void* block = request <= machine_bytes_ ? take(SizeClass(request)) : nullptr;
    if (!block) fail("RuntimeError", "not enough memory: tried to allocate {} bytes", request);
    return block;
  }

  void give_back(void* block, SizeClass size) {
    if (size.bytes > kMostKept) return std::free(block);
    const std::lock_guard lock(mutex_);
    // Starting afresh lets the sizes in use now displace those of long ago.
    if (kept_ + size.bytes > kMostKept) free_all();
    free_[size.index] = new (block) FreeBlock{free_[size.index]};
    kept_ += size.bytes;
  }

 private:
  struct FreeBlock {
    FreeBlock* next;
  };

  void* take(SizeClass size) {
    const std::lock_guard lock(mutex_);
    if (FreeBlock* block = free_[size.index]) {
      free_[size.index] = block->next;
      kept_ -= size.bytes;
      return block;
    }
    const bool huge = size.bytes >= kHugePage;
    void* block = nullptr;
    if (posix_memalign(&block, huge ? kHugePage : kAlignment, size.bytes) != 0) return nullptr;
    if (huge) madvise(block, size.bytes, MADV_HUGEPAGE);
    return block;
  }

  void free_all() {
    for (FreeBlock*& list : free_) {
      while (list) std::free(std::exchange(list, list->next));
    }
    kept_ = 0;
  }

  std::mutex mutex_;
  std::array<FreeBlock*, 4 * 64> free_{};
  std::size_t kept_ = 0;
  std::size_t machine_bytes_;
};

/// Never destroyed, since tensors in static objects may outlive any other.
Pool& pool() {
  static Pool& instance = *new Pool;
  return instance;
}

}  // namespace

std::shared_ptr<Storage> Storage::allocate(std::size_t bytes) {
  return std::make_shared<Storage>(pool().take(bytes), bytes, std::nullopt);
}

std::shared_ptr<Storage> Storage::wrap(void* data, std::size_t bytes, std::shared_ptr<void> owner) {
  return std::make_shared<Storage>(data, bytes, std::move(owner));
}

Storage::Storage(void* data, std::size_t bytes, std::optional<std::shared_ptr<void>> owner)
    : data_(static_cast<std::byte*>(data)), bytes_(bytes), owner_(std::move(owner)) {}

Storage::Storage(std::shared_ptr<runtime::DeviceMemory> memory, std::size_t bytes)
    : bytes_(bytes), on_device_(std::move(memory)) {}

std::byte* Storage::fetch() const {
  const std::lock_guard lock(on_device_->fetching);
  if (data_ == nullptr && !owner_) data_ = static_cast<std::byte*>(pool().take(bytes_));
  on_device_->fetch({data_, bytes_});
  return data_;
}

Storage::~Storage() {
  if (data_ != nullptr && !owner_) pool().give_back(data_, SizeClass(bytes_));
}

}  // namespace braze
