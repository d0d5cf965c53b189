// The routines that carry something along each row of a tensor: a total, or a count of hits.

#include <algorithm>
#include <array>
#include <complex>

#include "runtime/bind.h"
#include "runtime/elements.h"
#include "runtime/fail.h"
#include "runtime/recycler.h"
#include "runtime/thread_pool.h"

namespace braze::runtime {
namespace {

constexpr std::int64_t kParallelElements = 1 << 15;

template <class T>
std::int64_t count_nonzero(const T* elements, std::int64_t length) {
  // Short blocks with a narrow count become vector code.
  constexpr std::int64_t kBlock = 64;
  std::int64_t count = 0;
  std::int64_t i = 0;
  for (; i + kBlock <= length; i += kBlock) {
    std::uint8_t hits = 0;
    for (std::int64_t j = 0; j < kBlock; ++j) hits += widen(elements[i + j]) != 0;
    count += hits;
  }
  for (; i < length; ++i) count += widen(elements[i]) != 0;
  return count;
}

template <class T>
Tensor nonzero_in(const T* elements, const Tensor& x) {
  const int rank = x.rank();
  const std::int64_t count = count_nonzero(elements, x.numel());
  Tensor result =
      Tensor::empty(DType::Int64, recycled_copy(std::array<std::int64_t, 2>{count, rank}));
  if (rank == 0) return result;

  const std::int64_t length = x.sizes().back();
  std::int64_t* next = result.data<std::int64_t>();
  const std::int64_t* const end = next + count * rank;
  for (std::int64_t row = 0; next != end; ++row, elements += length) {
    std::int64_t* const first = next;
    // Without a branch on the data: every position is written, and only a hit moves on.
    for (std::int64_t i = 0; i < length && next != end; ++i) {
      next[rank - 1] = i;
      next += (widen(elements[i]) != 0) * static_cast<std::int64_t>(rank);
    }
    std::int64_t outer = row;
    for (int dim = rank - 2; dim >= 0 && next != first; outer /= x.sizes()[dim--]) {
      const std::int64_t index = outer % x.sizes()[dim];
      for (std::int64_t* hit = first; hit != next; hit += rank) hit[dim] = index;
    }
  }
  return result;
}

Tensor nonzero(Context& context, const Tensor& x) {
  ++context.launched;
  const Tensor source = x.contiguous();
  return with_element_type(x.dtype(), [&]<class T>(T) {
    // The compiler makes no vectors of bools.
    using Element = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
    return nonzero_in(reinterpret_cast<const Element*>(source.data()), x);
  });
}

/// Scans `kRows` rows together, so that each total has time to arrive.
template <int kRows, class T, class Combine>
void scan_rows(const T* source, T* target, std::int64_t length, int identity, Combine combine) {
  using Total = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;
  std::array<Total, kRows> totals;
  totals.fill(identity);
  for (std::int64_t i = 0; i < length; ++i) {
#pragma GCC unroll 4
    for (int row = 0; row < kRows; ++row) {
      totals[row] = combine(totals[row], static_cast<Total>(widen(source[row * length + i])));
      target[row * length + i] = narrow<T>(totals[row]);
    }
  }
}

template <int kRows, class Part, class Combine>
void scan_rows(const std::complex<Part>* source, std::complex<Part>* target, std::int64_t length,
               int identity, Combine combine) {
  std::complex<double> total;
  for (std::int64_t i = 0; i < kRows * length; ++i) {
    total = combine(i % length == 0 ? identity : total, std::complex<double>(source[i]));
    target[i] = total;
  }
}

template <class T, class Combine>
void scan_all(Context& context, const Tensor& source, const Tensor& result, int identity,
              Combine combine) {
  constexpr int kTogether = 4;
  const std::int64_t length = source.rank() == 0 ? 1 : source.sizes().back();
  const std::int64_t rows = source.numel() / length;
  const T* const from = source.data<T>();
  T* const to = result.data<T>();
  const auto scan_part = [&](std::int64_t part, std::int64_t parts) {
    const std::int64_t end = rows * (part + 1) / parts * length;
    std::int64_t at = rows * part / parts * length;
    for (; at + kTogether * length <= end; at += kTogether * length) {
      scan_rows<kTogether>(from + at, to + at, length, identity, combine);
    }
    for (; at < end; at += length) scan_rows<1>(from + at, to + at, length, identity, combine);
  };
  const bool is_parallel = context.pool && rows > 1 && source.numel() >= kParallelElements;
  is_parallel ? context.pool->run(scan_part) : scan_part(0, 1);
}

Tensor scan(Context& context, const Tensor& x, std::string_view operation) {
  if (operation != "sum" && operation != "prod") {
    fail("ValueError", "no scan is named '{}'", operation);
  }
  ++context.launched;
  const Tensor source = x.contiguous();
  Tensor result = Tensor::empty(x.dtype(), recycled_copy(x.sizes()));
  if (result.numel() == 0) return result;
  const auto scan_as = [&]<class T>(T) {
    operation == "sum" ? scan_all<T>(context, source, result, 0, std::plus())
                       : scan_all<T>(context, source, result, 1, std::multiplies());
  };
  if (x.dtype() == DType::Complex64) {
    scan_as(std::complex<float>());
  } else if (x.dtype() == DType::Complex128) {
    scan_as(std::complex<double>());
  } else {
    with_element_type(x.dtype(), scan_as);
  }
  return result;
}

constexpr Builtin kTable[] = {
    builtin<nonzero>("tensor.nonzero", Effect::Reads),
    builtin<scan>("tensor.scan", Effect::Reads),
};

}  // namespace

std::span<const Builtin> scan_builtins() { return kTable; }

}  // namespace braze::runtime
