#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <new>
#include <utility>

/// The memory of storages, which all threads share.
namespace braze::runtime {

/// There are four sizes between two powers of two, so at most a fifth of a block is wasted.
struct SizeClass {
  static constexpr std::size_t kUnit = 64;

  constexpr explicit SizeClass(std::size_t request) {
    const std::size_t last_unit = request == 0 ? 0 : (request - 1) / kUnit;
    const std::size_t shift = std::max<std::size_t>(std::bit_width(last_unit), 3) - 3;
    index = 4 * shift + (last_unit >> shift);
    bytes = (((last_unit >> shift) + 1) << shift) * kUnit;
  }

  static constexpr SizeClass at(std::size_t index) {
    const std::size_t shift = std::max<std::size_t>(index / 4, 1) - 1;
    return SizeClass(((index - 4 * shift + 1) << shift) * kUnit);
  }

  std::size_t index = 0;
  std::size_t bytes = 0;
};

/// Unused blocks, each of which points to the next.
class FreeList {
 public:
  void push(void* block) { first_ = new (block) Block{first_}; }
  /// Null if there is none.
  void* pop() { return first_ != nullptr ? std::exchange(first_, first_->next) : nullptr; }

 private:
  struct Block {
    Block* next;
  };

  Block* first_ = nullptr;
};

/// Throws if the machine has fewer bytes. The system may grant more than it has, and then kill the
/// process that touches them.
void require_memory(std::size_t request);
[[noreturn]] void fail_to_allocate(std::size_t request);

/// A block of the request's size class, aligned to its unit.
void* take_from_pool(std::size_t request);
void give_back_to_pool(void* block, std::size_t request) noexcept;

}  // namespace braze::runtime
