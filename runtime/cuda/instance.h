#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_set>

#include "runtime/accelerator.h"
#include "runtime/cuda/loans.h"

namespace braze::runtime::cuda {

/// All that one model has on the GPU: its stream, its memory, and its copies of the caller's
/// tensors. A storage of the model's own moves to the GPU when a kernel first needs it, and stays.
class Instance final : public Accelerator {
 public:
  /// Gives the image of a `Module` for CUDA C++.
  using Compiler = std::function<std::string(const std::string& source)>;

  /// Throws an `Error` if there is no GPU to use.
  explicit Instance(Compiler compiler);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() override;

  Value run(std::span<const Value> arguments, const std::function<Value()>& body) override;
  std::shared_ptr<Storage> allocate(std::size_t bytes) override;
  std::shared_ptr<Storage> part_of(const Storage& whole, std::size_t offset,
                                   std::size_t bytes) override;
  void* address_of(const std::shared_ptr<Storage>& storage, Access access) override;
  void launch(const Program& program, const Program::Kernel& kernel, const Slot* arguments,
              std::int64_t blocks) override;
  const void* read_element(const void* buffer, DType dtype, std::int64_t offset) override;
  Value call(const Builtin& builtin, Context& context, std::span<const Value> arguments) override;
  void copy(const Tensor& source, const Tensor& target) override;

  // For the routines.

  [[nodiscard]] Stream& stream() { return stream_; }
  /// A pointer to the tensor's first element.
  Slot first_of(const Tensor& tensor, Access access = Access::Read);
  /// This tensor if it is contiguous and has no signs, or else a copy on the GPU that is.
  Tensor contiguous(const Tensor& tensor);
  /// The `extern "C" __global__` function of that name. The first time, it compiles `source()`,
  /// which may define more kernels: those of one `program` share it.
  const DeviceKernel& kernel(const std::string& program, const std::string& name, int threads,
                             const std::function<std::string()>& source);

 private:
  Memory& memory_of(const std::shared_ptr<Storage>& storage, Access access);
  void end_call();

  Compiler compiler_;
  std::map<std::string, std::shared_ptr<Module>> programs_;
  std::map<std::pair<std::string, std::string>, DeviceKernel> kernels_;
  std::shared_ptr<Allocator> allocator_;
  Stream stream_;
  Loans loans_{stream_, allocator_};
  /// Other allocators' memory that this call uses: those must not have it back before it ends.
  std::unordered_set<std::shared_ptr<DeviceMemory>> foreign_;
};

}  // namespace braze::runtime::cuda
