#include "runtime/cuda/loans.h"

namespace braze::runtime::cuda {

void Loans::add(const std::shared_ptr<Storage>& storage) {
  if (contains(*storage)) return;
  if (loans_.size() >= next_pruning_) {
    std::erase_if(loans_, [](const auto& entry) { return entry.second->storage.expired(); });
    next_pruning_ = 2 * loans_.size() + 16;
  }
  loans_[storage.get()] = std::make_shared<Loan>(Loan{.storage = storage});
}

bool Loans::contains(const Storage& storage) const {
  const auto found = loans_.find(&storage);
  // A new storage may have the address of one that is gone.
  return found != loans_.end() && !found->second->storage.expired();
}

Memory& Loans::borrow(const std::shared_ptr<Storage>& storage, Access access) {
  const std::shared_ptr<Loan>& loan = loans_.at(storage.get());
  if (!loan->copy) {
    auto copy = std::make_shared<Memory>(allocator_, storage->bytes());
    copy->upload(stream_, {storage->data(), storage->bytes()});
    copied_.push_back(loan);
    loan->copy = std::move(copy);
  }
  if (access == Access::Write && !storage->on_device()) {
    written_.push_back(storage);
    storage->move_to(loan->copy);
  }
  return *loan->copy;
}

void Loans::settle() {
  try {
    // The host's copy of a storage is the caller's own memory.
    for (const auto& storage : written_) static_cast<void>(storage->data());
  } catch (...) {
    let_go();
    throw;
  }
  let_go();
}

void Loans::let_go() noexcept {
  for (const auto& storage : written_) storage->move_to(nullptr);
  written_.clear();
  for (const auto& loan : copied_) loan->copy.reset();
  copied_.clear();
}

}  // namespace braze::runtime::cuda
