#include "runtime/linalg/matrices.h"

#include "runtime/complex.h"
#include "runtime/elements.h"
#include "runtime/linalg/batches.h"
#include "runtime/stack.h"

namespace braze::runtime::linalg {
namespace {

/// A tensor, and where its elements lie on the host.
struct Source {
  Tensor tensor;
  const void* data;
};

template <class Scalar>
void load(const Source& source, int rank, std::int64_t item, Matrix<Scalar>& matrix) {
  const Tensor& x = source.tensor;
  const Shape& strides = x.strides();
  const DType part = part_dtype(x.dtype());
  const int parts = is_complex(x.dtype()) ? 2 : 1;
  const std::int64_t start = offset_of_item(x, rank, item);
  matrix.resize(x.sizes()[rank], x.sizes()[rank + 1]);
  for (Index column = 0; column < matrix.cols(); ++column) {
    for (Index row = 0; row < matrix.rows(); ++row) {
      const std::int64_t offset = start + row * strides[rank] + column * strides[rank + 1];
      matrix(row, column) = load_as<double>(source.data, part, offset * parts);
      if constexpr (std::is_same_v<Scalar, ComplexDouble>) {
        if (parts == 2)
          matrix(row, column).imag(load_as<double>(source.data, part, 2 * offset + 1));
      }
    }
  }
}

template <class Scalar>
Tensor run(Context& context, int rank, std::int64_t size, std::int64_t option,
           const std::vector<Source>& sources, Step<Scalar> step) {
  const Tensor& first = sources.front().tensor;
  Shape sizes(first.sizes().begin(), first.sizes().begin() + rank);
  sizes.push_back(size);
  const DType dtype = std::is_same_v<Scalar, double> ? DType::Float64 : DType::Complex128;
  Tensor result = Tensor::empty(dtype, std::move(sizes));
  if (size == 0) return result;

  // Even the least matrix takes some hundred operations' time.
  const double operations =
      300 + static_cast<double>(size) * static_cast<double>(first.sizes()[rank]);
  const auto work = [&](std::int64_t begin, std::int64_t end) {
    Item<Scalar> item{.inputs = std::vector<Matrix<Scalar>>(sources.size()), .option = option};
    for (std::int64_t position = begin; position < end; ++position) {
      for (std::size_t i = 0; i < sources.size(); ++i) {
        load(sources[i], rank, position, item.inputs[i]);
      }
      item.room = std::span(result.data<Scalar>() + position * size, size);
      step(item);
      // A step that fails leaves out what follows its `info`.
      std::ranges::fill(item.room, std::numeric_limits<double>::quiet_NaN());
    }
  };
  // Eigen's products keep blocks of up to 128 KiB each on the stack.
  constexpr std::size_t kStack = 768 << 10;
  with_stack_of(kStack, [&] { share_items(context, count_items(first, rank), operations, work); });
  return result;
}

}  // namespace

Tensor for_each_item(Context& context, Rest arguments, Step<double> real,
                     Step<ComplexDouble> complex) {
  const auto rank = static_cast<int>(arguments[0].as_int());
  const std::int64_t size = arguments[1].as_int();
  const std::int64_t option = arguments[2].as_int();
  std::vector<Source> sources;
  bool has_complex = false;
  for (const Value& matrices : arguments.subspan(3)) {
    sources.push_back({matrices.as_tensor(), matrices.as_tensor().data()});
    has_complex |= is_complex(matrices.as_tensor().dtype());
  }
  ++context.launched;
  BRAZE_ASSERT(has_complex || real != nullptr);
  return has_complex ? run(context, rank, size, option, sources, complex)
                     : run(context, rank, size, option, sources, real);
}

Index checked_pivot(double pivot, Index rows) {
  if (!(pivot >= 1 && pivot <= static_cast<double>(rows))) {
    fail("RuntimeError",
         "pivots must be from 1 to {}, as a factorisation gives them, but one is {}", rows,
         static_cast<std::int64_t>(pivot));
  }
  return static_cast<Index>(pivot) - 1;
}

}  // namespace braze::runtime::linalg
