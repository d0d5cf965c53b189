#include <mutex>

#include "braze/tensor.h"
#include "runtime/accelerator.h"
#include "runtime/recycler.h"

namespace braze {

using runtime::make_recycled;
using runtime::take_elements;

std::shared_ptr<Storage> Storage::allocate(std::size_t bytes) {
  return make_recycled<Storage>(take_elements(bytes), bytes, std::nullopt);
}

std::shared_ptr<Storage> Storage::wrap(void* data, std::size_t bytes, std::shared_ptr<void> owner) {
  return make_recycled<Storage>(data, bytes, std::move(owner));
}

Storage::Storage(void* data, std::size_t bytes, std::optional<std::shared_ptr<void>> owner)
    : data_(static_cast<std::byte*>(data)), bytes_(bytes), owner_(std::move(owner)) {}

Storage::Storage(std::shared_ptr<runtime::DeviceMemory> memory, std::size_t bytes)
    : bytes_(bytes), on_device_(std::move(memory)) {}

std::byte* Storage::fetch() const {
  const std::lock_guard lock(on_device_->fetching);
  if (data_ == nullptr && !owner_) data_ = static_cast<std::byte*>(take_elements(bytes_));
  on_device_->fetch({data_, bytes_});
  return data_;
}

Storage::~Storage() {
  if (data_ != nullptr && !owner_) runtime::give_back_elements(data_, bytes_);
}

}  // namespace braze
