#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "braze/value.h"

namespace braze::runtime {

/// Keeps the memory of the values that die during an instance's calls for those of its next, so
/// that a steady call asks nothing of malloc or of the pool. It keeps a bounded amount.
///
/// Nothing refers back to it: what it gave out may die on any thread, also after it has gone.
class Recycler {
 public:
  /// While this lives, its thread uses the recycler, unless it is using another already.
  class Scope {
   public:
    explicit Scope(Recycler& recycler);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    bool is_outermost_;
  };

  Recycler();
  ~Recycler();

  /// Gives this thread one of its own for as long as it lives, which also catches the results that
  /// die between calls. Not for compiled libraries: it would keep them from being unloaded.
  static void keep_for_thread();

  struct Shelves;

 private:
  std::unique_ptr<Shelves> shelves_;
};

// Each uses the recycler of the thread, if it has one.

/// The elements of a storage. See `take_from_pool`.
void* take_elements(std::size_t bytes);
void give_back_elements(void* block, std::size_t bytes) noexcept;

/// As `operator new` and `operator delete`.
void* take_object(std::size_t bytes);
void give_back_object(void* object, std::size_t bytes) noexcept;

/// An empty `Shape` or `List` with room for `count` items.
template <class T>
std::vector<T> recycled(std::size_t count);
/// Leaves it empty.
template <class T>
void recycle(std::vector<T>& items) noexcept;

Shape recycled_copy(std::span<const std::int64_t> numbers);
List recycled_copy(std::span<const Value> items);

/// For `std::allocate_shared`.
template <class T>
struct RecyclingAllocator {
  using value_type = T;

  RecyclingAllocator() = default;
  template <class U>
  RecyclingAllocator(const RecyclingAllocator<U>& /*other*/) {}
  bool operator==(const RecyclingAllocator&) const = default;

  T* allocate(std::size_t count) { return static_cast<T*>(take_object(count * sizeof(T))); }
  void deallocate(T* object, std::size_t count) { give_back_object(object, count * sizeof(T)); }
};

template <class T, class... Args>
std::shared_ptr<T> make_recycled(Args&&... args) {
  return std::allocate_shared<T>(RecyclingAllocator<T>(), std::forward<Args>(args)...);
}

}  // namespace braze::runtime
