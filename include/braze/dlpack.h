#pragma once

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "braze/error.h"
#include "braze/wrap.h"

/// Tensors in the host's memory to and from DLPack, without a copy. Only this header needs DLPack.
namespace braze {
namespace detail {

inline DLDataType dlpack_type_of(DType dtype) {
  constexpr int kBool = 6;  // DLPack names it from version 0.8 on.
  const int code = dtype == DType::Bool       ? kBool
                   : dtype == DType::UInt8    ? kDLUInt
                   : dtype == DType::BFloat16 ? kDLBfloat
                   : is_complex(dtype)        ? kDLComplex
                   : is_floating(dtype)       ? kDLFloat
                                              : kDLInt;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

inline DType dtype_of(DLDataType type) {
  for (int i = 0; i <= static_cast<int>(DType::Complex128); ++i) {
    const DLDataType own = dlpack_type_of(static_cast<DType>(i));
    if (own.code == type.code && own.bits == type.bits && type.lanes == 1) {
      return static_cast<DType>(i);
    }
  }
  throw Error(Error::Kind::Unsupported, "",
              "the DLPack type with code " + std::to_string(type.code) + ", " +
                  std::to_string(type.bits) + " bits and " + std::to_string(type.lanes) +
                  " lanes is not supported yet");
}

}  // namespace detail

/// Views the tensor's memory, as `wrap` does.
inline Tensor from_dlpack(const DLTensor& tensor, std::shared_ptr<void> owner = {}) {
  if (tensor.device.device_type != kDLCPU && tensor.device.device_type != kDLCUDAHost) {
    throw Error(Error::Kind::Unsupported, "",
                "a DLPack tensor outside the host's memory is not supported yet");
  }
  const auto counts = [&](const std::int64_t* first) {
    return first == nullptr ? Shape() : Shape(first, first + tensor.ndim);
  };
  return wrap(static_cast<std::byte*>(tensor.data) + tensor.byte_offset,
              detail::dtype_of(tensor.dtype), counts(tensor.shape), counts(tensor.strides),
              std::move(owner));
}

/// Takes the tensor over, even if it throws. The deleter runs once nothing views the memory.
inline Tensor from_dlpack(DLManagedTensor* managed) {
  const auto release = [](DLManagedTensor* own) {
    if (own->deleter != nullptr) own->deleter(own);
  };
  return from_dlpack(managed->dl_tensor, std::shared_ptr<void>(managed, release));
}

/// Shares the tensor's memory until the receiver calls the deleter.
inline DLManagedTensor* to_dlpack(const Tensor& tensor) {
  if (tensor.device() != Device::Cpu || tensor.signs() != Signs{}) {
    throw Error(Error::Kind::Program, "TypeError",
                tensor.device() != Device::Cpu
                    ? "to_dlpack: the tensor lies on the GPU; copy it with `to`"
                    : "to_dlpack: the tensor is a conjugate or negative view; use `copy_as`");
  }
  struct Export {
    Tensor tensor;
    Shape sizes = tensor.sizes();
    Shape strides = tensor.strides();
    DLManagedTensor managed{};
  };
  auto* exported = new Export{tensor};
  exported->managed.dl_tensor = {tensor.data(),
                                 {kDLCPU, 0},
                                 tensor.rank(),
                                 detail::dlpack_type_of(tensor.dtype()),
                                 exported->sizes.data(),
                                 exported->strides.data(),
                                 0};
  exported->managed.manager_ctx = exported;
  exported->managed.deleter = [](DLManagedTensor* self) {
    delete static_cast<Export*>(self->manager_ctx);
  };
  return &exported->managed;
}

}  // namespace braze
