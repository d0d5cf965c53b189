#include "runtime/cuda/memory.h"

#include <algorithm>
#include <utility>

namespace braze {
namespace runtime::cuda {

Memory::Memory(std::shared_ptr<Allocator> allocator, std::size_t bytes)
    : allocator_(std::move(allocator)), block_(allocator_->take(bytes)) {}

Memory::Memory(std::shared_ptr<Memory> whole, std::size_t offset)
    : allocator_(whole->allocator_),
      whole_(std::move(whole)),
      block_{.address = whole_->address() + offset} {}

Memory::~Memory() {
  if (!whole_) allocator_->give_back(block_);
}

void Memory::upload(Stream& stream, std::span<const std::byte> host) {
  stream.upload(address(), host);
  writer_ = kNoCall;
}

void Memory::open_to(const Stream& stream) {
  writer_ = stream.call_number();
  fetched_at_ = kUnknown;
}

void Memory::fetch(std::span<std::byte> host) {
  if (writer_ == kNoCall || host.empty()) return;
  Stream* stream = Stream::active();
  if (stream != nullptr && stream->call_number() == writer_) {
    if (fetched_at_ != stream->changes()) stream->download(host, address());
    fetched_at_ = stream->changes();
    return;
  }
  // Every call waits for its work, so whatever wrote here has finished.
  if (stream != nullptr) {
    stream->download(host, address());
  } else {
    const Gpu::Current current(allocator_->gpu());
    driver().download(host.data(), address(), host.size(), nullptr);
    driver().synchronize_stream(nullptr);
  }
  writer_ = kNoCall;
}

}  // namespace runtime::cuda

namespace {

/// Whether the elements fill a stretch of the storage, in whatever order of the dimensions.
bool is_dense(const Tensor& tensor) {
  std::int64_t covered = 1;
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (int d = 0; d < tensor.rank(); ++d) {
      if (tensor.sizes()[d] < 2 || tensor.strides()[d] != covered) continue;
      covered *= tensor.sizes()[d];
      has_grown = true;
    }
  }
  return covered == tensor.numel();
}

std::shared_ptr<Storage> copy_on_host(std::span<const std::byte> bytes) {
  auto storage = Storage::allocate(bytes.size());
  std::ranges::copy(bytes, storage->data());
  return storage;
}

std::shared_ptr<Storage> copy_on_gpu(std::span<const std::byte> bytes) {
  using namespace runtime::cuda;
  const auto allocator = std::make_shared<Allocator>(Allocator::State::Closed);
  const Gpu::Current current(allocator->gpu());
  auto memory = std::make_shared<Memory>(allocator, bytes.size());
  if (!bytes.empty()) {
    driver().upload(memory->address(), bytes.data(), bytes.size(), nullptr);
    driver().synchronize_stream(nullptr);
  }
  return std::make_shared<Storage>(std::move(memory), bytes.size());
}

}  // namespace

Tensor Tensor::to(Device device) const {
  if (device == this->device()) return *this;
  // As in PyTorch, a dense tensor keeps its strides.
  const Tensor dense = is_dense(*this) ? *this : copy_as(dtype());
  const std::span<const std::byte> bytes(dense.data(), numel() * size_of(dtype()));
  return {device == Device::Cpu ? copy_on_host(bytes) : copy_on_gpu(bytes),
          dtype(),
          sizes(),
          dense.strides(),
          0,
          dense.signs()};
}

}  // namespace braze
