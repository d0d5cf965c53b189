#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace emulator {

using Address = std::uintptr_t;

struct Range {
  Address start = 0;
  std::size_t bytes = 0;

  static Range of(const void* start, std::size_t bytes) {
    return {reinterpret_cast<Address>(start), bytes};
  }
  bool holds(const Range& part) const {
    return part.start - start <= bytes && part.bytes <= bytes - (part.start - start);
  }
  char* data() const { return reinterpret_cast<char*>(start); }
};

/// Fills memory with what reads as a NaN of any float type, and as a large integer.
void poison(const Range& range);

/// Addresses, with pages behind those that are touched.
Range reserve(std::size_t bytes, int protection);

/// Allocations whose addresses are never used again, so that a stale pointer stays invalid.
class Heap {
 public:
  /// `protection` says what the host may do with the memory.
  Heap(std::size_t capacity, int protection);

  Address allocate(std::size_t bytes);
  void free(Address start);
  void free_all();

  /// Whether the address is in the heap's part of the address space, allocated or not.
  bool spans(Address address) const { return space_.holds({address, 1}); }
  /// The allocation that holds all of `range`, if one does.
  const Range* find(const Range& range) const;
  /// Whether the poison on both sides of an allocation is as it was.
  bool has_clean_margins(const Range& allocation) const;

  std::size_t capacity() const { return capacity_; }
  std::size_t available() const { return capacity_ - used_; }

  /// Lets this process touch the memory for a while, to do the device's work.
  class Access {
   public:
    explicit Access(const Heap& heap);
    ~Access();

   private:
    const Heap& heap_;
  };

 private:
  Range space_;
  int protection_;
  std::size_t capacity_, used_ = 0, top_ = 0;
  std::map<Address, Range> allocations_;
};

/// The host cannot touch this one.
Heap& device_heap();
/// Both sides can touch this one.
Heap& pinned_heap();

}  // namespace emulator
