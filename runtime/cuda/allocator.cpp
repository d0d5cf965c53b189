#include "runtime/cuda/allocator.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>
#include <set>

#include "runtime/cuda/stream.h"
#include "runtime/fail.h"

namespace braze::runtime::cuda {
namespace {

/// For memory checkers, which see an overrun only if no block is larger than its tensor or serves
/// a second one. What comes back is then freed when the call ends.
bool is_caching_off() {
  static const bool is_off = std::getenv("BRAZE_CUDA_NO_CACHING") != nullptr;
  return is_off;
}

/// There are eight sizes between two powers of two, so at most a ninth of a block is wasted.
std::size_t rounded(std::size_t bytes) {
  constexpr std::size_t kShortestStorage = 64;
  constexpr std::size_t kSmallestStep = 256;
  if (is_caching_off()) return std::max(bytes, kShortestStorage);
  const std::size_t step = std::max(std::bit_floor(bytes) / 8, kSmallestStep);
  return std::max<std::size_t>((bytes + step - 1) / step, 1) * step;
}

struct Registry {
  std::mutex mutex;
  std::set<Allocator*> allocators;
};

/// Never destroyed, since tensors in static objects may outlive any other.
Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

[[noreturn]] void fail_to_allocate(std::size_t bytes) {
  std::size_t free = 0;
  std::size_t total = 0;
  driver().get_memory_info(&free, &total);
  fail("RuntimeError",
       "not enough GPU memory: tried to allocate {} bytes, and {} of {} MiB are free; use smaller "
       "tensors, end other processes on the GPU, or use the device 'cpu'",
       bytes, free >> 20, total >> 20);
}

}  // namespace

Allocator::Allocator(State state) : state_(state) {
  const std::lock_guard lock(registry().mutex);
  registry().allocators.insert(this);
}

Allocator::~Allocator() {
  const std::lock_guard lock(registry().mutex);
  registry().allocators.erase(this);
  free_kept();
}

Allocator::Block Allocator::take(std::size_t bytes) {
  Block block{.bytes = rounded(bytes)};
  block.address = take_kept(block.bytes);
  if (block.address != 0) return block;
  Status status = driver().allocate.attempt(&block.address, block.bytes);
  if (status == kOutOfMemory) {
    free_kept_everywhere();
    status = driver().allocate.attempt(&block.address, block.bytes);
  }
  if (status == kOutOfMemory) fail_to_allocate(bytes);
  if (status != kSuccess) fail_in_driver(driver().allocate.symbol, status);
  return block;
}

Address Allocator::take_kept(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (state_ == State::Closed || is_caching_off()) return 0;
  std::vector<Address>& heap = kept_[bytes];
  if (heap.empty()) return 0;
  std::ranges::pop_heap(heap, std::greater());
  const Address address = heap.back();
  heap.pop_back();
  return address;
}

void Allocator::give_back(Block block) noexcept {
  const std::lock_guard lock(mutex_);
  std::vector<Address>& heap = kept_[block.bytes];
  heap.push_back(block.address);
  std::ranges::push_heap(heap, std::greater());
  if (state_ == State::Closed) free_kept();
}

void Allocator::set_state(State state) noexcept {
  const std::lock_guard lock(mutex_);
  state_ = state;
  if (state == State::Closed || is_caching_off()) free_kept();
}

void Allocator::free_kept_everywhere() {
  if (Stream* stream = Stream::active()) stream->finish();
  const std::lock_guard lock(registry().mutex);
  for (Allocator* allocator : registry().allocators) {
    const std::lock_guard its_lock(allocator->mutex_);
    if (allocator == this || allocator->state_ == State::Idle) allocator->free_kept();
  }
}

void Allocator::free_kept() noexcept {
  if (kept_.empty()) return;
  const Gpu::Current current(gpu_, std::nothrow);
  for (const auto& [bytes, addresses] : kept_) {
    for (const Address address : addresses) driver().free.in_destructor(address);
  }
  kept_.clear();
}

}  // namespace braze::runtime::cuda
