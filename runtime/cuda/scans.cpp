// Running totals on the GPU, and `nonzero`, which stands on them. A warp takes a piece of a row, so
// no kernel needs a barrier. The order of the additions depends on the sizes alone.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/bind.h"
#include "runtime/cuda/routine_kernels.h"

namespace braze::runtime::cuda {
namespace {

/// The neighbouring elements that one lane takes in each step of a scan.
constexpr std::int64_t kItems = 4;
/// A longer row is cut into such pieces, unless there are enough rows to fill a GPU with warps.
constexpr std::int64_t kScanPiece = 2048;
constexpr std::int64_t kEnoughRows = 4096;
/// A lane has a bit for each of its elements in one word.
constexpr std::int64_t kNonzeroPiece = 512;

constexpr std::string_view kScan = R"(
// `width` lanes scan each piece. They write its total, or else its running totals, which go on
// from the running `totals` of the row's earlier pieces.
extern "C" __global__ void __launch_bounds__(kThreads)
scan_pieces(const Element* source, Element* target, Total* totals, i64 rows, i64 length, i64 span,
            i64 lanes) {
  const int width = lanes, lane = threadIdx.x & (width - 1);
  const i64 pieces = (length + span - 1) / span, piece = thread_number() / lanes;
  const i64 row = piece / pieces, start = piece % pieces * span;
  if ((thread_number() & ~31) / lanes >= rows * pieces) return;
  const i64 end = row < rows ? min(start + span, length) : 0;
  Total carry = target && start > 0 && row < rows ? totals[piece - 1] : kIdentity;
  for (i64 done = 0; done < span; done += width * kItems) {
    const i64 first = start + done + lane * kItems;
    Total items[kItems], upto = kIdentity;
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (first + i < end) upto = joined(upto, widen(source[row * length + first + i]));
      items[i] = upto;
    }
    for (int distance = 1; distance < width; distance *= 2) {
      const Total earlier = __shfl_up_sync(~0u, upto, distance, width);
      if (lane >= distance) upto = joined(earlier, upto);
    }
    const Total earlier = __shfl_up_sync(~0u, upto, 1, width);
    const Total before = lane > 0 ? joined(carry, earlier) : carry;
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (target && first + i < end) target[row * length + first + i] = narrow(joined(before, items[i]));
    }
    carry = joined(carry, __shfl_sync(~0u, upto, width - 1, width));
  }
  if (!target && row < rows && lane == 0) totals[piece] = carry;
}
)";

constexpr std::string_view kHalfElements = R"(
#ifdef __CUDA_ARCH__
__device__ inline float half_to_float(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
__device__ inline unsigned short float_to_half(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#endif
__device__ inline Total widen(Element x) { return half_to_float(x); }
__device__ inline Element narrow(float x) { return float_to_half(x); }
)";

constexpr std::string_view kBFloatElements = R"(
__device__ inline Total widen(Element x) { return __uint_as_float(unsigned(x) << 16); }
__device__ inline Element narrow(float x) {
  const unsigned bits = __float_as_uint(x);
  return x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
)";

constexpr std::string_view kPlainElements = R"(
__device__ inline Total widen(Element x) { return x; }
__device__ inline Element narrow(Total x) { return x; }
)";

constexpr std::string_view kNonzero = R"(
// A warp takes a piece. Without `rows` it counts the hits. With them, `counts` are running totals,
// and it writes the indices of each hit.
extern "C" __global__ void __launch_bounds__(kThreads)
find_nonzero(const Bits* source, i64* counts, i64* rows, i64 count, u64 significant SIZES) {
  const i64 piece = thread_number() / 32, start = piece * kPiece;
  const int lane = threadIdx.x % 32;
  if (start >= count) return;
  i64 found = rows && piece > 0 ? counts[piece - 1] : 0;
  // All loads go first, so that they overlap.
  unsigned own_hits = 0;
#pragma unroll
  for (int step = 0; step < kPiece / 32; ++step) {
    const i64 i = start + step * 32 + lane;
    own_hits |= unsigned(i < count && (source[i] & significant) != 0) << step;
  }
#pragma unroll 1
  for (i64 first = start; first < min(start + kPiece, count); first += 32, own_hits >>= 1) {
    const bool is_hit = own_hits & 1;
    const unsigned hits = __ballot_sync(~0u, is_hit);
    if (rows && is_hit) {
      i64* row = rows + (found + __popc(hits & ((1u << lane) - 1))) * kRank;
      i64 rest = first + lane;
      UNRAVEL
      row[0] = rest;
    }
    found += __popc(hits);
  }
  if (!rows && lane == 0) counts[piece] = found;
}
)";

/// Totals are as wide as on the host. Those of integers wrap, so signs do not matter.
std::string scan_declarations(DType dtype, bool is_sum) {
  const std::string_view element = dtype == DType::Float64   ? "double"
                                   : dtype == DType::Float32 ? "float"
                                   : dtype == DType::Bool    ? "bool"
                                                             : "Bits";
  return fmt::format(R"({}typedef {} Element;
typedef {} Total;
constexpr int kItems = {}, kIdentity = {};
__device__ inline Total joined(Total a, Total b) {{ return a {} b; }}{})",
                     bits_declaration(dtype), element, is_floating(dtype) ? "double" : "u64",
                     kItems, is_sum ? 0 : 1, is_sum ? '+' : '*',
                     dtype == DType::Float16    ? kHalfElements
                     : dtype == DType::BFloat16 ? kBFloatElements
                                                : kPlainElements);
}

/// `x` is contiguous, and has elements.
Tensor scan_rows(Instance& gpu, const Tensor& x, bool is_sum) {
  const std::int64_t length = x.rank() == 0 ? 1 : x.sizes().back();
  const std::int64_t rows = x.numel() / length;
  const std::int64_t span = rows >= kEnoughRows ? length : std::min(length, kScanPiece);
  const std::int64_t pieces = divided_up(length, span);
  const auto lanes = static_cast<std::int64_t>(
      std::bit_ceil<std::uint64_t>(std::min(divided_up(span, kItems), kWarpThreads)));
  const RoutineKernel kernel{"scan_pieces", kScan, scan_declarations(x.dtype(), is_sum)};
  const auto pass = [&](Slot target, Slot totals) {
    launch(gpu, kernel, rows * pieces * lanes,
           std::array{gpu.first_of(x), target, totals, number(rows), number(length), number(span),
                      number(lanes)});
  };

  Tensor result = gpu.empty(x.dtype(), x.sizes());
  if (pieces == 1) {
    pass(gpu.first_of(result, Access::Write), kNull);
    return result;
  }
  const Tensor totals =
      gpu.empty(is_floating(x.dtype()) ? DType::Float64 : DType::Int64, {rows, pieces});
  pass(kNull, gpu.first_of(totals, Access::Write));
  const Tensor running = scan_rows(gpu, totals, is_sum);
  pass(gpu.first_of(result, Access::Write), gpu.first_of(running));
  return result;
}

Value scan(Context& context, const Tensor& x, std::string_view operation) {
  if ((operation != "sum" && operation != "prod") || x.numel() == 0 || is_complex(x.dtype())) {
    return on_host("tensor.scan", context, std::array{Value(x), Value(std::string(operation))});
  }
  ++context.launched;
  Instance& gpu = instance_of(context);
  return scan_rows(gpu, gpu.contiguous(x), operation == "sum");
}

/// The kernel has a parameter for each size but the first.
std::string nonzero_declarations(DType dtype, int rank) {
  std::string sizes, unravel;
  for (int d = 1; d < rank; ++d) {
    sizes += fmt::format(", i64 size{}", d);
    unravel.insert(0, fmt::format("row[{0}] = rest % size{0}, rest /= size{0}; ", d));
  }
  return fmt::format(
      "{}constexpr int kPiece = {}, kRank = {};\n#define SIZES {}\n#define UNRAVEL {}",
      bits_declaration(dtype), kNonzeroPiece, rank, sizes, unravel);
}

Value nonzero(Context& context, const Tensor& x) {
  if (x.rank() == 0 || x.rank() > kHighestRank || x.numel() == 0 || is_complex(x.dtype())) {
    return on_host("tensor.nonzero", context, std::array{Value(x)});
  }
  ++context.launched;
  Instance& gpu = instance_of(context);
  const Tensor source = gpu.contiguous(x);
  const std::int64_t pieces = divided_up(x.numel(), kNonzeroPiece);
  // A float's sign does not count.
  const std::int64_t sign = std::int64_t{is_floating(x.dtype())} << (8 * size_of(x.dtype()) - 1);
  const RoutineKernel kernel{"find_nonzero", kNonzero, nonzero_declarations(x.dtype(), x.rank())};
  const auto pass = [&](Slot counts, Slot rows) {
    std::vector arguments{gpu.first_of(source), counts, rows, number(x.numel()), number(~sign)};
    for (int d = 1; d < x.rank(); ++d) arguments.push_back(number(x.sizes()[d]));
    launch(gpu, kernel, pieces * kWarpThreads, arguments);
  };

  const Tensor counts = gpu.empty(DType::Int64, {pieces});
  pass(gpu.first_of(counts, Access::Write), kNull);
  const Tensor running = pieces > 1 ? scan_rows(gpu, counts, true) : counts;
  const std::int64_t count = *static_cast<const std::int64_t*>(
      gpu.read_element(gpu.first_of(running).buffer, DType::Int64, pieces - 1));
  const Tensor result = gpu.empty(DType::Int64, {count, x.rank()});
  if (count > 0) pass(gpu.first_of(running), gpu.first_of(result, Access::Write));
  return result;
}

constexpr Builtin kTable[] = {
    builtin<scan>("tensor.scan", Effect::Reads),
    builtin<nonzero>("tensor.nonzero", Effect::Reads),
};

}  // namespace

std::span<const Builtin> scan_routines() { return kTable; }

void add_scan_sources(std::string_view builtin, std::set<std::string>& sources) {
  const auto add = [&](std::string_view text, std::string declarations) {
    sources.insert(RoutineKernel{{}, text, std::move(declarations)}.source());
  };
  if (builtin == "tensor.scan") {
    for (int i = 0; !is_complex(static_cast<DType>(i)); ++i) {
      for (const bool is_sum : {true, false}) {
        add(kScan, scan_declarations(static_cast<DType>(i), is_sum));
      }
    }
  } else if (builtin == "tensor.nonzero") {
    add(kScan, scan_declarations(DType::Int64, true));
    for (const DType dtype : kWidths) {
      for (int rank = 1; rank <= kHighestRank; ++rank) {
        add(kNonzero, nonzero_declarations(dtype, rank));
      }
    }
  }
}

}  // namespace braze::runtime::cuda
