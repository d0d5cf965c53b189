#include "api/tensor_file.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <utility>

#include "api/draft.h"
#include "runtime/fail.h"
#include "runtime/file_pages.h"

namespace braze::api {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kMaxRank = 64;
constexpr std::int64_t kMaxElements = std::int64_t{1} << 56;
constexpr std::size_t kLargeBytes = 64 << 10;
/// Enough for 300,000 tensors.
constexpr std::size_t kMostTableBytes = 32 << 20;

std::error_code last_error() { return {errno, std::generic_category()}; }

/// Kernels take a bool to be 0 or 1. Only other bytes are written, so that pages stay shared.
void normalise_bools(const Tensor& tensor) {
  for (std::uint8_t& byte : std::span(tensor.data<std::uint8_t>(), tensor.numel())) {
    if (byte > 1) byte = 1;
  }
}

}  // namespace

TensorFile::TensorFile(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  if (fs::is_other(path_, error)) reject("it is not a regular file");
  size_ = fs::file_size(path_, error);
  if (error) reject(error.message());
  if (size_ == 0) reject("it is empty");

  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path_.c_str(), "rbe"),
                                                             std::fclose);
  if (!file) reject(last_error().message());
  void* map = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE, fileno(file.get()), 0);
  if (map == MAP_FAILED) reject(last_error().message());
  map_ = runtime::note_mapped_file(
      {static_cast<char*>(map), [size = size_](char* data) { munmap(data, size); }}, size_);

  if (bytes().starts_with("version https://git-lfs")) {
    reject("it is a Git LFS pointer; `git lfs pull` fetches the file itself");
  }
}

TensorFile::TensorFile(fs::path name, std::string_view bytes)
    : path_(std::move(name)),
      map_(std::shared_ptr<char>(), const_cast<char*>(bytes.data())),
      size_(bytes.size()) {
  if (size_ == 0) reject("it is empty");
}

std::string_view TensorFile::header_at(std::size_t position, std::size_t width) const {
  const std::size_t start = position + width;
  if (start > size_) reject("it is truncated before its header");
  std::uint64_t length = 0;
  std::memcpy(&length, map_.get() + position, width);
  if (length > size_ - start) {
    reject(fmt::format("it is truncated: its header needs {} bytes, but only {} are left", length,
                       size_ - start));
  }
  require_short(length, "its header");
  return bytes().substr(start, length);
}

void TensorFile::require_short(std::size_t bytes, std::string_view what) const {
  if (bytes <= kMostTableBytes) return;
  reject(fmt::format("{} passes the limit of {} MiB", what, kMostTableBytes >> 20));
}

Tensor TensorFile::tensor_at(std::size_t position, DType dtype, const Shape& sizes,
                             std::string_view what, Misaligned misaligned) const {
  if (sizes.size() > kMaxRank) {
    reject(fmt::format("{} has {} dimensions, which passes the limit of {}", what, sizes.size(),
                       kMaxRank));
  }
  Shape strides(sizes.size());
  std::int64_t extent = 1;
  for (std::size_t d = sizes.size(); d-- > 0;) {
    if (sizes[d] < 0 || sizes[d] > kMaxElements / extent) {
      reject(fmt::format("{} has an impossible shape", what));
    }
    strides[d] = extent;
    extent *= std::max<std::int64_t>(sizes[d], 1);
  }
  const bool is_empty = std::find(sizes.begin(), sizes.end(), 0) != sizes.end();
  const std::size_t length = is_empty ? 0 : extent * size_of(dtype);
  const std::size_t left = size_ - std::min(position, size_);
  if (length > left) {
    reject(fmt::format("it is truncated: {} needs {} bytes, but only {} are left", what, length,
                       left));
  }
  if (is_empty) return Tensor::empty(dtype, sizes);

  char* data = map_.get() + position;
  const bool is_mapped =
      position % size_of(dtype) == 0 || (misaligned == Misaligned::Mapped && length >= kLargeBytes);
  Tensor tensor(is_mapped ? Storage::wrap(data, length, map_) : Storage::allocate(length), dtype,
                sizes, std::move(strides));
  if (!is_mapped) {
    std::memcpy(tensor.data(), data, length);
    runtime::give_back_pages(std::as_bytes(std::span(data, length)));
  }
  if (dtype == DType::Bool) normalise_bools(tensor);
  return tensor;
}

void TensorFile::reject(std::string_view cause) const {
  fail("", "cannot read {}: {}", path_.string(), cause);
}

std::string little_endian(std::uint64_t number, std::size_t width) {
  return {reinterpret_cast<const char*>(&number), width};
}

void write_tensor_file(const fs::path& path, std::string_view header,
                       std::span<const Tensor> tensors) {
  Draft draft(path);
  draft.append(header);
  for (const Tensor& tensor : tensors) {
    const Tensor dense = tensor.contiguous();
    draft.append({dense.data<char>(), dense.numel() * size_of(dense.dtype())});
  }
  draft.publish();
}

}  // namespace braze::api
