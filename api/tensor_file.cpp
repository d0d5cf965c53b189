#include "api/tensor_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <utility>

#include "runtime/fail.h"
#include "runtime/file_pages.h"

namespace braze::api {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kMaxRank = 64;
constexpr std::int64_t kMaxElements = std::int64_t{1} << 56;
constexpr std::size_t kLargeBytes = 64 << 10;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File open_file(const fs::path& path, const char* mode) {
  return {std::fopen(path.c_str(), mode), std::fclose};
}

std::error_code last_error() { return {errno, std::generic_category()}; }

/// Kernels take a bool to be 0 or 1. Only other bytes are written, so that pages stay shared.
void normalise_bools(const Tensor& tensor) {
  for (std::uint8_t& byte : std::span(tensor.data<std::uint8_t>(), tensor.numel())) {
    if (byte > 1) byte = 1;
  }
}

std::error_code write_to(const fs::path& path, std::string_view header,
                         std::span<const Tensor> tensors) {
  const File file = open_file(path, "wb");
  const auto put = [&](const void* data, std::size_t bytes) {
    return std::fwrite(data, 1, bytes, file.get()) == bytes;
  };
  if (!file || !put(header.data(), header.size())) return last_error();
  for (const Tensor& tensor : tensors) {
    const Tensor dense = tensor.contiguous();
    if (!put(dense.data(), dense.numel() * size_of(dense.dtype()))) return last_error();
  }
  return std::fflush(file.get()) == 0 ? std::error_code() : last_error();
}

std::error_code replace(const fs::path& path, std::string_view header,
                        std::span<const Tensor> tensors) {
  struct Draft {
    ~Draft() { std::remove(path.c_str()); }
    fs::path path;
  };
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);
  if (error) return error;
  const Draft draft{fmt::format("{}.{}.tmp", target.string(), gettid())};
  error = write_to(draft.path, header, tensors);
  if (!error) fs::rename(draft.path, target, error);
  return error;
}

}  // namespace

TensorFile::TensorFile(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  if (fs::is_other(path_, error)) reject("it is not a regular file");
  size_ = fs::file_size(path_, error);
  if (error) reject(error.message());
  if (size_ == 0) reject("it is empty");

  const File file = open_file(path_, "rb");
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
  return bytes().substr(start, length);
}

Tensor TensorFile::tensor_at(std::size_t position, DType dtype, const Shape& sizes,
                             std::string_view what, Misaligned misaligned) const {
  if (sizes.size() > kMaxRank) reject(fmt::format("{} has {} dimensions", what, sizes.size()));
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
  std::error_code error;
  // A pipe or a device must stay what it is.
  const auto write = fs::is_other(path, error) ? write_to : replace;
  error = write(path, header, tensors);
  if (error) fail("", "cannot write {}: {}", path.string(), error.message());
}

}  // namespace braze::api
