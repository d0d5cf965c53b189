#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/program.h"

/// All that the rest of the runtime knows of GPUs, so that code for the CPU links nothing of them.
namespace braze::runtime {

/// The elements of a storage that lies on a GPU.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;
  /// Brings the storage's copy on the host up to date, if it may not be.
  virtual void fetch(std::span<std::byte> host) = 0;

  std::mutex fetching;
};

enum class Access : std::uint8_t { Read, Write };

/// Where one instance's tensors lie and its kernels run. Work is done in order, but maybe later:
/// the fault of a kernel is thrown by whatever next waits for it.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  /// One call of the model, which `body` makes with `arguments`; all else happens within one.
  /// However it ends, the GPU has finished, and the caller's tensors hold what was written to them.
  virtual Value run(std::span<const Value> arguments, const std::function<Value()>& body) = 0;

  virtual std::shared_ptr<Storage> allocate(std::size_t bytes) = 0;
  /// Shares the memory of `whole`, which `allocate` gave.
  virtual std::shared_ptr<Storage> part_of(const Storage& whole, std::size_t offset,
                                           std::size_t bytes) = 0;

  /// Where kernels find the elements: the caller's until the call ends, and any others for as long
  /// as the storage lives. Brings them to the device if need be.
  virtual void* address_of(const std::shared_ptr<Storage>& storage, Access access) = 0;

  virtual void launch(const Program& program, const Program::Kernel& kernel, const Slot* arguments,
                      std::int64_t blocks) = 0;
  /// Waits for one element. What it gives is valid until the next one is read.
  virtual const void* read_element(const void* buffer, DType dtype, std::int64_t offset) = 0;

  /// Runs the device's own routine for a builtin, or else the builtin on copies on the host.
  virtual Value call(const Builtin& builtin, Context& context,
                     std::span<const Value> arguments) = 0;
  /// Both have the same sizes and dtype, and do not overlap.
  virtual void copy(const Tensor& source, const Tensor& target) = 0;

  /// Contiguous and uninitialised.
  Tensor empty(DType dtype, Shape sizes);

  /// The places of the dispatches under way, outermost first. A fault surfaces after they are over.
  std::vector<const std::vector<Place>*> callers;
};

}  // namespace braze::runtime
