#include "runtime/recycler.h"

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>

#include "runtime/guard_pages.h"
#include "runtime/pool.h"

namespace braze::runtime {
namespace {

constexpr std::size_t kMostElementBytes = std::size_t{16} << 20;
/// Of each size.
constexpr std::size_t kMostObjects = 1024;
constexpr std::size_t kMostItems = 8192;

constexpr std::size_t kObjectStep = 16;
constexpr std::size_t kLargestObject = 256;
constexpr std::size_t kShortestVector = 4;
constexpr std::size_t kLongestVector = 1024;

std::size_t object_steps(std::size_t bytes) { return (bytes + kObjectStep - 1) / kObjectStep; }

/// Empty vectors of one capacity.
template <class T>
struct Vectors {
  /// Its own capacity grows only when a vector is asked for, so that giving one back cannot fail.
  std::vector<std::vector<T>> spare;
  std::size_t made = 0;
};

/// By the logarithm of the capacity.
template <class T>
using VectorShelf = std::array<Vectors<T>, std::bit_width(kLongestVector)>;

struct Objects {
  FreeList spare;
  std::size_t count = 0;
};

}  // namespace

struct Recycler::Shelves {
  Shelves() = default;
  Shelves(const Shelves&) = delete;
  Shelves& operator=(const Shelves&) = delete;

  ~Shelves() {
    return_elements();
    for (Objects& alike : objects) {
      while (void* object = alike.spare.pop()) ::operator delete(object);
    }
  }

  void return_elements() {
    for (std::size_t index = 0; element_bytes > 0; ++index) {
      const SizeClass size = SizeClass::at(index);
      while (void* block = elements[index].pop()) {
        give_back_to_pool(block, size.bytes);
        element_bytes -= size.bytes;
      }
    }
  }

  std::array<FreeList, SizeClass(kMostElementBytes).index + 1> elements;
  std::size_t element_bytes = 0;
  const bool keeps_elements = !has_guard_pages();
  std::array<Objects, kLargestObject / kObjectStep + 1> objects;
  std::tuple<VectorShelf<std::int64_t>, VectorShelf<Value>> vectors;
};

namespace {

constinit thread_local Recycler::Shelves* shelves = nullptr;

template <class T>
Vectors<T>& vectors_of(std::size_t capacity) {
  return std::get<VectorShelf<T>>(shelves->vectors)[std::countr_zero(capacity)];
}

}  // namespace

Recycler::Recycler() : shelves_(std::make_unique<Shelves>()) {}
Recycler::~Recycler() = default;

void Recycler::keep_for_thread() {
  if (shelves != nullptr) return;
  thread_local Recycler own;
  thread_local const Scope always(own);
}

Recycler::Scope::Scope(Recycler& recycler) : is_outermost_(shelves == nullptr) {
  if (is_outermost_) shelves = recycler.shelves_.get();
}

Recycler::Scope::~Scope() {
  if (is_outermost_) shelves = nullptr;
}

void* take_elements(std::size_t bytes) {
  if (Recycler::Shelves* own = shelves; own != nullptr && bytes <= kMostElementBytes) {
    const SizeClass size(bytes);
    if (void* block = own->elements[size.index].pop()) {
      own->element_bytes -= size.bytes;
      return block;
    }
  }
  return take_from_pool(bytes);
}

void give_back_elements(void* block, std::size_t bytes) noexcept {
  Recycler::Shelves* own = shelves;
  if (own == nullptr || bytes > kMostElementBytes || !own->keeps_elements) {
    return give_back_to_pool(block, bytes);
  }
  const SizeClass size(bytes);
  // Starting afresh lets the sizes in use now displace those of long ago.
  if (own->element_bytes + size.bytes > kMostElementBytes) own->return_elements();
  own->elements[size.index].push(block);
  own->element_bytes += size.bytes;
}

void* take_object(std::size_t bytes) {
  if (Recycler::Shelves* own = shelves; own != nullptr && bytes <= kLargestObject) {
    Objects& alike = own->objects[object_steps(bytes)];
    if (alike.count > 0) {
      --alike.count;
      return alike.spare.pop();
    }
  }
  return ::operator new(object_steps(bytes) * kObjectStep);
}

void give_back_object(void* object, std::size_t bytes) noexcept {
  if (Recycler::Shelves* own = shelves; own != nullptr && bytes <= kLargestObject) {
    Objects& alike = own->objects[object_steps(bytes)];
    if (alike.count < kMostObjects) {
      ++alike.count;
      return alike.spare.push(object);
    }
  }
  ::operator delete(object);
}

template <class T>
std::vector<T> recycled(std::size_t count) {
  std::vector<T> items;
  if (count == 0) return items;
  if (shelves != nullptr && count <= kLongestVector) {
    count = std::bit_ceil(std::max(count, kShortestVector));
    auto& [spare, made] = vectors_of<T>(count);
    if (!spare.empty()) {
      items.swap(spare.back());
      spare.pop_back();
      return items;
    }
    if (++made > spare.capacity()) spare.reserve(std::min(2 * made, kMostItems / count));
  }
  items.reserve(count);
  return items;
}

template <class T>
void recycle(std::vector<T>& items) noexcept {
  std::vector<T> taken = std::move(items);
  taken.clear();
  const std::size_t capacity = taken.capacity();
  if (shelves == nullptr || capacity < kShortestVector || capacity > kLongestVector) return;
  if (capacity != std::bit_floor(capacity)) return;
  std::vector<std::vector<T>>& spare = vectors_of<T>(capacity).spare;
  if (spare.size() < spare.capacity()) spare.push_back(std::move(taken));
}

template Shape recycled(std::size_t count);
template List recycled(std::size_t count);
template void recycle(Shape& items) noexcept;
template void recycle(List& items) noexcept;

Shape recycled_copy(std::span<const std::int64_t> numbers) {
  Shape copy = recycled<std::int64_t>(numbers.size());
  copy.assign(numbers.begin(), numbers.end());
  return copy;
}

List recycled_copy(std::span<const Value> items) {
  List copy = recycled<Value>(items.size());
  copy.assign(items.begin(), items.end());
  return copy;
}

}  // namespace braze::runtime
