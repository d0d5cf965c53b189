#include "runtime/complex.h"

namespace braze::runtime {

Tensor stored_reals(const Tensor& tensor) {
  Shape sizes = tensor.sizes();
  Shape strides = tensor.strides();
  std::int64_t offset = tensor.offset();
  if (is_complex(tensor.dtype())) {
    for (std::int64_t& stride : strides) stride *= 2;
    offset *= 2;
    sizes.push_back(2);
    strides.push_back(1);
  }
  return {tensor.storage(), part_dtype(tensor.dtype()), sizes, strides, offset};
}

Tensor viewed_as(const Tensor& reals, bool is_complex, Signs signs) {
  Shape sizes = reals.sizes();
  Shape strides = reals.strides();
  if (!is_complex) return {reals.storage(), reals.dtype(), sizes, strides, reals.offset(), signs};
  sizes.pop_back();
  strides.pop_back();
  for (std::int64_t& stride : strides) stride /= 2;
  return {reals.storage(), complex_dtype(reals.dtype()), sizes, strides, reals.offset() / 2, signs};
}

}  // namespace braze::runtime
