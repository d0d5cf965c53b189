#pragma once

#include <Eigen/Core>
#include <string>
#include <type_traits>

#include "braze/error.h"
#include "braze/wrap.h"

/// Eigen's matrices as tensors and back, without a copy. Only this header needs Eigen.
namespace braze {

/// Views a matrix, an array, a map or a block, as `wrap` does. A vector has one dimension.
template <class Dense>
Tensor from_eigen(Dense&& dense) {
  using Plain = std::remove_cvref_t<Dense>;
  static_assert(
      std::is_lvalue_reference_v<Dense> || !std::is_base_of_v<Eigen::PlainObjectBase<Plain>, Plain>,
      "the tensor would outlive this matrix");
  if constexpr (Plain::IsVectorAtCompileTime) {
    return wrap(dense.data(), {dense.size()}, {dense.innerStride()});
  } else {
    return wrap(dense.data(), {dense.rows(), dense.cols()}, {dense.rowStride(), dense.colStride()});
  }
}

template <class T>
using EigenMap = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>,
                            Eigen::Unaligned, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

/// Views a tensor of two dimensions, or one of one as a column, for as long as the tensor lives.
template <class T>
EigenMap<T> to_eigen(const Tensor& tensor) {
  const auto require = [](bool holds, const std::string& otherwise) {
    if (!holds) throw Error(Error::Kind::Program, "TypeError", "to_eigen: " + otherwise);
  };
  require(tensor.dtype() == kDTypeOf<T>, "the tensor is " + std::string(name_of(tensor.dtype())) +
                                             ", not " + std::string(name_of(kDTypeOf<T>)));
  require(tensor.rank() == 1 || tensor.rank() == 2,
          "the tensor has " + std::to_string(tensor.rank()) + " dimensions, not 1 or 2");
  require(tensor.device() == Device::Cpu, "the tensor lies on the GPU; copy it with `to`");
  require(tensor.signs() == Signs{}, "the tensor is a conjugate or negative view; use `copy_as`");
  const bool is_matrix = tensor.rank() == 2;
  return EigenMap<T>(tensor.data<T>(), tensor.sizes()[0], is_matrix ? tensor.sizes()[1] : 1,
                     {tensor.strides()[0], is_matrix ? tensor.strides()[1] : 1});
}

}  // namespace braze
