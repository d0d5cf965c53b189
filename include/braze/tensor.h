#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace braze {

enum class DType : std::uint8_t {
  Bool,
  UInt8,
  Int8,
  Int16,
  Int32,
  Int64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128
};

/// Where a model runs, and a tensor's elements lie.
enum class Device : std::uint8_t { Cpu, Cuda };

namespace runtime {
class DeviceMemory;
}

std::string_view name_of(DType dtype);                    ///< PyTorch's name: "float32".
std::string_view short_name_of(DType dtype);              ///< "f32", "bf16", "u8", "bool".
std::optional<DType> dtype_named(std::string_view name);  ///< By either name.
std::size_t size_of(DType dtype);
constexpr bool is_complex(DType dtype) { return dtype >= DType::Complex64; }
constexpr bool is_floating(DType dtype) { return dtype >= DType::Float16 && !is_complex(dtype); }
constexpr bool is_half(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }

/// A block of memory that tensors view.
class Storage {
 public:
  /// Uninitialised memory, aligned to 64 bytes and never shorter than that, from a pool.
  static std::shared_ptr<Storage> allocate(std::size_t bytes);
  /// Someone else's memory, which stays valid for as long as `owner` lives.
  static std::shared_ptr<Storage> wrap(void* data, std::size_t bytes, std::shared_ptr<void> owner);

  /// Without an owner, `data` is the pool's and goes back to it.
  Storage(void* data, std::size_t bytes, std::optional<std::shared_ptr<void>> owner);
  Storage(std::shared_ptr<runtime::DeviceMemory> memory, std::size_t bytes);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  /// The bytes, on the host. Of a storage on a GPU, they are a copy that is only to be read.
  [[nodiscard]] std::byte* data() const { return on_device_ ? fetch() : data_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  [[nodiscard]] Device device() const { return on_device_ ? Device::Cuda : Device::Cpu; }

  /// Null on the CPU.
  [[nodiscard]] const std::shared_ptr<runtime::DeviceMemory>& on_device() const {
    return on_device_;
  }
  /// From now on `memory`, which holds the same bytes, is where the elements lie.
  void move_to(std::shared_ptr<runtime::DeviceMemory> memory) { on_device_ = std::move(memory); }

 private:
  [[nodiscard]] std::byte* fetch() const;

  mutable std::byte* data_ = nullptr;
  std::size_t bytes_;
  std::optional<std::shared_ptr<void>> owner_;
  std::shared_ptr<runtime::DeviceMemory> on_device_;
};

using Shape = std::vector<std::int64_t>;

/// What a view does to the elements that it reads: PyTorch's conjugate and negative bits.
struct Signs {
  bool operator==(const Signs&) const = default;

  bool conjugate = false;
  bool negative = false;
};

/// A strided view of a storage. Copies share their elements. Strides and offset count elements.
class Tensor {
 public:
  Tensor(std::shared_ptr<Storage> storage, DType dtype, Shape sizes, Shape strides,
         std::int64_t offset = 0, Signs signs = {});

  /// Contiguous and uninitialised.
  static Tensor empty(DType dtype, Shape sizes);
  /// Contiguous, with `values` converted to `dtype`.
  static Tensor of(DType dtype, Shape sizes, const std::vector<double>& values);

  [[nodiscard]] const std::shared_ptr<Storage>& storage() const { return view_->storage; }
  [[nodiscard]] DType dtype() const { return view_->dtype; }
  [[nodiscard]] const Shape& sizes() const { return view_->sizes; }
  [[nodiscard]] const Shape& strides() const { return view_->strides; }
  [[nodiscard]] std::int64_t offset() const { return view_->offset; }
  [[nodiscard]] Signs signs() const { return view_->signs; }
  [[nodiscard]] Device device() const { return storage()->device(); }
  [[nodiscard]] int rank() const { return static_cast<int>(sizes().size()); }
  [[nodiscard]] std::int64_t numel() const;
  [[nodiscard]] bool is_contiguous() const;

  /// The first element.
  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(storage()->data() + offset() * size_of(dtype()));
  }

  /// This tensor if it is contiguous, or else a copy that is.
  [[nodiscard]] Tensor contiguous() const;
  /// A contiguous copy, converted to `dtype`.
  [[nodiscard]] Tensor copy_as(DType dtype) const;
  /// This tensor if it lies there, or else a copy that does.
  [[nodiscard]] Tensor to(Device device) const;
  /// The elements in row-major order.
  [[nodiscard]] std::vector<double> to_doubles() const;

 private:
  struct View {
    std::shared_ptr<Storage> storage;
    DType dtype;
    Shape sizes;
    Shape strides;
    std::int64_t offset;
    Signs signs;
  };
  std::shared_ptr<const View> view_;
};

}  // namespace braze
