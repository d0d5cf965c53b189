#pragma once

#include <cstddef>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/cuda/gpu.h"

namespace braze::runtime::cuda {

/// Device memory for one stream. A block that comes back serves the next request at once, even if
/// kernels have yet to use it, since all that follows on the stream comes after those.
class Allocator {
 public:
  enum class State : std::uint8_t {
    Idle,     ///< Nothing uses the blocks that have come back, so any thread may free them.
    Working,  ///< The stream is in a call.
    Closed,   ///< There is no stream, so nothing is kept.
  };

  struct Block {
    Address address = 0;
    std::size_t bytes = 0;
  };

  explicit Allocator(State state);
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  ~Allocator();

  /// The context is current. Before it reports that there is no memory, it frees all that is kept.
  Block take(std::size_t bytes);
  /// From any thread.
  void give_back(Block block) noexcept;
  void set_state(State state) noexcept;

  [[nodiscard]] const Gpu& gpu() const { return gpu_; }

 private:
  Address take_kept(std::size_t bytes);
  void free_kept_everywhere();
  void free_kept() noexcept;

  Gpu gpu_;
  std::mutex mutex_;
  State state_;
  /// By size, heaps with the lowest address on top: equal calls then get equal addresses, whatever
  /// the order in which the blocks came back, and their graphs need no updates.
  std::unordered_map<std::size_t, std::vector<Address>> kept_;
};

}  // namespace braze::runtime::cuda
