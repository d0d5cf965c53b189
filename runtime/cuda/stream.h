#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "runtime/cuda/fault_log.h"
#include "runtime/cuda/graph_cache.h"

namespace braze::runtime::cuda {

/// The work of one instance, in order. Launches wait in a queue until something else has to follow
/// them, so that a whole run of them can go to the driver as one graph.
///
/// All of it happens within a `Call`. Whatever waits throws the `KernelFault` of an earlier launch.
class Stream {
 public:
  Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  /// Makes the stream and its context those of this thread.
  class Call {
   public:
    explicit Call(Stream& stream);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

   private:
    Gpu::Current current_;
    Stream* outer_;
  };

  /// That of this thread's call, or null.
  static Stream* active();
  /// Tells this call from every other in the process. Never 0.
  [[nodiscard]] std::uint64_t call_number() const { return call_number_; }
  /// Grows whenever memory on the device may change.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }

  void launch(const DeviceKernel& kernel, std::int64_t blocks, std::span<const Slot> arguments);
  /// The same for a kernel of a program, which may have checks.
  void launch(const Program& program, const Program::Kernel& kernel, std::int64_t blocks,
              const Slot* arguments, FaultLog::Callers callers);
  void fill(Address target, std::uint8_t byte, std::size_t count);
  /// `source` may change as soon as this returns.
  void upload(Address target, std::span<const std::byte> source);

  // These wait.
  void download(std::span<std::byte> target, Address source);
  /// At most 16 bytes. The copy is valid until the next one is made.
  const void* read(Address source, std::size_t bytes);
  void finish();
  /// Waits only if a kernel may have failed.
  void surface_faults();

 private:
  /// In page-locked memory, which the GPU writes without a detour.
  struct Mailbox {
    alignas(16) std::byte element[16];
    std::int64_t fault[3];  ///< Laid out as a `Fault`.
  };

  void flush();
  void clear_fault();
  void release() noexcept;

  Gpu gpu_;
  StreamHandle handle_ = nullptr;
  Mailbox* mailbox_ = nullptr;
  Address fault_ = 0;
  Run queue_;
  GraphCache graphs_;
  FaultLog faults_;
  std::uint64_t call_number_ = 0;
  std::uint64_t changes_ = 0;
  bool is_busy_ = false;  ///< Whether the driver has work that nobody has waited for.
  bool may_have_failed_ = false;
};

}  // namespace braze::runtime::cuda
