#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "runtime/accelerator.h"
#include "runtime/cuda/allocator.h"
#include "runtime/cuda/stream.h"

namespace braze::runtime::cuda {

/// A block of device memory or a part of one, which knows whether its copy on the host is stale.
class Memory final : public DeviceMemory {
 public:
  /// Uninitialised. The context is current.
  Memory(std::shared_ptr<Allocator> allocator, std::size_t bytes);
  Memory(std::shared_ptr<Memory> whole, std::size_t offset);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() override;

  /// That of a storage on the GPU.
  static Memory& of(const Storage& storage) { return static_cast<Memory&>(*storage.on_device()); }

  [[nodiscard]] Address address() const { return block_.address; }
  [[nodiscard]] const Allocator* allocator() const { return allocator_.get(); }

  /// `host` is the storage's copy on the host from now on.
  void upload(Stream& stream, std::span<const std::byte> host);
  /// Until the stream's call ends, any of its launches may write here.
  void open_to(const Stream& stream);
  void fetch(std::span<std::byte> host) override;

 private:
  static constexpr std::uint64_t kNoCall = 0;
  static constexpr std::uint64_t kUnknown = ~std::uint64_t{0};

  std::shared_ptr<Allocator> allocator_;
  std::shared_ptr<Memory> whole_;  ///< Null if the block is its own.
  Allocator::Block block_;
  /// The last call that could write here. None, if the host's copy is up to date and stays so.
  std::uint64_t writer_ = kUnknown;
  std::uint64_t fetched_at_ = kUnknown;  ///< The stream's changes at the last fetch in that call.
};

}  // namespace braze::runtime::cuda
