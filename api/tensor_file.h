#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "braze/tensor.h"

/// What the file formats share: each is a header, followed by the elements of tensors.
namespace braze::api {

/// What becomes of a large tensor whose place in a file is misaligned for its dtype.
enum class Misaligned : std::uint8_t { Copied, Mapped };

/// A file mapped copy-on-write: its tensors may be written, and the file stays as it is.
class TensorFile {
 public:
  explicit TensorFile(std::filesystem::path path);
  /// Looks at bytes in memory, which outlive it, as at a file of that name. It gives no tensors.
  TensorFile(std::filesystem::path name, std::string_view bytes);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::string_view bytes() const { return {map_.get(), size_}; }
  /// The header that follows its own length, a little-endian number of `width` bytes.
  [[nodiscard]] std::string_view header_at(std::size_t position, std::size_t width) const;
  /// Rejects a table of contents that would take too much memory to parse.
  void require_short(std::size_t bytes, std::string_view what) const;
  /// A contiguous tensor with a storage of its own, which keeps the map alive. It can be a copy
  /// only where `position` is misaligned for `dtype`. `what` names it in errors.
  [[nodiscard]] Tensor tensor_at(std::size_t position, DType dtype, const Shape& sizes,
                                 std::string_view what,
                                 Misaligned misaligned = Misaligned::Copied) const;

  /// Throws an error that names the file and `cause`.
  [[noreturn]] void reject(std::string_view cause) const;

 private:
  std::filesystem::path path_;
  std::shared_ptr<char> map_;
  std::size_t size_ = 0;
};

/// See `braze::read_safetensors`.
std::map<std::string, Tensor> read_safetensors(const TensorFile& file, Misaligned misaligned);

/// The low `width` bytes of `number`, lowest first.
std::string little_endian(std::uint64_t number, std::size_t width);

/// Writes `header`, then each tensor in row-major order. A failure leaves an earlier file as it
/// was.
void write_tensor_file(const std::filesystem::path& path, std::string_view header,
                       std::span<const Tensor> tensors);

}  // namespace braze::api
