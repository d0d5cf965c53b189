#include "tests/cuda/emulator/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "tests/cuda/emulator/settings.h"
#include "tests/cuda/emulator/status.h"

namespace emulator {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;
constexpr std::size_t kAddressSpace = std::size_t{1} << 40;
/// Also the alignment that CUDA promises, and so all that an allocation gets.
constexpr std::size_t kMargin = 256;

char poison_at(Address address) { return address % 2 ? '\x7f' : '\xfd'; }

bool is_poisoned(const Range& range) {
  return std::all_of(range.data(), range.data() + range.bytes, [](const char& byte) {
    return byte == poison_at(reinterpret_cast<Address>(&byte));
  });
}

Range pages_around(const Range& allocation) {
  const std::size_t page = getpagesize();
  return {allocation.start - kMargin, (allocation.bytes + 2 * kMargin + page - 1) / page * page};
}

}  // namespace

void poison(const Range& range) {
  std::size_t done = std::min<std::size_t>(range.bytes, 2);
  for (std::size_t i = 0; i < done; ++i) range.data()[i] = poison_at(range.start + i);
  for (; done < range.bytes; done *= 2) {
    std::memcpy(range.data() + done, range.data(), std::min(done, range.bytes - done));
  }
}

Range reserve(std::size_t bytes, int protection) {
  void* start =
      mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(start != MAP_FAILED, kOutOfMemory, "cannot reserve {} bytes of addresses", bytes);
  return Range::of(start, bytes);
}

Heap::Heap(std::size_t capacity, int protection)
    : space_(reserve(kAddressSpace, PROT_NONE)), protection_(protection), capacity_(capacity) {}

Address Heap::allocate(std::size_t bytes) {
  require(bytes > 0, kInvalidValue, "an allocation of no bytes");
  if (bytes > available()) throw Failure{kOutOfMemory};
  const Range allocation{space_.start + top_ + kMargin, bytes};
  const Range pages = pages_around(allocation);
  require(space_.holds(pages), kOutOfMemory, "the emulator has used up its addresses");
  mprotect(pages.data(), pages.bytes, kReadWrite);
  madvise(pages.data(), pages.bytes, MADV_POPULATE_WRITE);  // Cheaper than a fault for each page.
  poison(pages);
  mprotect(pages.data(), pages.bytes, protection_);
  top_ += pages.bytes;
  used_ += bytes;
  allocations_[allocation.start] = allocation;
  return allocation.start;
}

void Heap::free(Address start) {
  const auto allocation = allocations_.extract(start);
  require(!allocation.empty(), kInvalidValue, "{:#x} is not the start of an allocation", start);
  const Range pages = pages_around(allocation.mapped());
  madvise(pages.data(), pages.bytes, MADV_DONTNEED);
  if (protection_ != PROT_NONE) mprotect(pages.data(), pages.bytes, PROT_NONE);
  used_ -= allocation.mapped().bytes;
}

void Heap::free_all() {
  while (!allocations_.empty()) free(allocations_.begin()->first);
}

const Range* Heap::find(const Range& range) const {
  const auto after = allocations_.upper_bound(range.start);
  if (after == allocations_.begin()) return nullptr;
  const Range& allocation = std::prev(after)->second;
  return allocation.holds(range) ? &allocation : nullptr;
}

bool Heap::has_clean_margins(const Range& allocation) const {
  return is_poisoned({allocation.start - kMargin, kMargin}) &&
         is_poisoned({allocation.start + allocation.bytes, kMargin});
}

Heap::Access::Access(const Heap& heap) : heap_(heap) {
  mprotect(heap_.space_.data(), heap_.top_, kReadWrite);
}

Heap::Access::~Access() { mprotect(heap_.space_.data(), heap_.top_, heap_.protection_); }

// The driver's state is never destroyed, as the host's static destructors may still call it.
Heap& device_heap() {
  static Heap& heap = *new Heap(setting("MEMORY", std::int64_t{16} << 30), PROT_NONE);
  return heap;
}

Heap& pinned_heap() {
  static Heap& heap = *new Heap(std::size_t{16} << 30, kReadWrite);
  return heap;
}

}  // namespace emulator
