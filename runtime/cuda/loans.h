#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "runtime/cuda/memory.h"

namespace braze::runtime::cuda {

/// The caller's storages on the host: arguments, also those that an earlier call has left in the
/// model's state. They stay the caller's, so kernels work on copies. One that a call may write lies
/// on the GPU for that call, and is written back at its end. The others are only read, so other
/// threads may use them meanwhile.
class Loans {
 public:
  Loans(Stream& stream, std::shared_ptr<Allocator> allocator)
      : stream_(stream), allocator_(std::move(allocator)) {}

  void add(const std::shared_ptr<Storage>& storage);
  [[nodiscard]] bool contains(const Storage& storage) const;

  /// The copy, which is valid until `settle`.
  Memory& borrow(const std::shared_ptr<Storage>& storage, Access access);
  /// Ends a call, whose work is finished. Even if it throws, every storage is on the host again.
  void settle();

 private:
  struct Loan {
    std::weak_ptr<Storage> storage;
    std::shared_ptr<Memory> copy;
  };

  void let_go() noexcept;

  Stream& stream_;
  std::shared_ptr<Allocator> allocator_;
  std::unordered_map<const Storage*, std::shared_ptr<Loan>> loans_;
  std::size_t next_pruning_ = 0;  ///< The number of loans at which dead ones are dropped.
  std::vector<std::shared_ptr<Loan>> copied_;
  std::vector<std::shared_ptr<Storage>> written_;
};

}  // namespace braze::runtime::cuda
