// Sorting and searching on the GPU. The kernels compare bits, so one serves all dtypes of a width.

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/bind.h"
#include "runtime/cuda/routine_kernels.h"

namespace braze::runtime::cuda {
namespace {

/// The entries that a block sorts in shared memory.
constexpr std::int64_t kTile = 2048;

constexpr std::string_view kKeys = R"(
// An unsigned integer with the order of the element. All NaNs have the largest.
__device__ inline Bits key_of(Bits bits, Bits sign, Bits infinity) {
  if (infinity == 0) return bits ^ sign;
  const Bits magnitude = bits & ~sign;
  if (magnitude > infinity) return ~Bits(0);
  return bits & sign ? sign - magnitude : sign + magnitude;
}
)";

// An entry is a key above a position, so no two are equal, and ties keep their order.
constexpr std::string_view kNarrowEntry = R"(
typedef u64 Entry;
__device__ inline Entry entry_of(Bits key, unsigned position) { return u64(key) << 32 | position; }
__device__ inline unsigned position_of(Entry entry) { return unsigned(entry); }
)";

constexpr std::string_view kWideEntry = R"(
struct __align__(16) Entry {
  u64 key, position;
};
__device__ inline bool operator<(Entry a, Entry b) {
  return a.key != b.key ? a.key < b.key : a.position < b.position;
}
__device__ inline Entry entry_of(Bits key, unsigned position) { return {key, position}; }
__device__ inline unsigned position_of(Entry entry) { return unsigned(entry.position); }
)";

constexpr std::string_view kSortRuns = R"(
// Cuts each row into runs of `span` elements, sorts them by a bitonic network, and keeps the first
// `kept` of each. A block has `slots / span` runs. Both are powers of two.
extern "C" __global__ void __launch_bounds__(kThreads)
sort_runs(const Bits* source, Entry* entries, i64* positions, i64 rows, i64 length, i64 span,
          i64 kept, i64 slots, u64 sign, u64 infinity, u64 flip) {
  __shared__ Entry tile[kTile];
  const int width = span, shift = __ffs(width) - 1;
  const i64 runs = (length + span - 1) >> shift, first_run = blockIdx.x * (slots >> shift);
  for (int slot = threadIdx.x; slot < slots; slot += kThreads) {
    const i64 run = first_run + (slot >> shift), row = run / runs;
    const i64 position = (run - row * runs) * span + (slot & (width - 1));
    tile[slot] = row < rows && position < length
                     ? entry_of(key_of(source[row * length + position], sign, infinity) ^ flip, position)
                     : entry_of(~Bits(0), ~0u);
  }
  __syncthreads();
  for (int size = 2; size <= width; size *= 2) {
    for (int distance = size / 2; distance > 0; distance /= 2) {
      // The first step mirrors the upper half, so that all comparisons go the same way.
      const int partner = distance == size / 2 ? size - 1 : distance;
      for (int pair = threadIdx.x; pair < int(slots) / 2; pair += kThreads) {
        const int low = 2 * pair - (pair & (distance - 1)), high = low ^ partner;
        const Entry a = tile[low], b = tile[high];
        if (b < a) tile[low] = b, tile[high] = a;
      }
      __syncthreads();
    }
  }
  for (int slot = threadIdx.x; slot < slots; slot += kThreads) {
    const i64 run = first_run + (slot >> shift), place = slot & (width - 1);
    if (run >= rows * runs || place >= kept) continue;
    if (positions) {
      positions[run * kept + place] = position_of(tile[slot]);
    } else {
      entries[run * kept + place] = tile[slot];
    }
  }
}
)";

constexpr std::string_view kMergeRuns = R"(
// Merges runs in pairs. An entry's new place is its old one, plus the lesser ones in the other run.
extern "C" __global__ void __launch_bounds__(kThreads)
merge_runs(const Entry* source, Entry* entries, i64* positions, i64 rows, i64 length, i64 span,
           i64 kept, i64 merged_kept) {
  const i64 runs = (length + span - 1) / span, i = thread_number();
  const i64 row = i / kept / runs, run = i / kept % runs, place = i % kept;
  if (row >= rows || run * span + place >= length) return;
  const Entry entry = source[i];
  const i64 other = (row * runs + (run ^ 1)) * kept;
  i64 low = 0, high = min(kept, length - (run ^ 1) * span);
  while (low < high) {
    const i64 middle = (low + high) / 2;
    if (source[other + middle] < entry) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (place + low >= merged_kept) return;
  const i64 target = (row * ((runs + 1) / 2) + run / 2) * merged_kept + place + low;
  if (positions) {
    positions[target] = position_of(entry);
  } else {
    entries[target] = entry;
  }
}
)";

constexpr std::string_view kSearch = R"(
// No comparison with a NaN holds, on either side. The probes are those of the host's search.
extern "C" __global__ void __launch_bounds__(kThreads)
search_rows(const Bits* sorted, const Bits* values, i64* positions, i64 count, i64 per_row,
            i64 length, i64 right, u64 sign, u64 infinity) {
  const i64 i = thread_number();
  if (i >= count) return;
  const Bits* row = sorted + i / per_row * length;
  const Bits value = key_of(values[i], sign, infinity);
  i64 low = 0, high = length;
  while (low < high) {
    const i64 middle = (low + high) / 2;
    const Bits element = key_of(row[middle], sign, infinity);
    const bool is_nan = infinity != 0 && (element == Bits(~Bits(0)) || value == Bits(~Bits(0)));
    if (is_nan || element < value || (right && element == value)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  positions[i] = low;
}
)";

/// The bit, or 0 for a dtype without one.
Slot sign_of(DType dtype) {
  const bool is_signed = dtype != DType::Bool && dtype != DType::UInt8;
  return number(std::int64_t{is_signed} << (8 * size_of(dtype) - 1));
}

/// The bits, or 0 for a dtype without one.
Slot infinity_of(DType dtype) {
  switch (dtype) {
    case DType::Float16: return number(0x7c00);
    case DType::BFloat16: return number(0x7f80);
    case DType::Float32: return number(0x7f800000);
    case DType::Float64: return number(0x7ff0000000000000);
    default: return number(0);
  }
}

/// The state of a sort: each row is cut into runs of `span`, with the first `kept` of each in
/// order.
struct Runs {
  Runs(Instance& gpu, const Tensor& x, std::int64_t span, std::int64_t count)
      : span(span),
        kept(std::min(span, count)),
        per_row(divided_up(x.sizes().back(), span)),
        total(x.numel() / x.sizes().back() * per_row),
        contents(room(gpu, x)) {}

  /// Once a row is one run, only the positions are kept.
  [[nodiscard]] Tensor room(Instance& gpu, const Tensor& x) const {
    if (per_row > 1) return gpu.empty(DType::Int64, {total, kept, size_of(x.dtype()) == 8 ? 2 : 1});
    Shape sizes = x.sizes();
    sizes.back() = kept;
    return gpu.empty(DType::Int64, std::move(sizes));
  }
  [[nodiscard]] Slot entries(Instance& gpu) const {
    return per_row > 1 ? gpu.first_of(contents, Access::Write) : kNull;
  }
  [[nodiscard]] Slot positions(Instance& gpu) const {
    return per_row > 1 ? kNull : gpu.first_of(contents, Access::Write);
  }

  std::int64_t span, kept, per_row, total;
  Tensor contents;
};

std::string sort_declarations(DType dtype) {
  std::string declarations = bits_declaration(dtype);
  declarations += "constexpr int kTile = " + std::to_string(kTile) + ";";
  declarations += kKeys;
  declarations += size_of(dtype) == 8 ? kWideEntry : kNarrowEntry;
  return declarations;
}

RoutineKernel search_kernel(DType dtype) {
  return {"search_rows", kSearch, bits_declaration(dtype).append(kKeys)};
}

Value argsort(Context& context, const Tensor& x, bool descending, OptionalInt wanted) {
  const std::int64_t length = x.rank() == 0 ? 0 : x.sizes().back();
  const std::int64_t count = wanted.value_or(length);
  // The host has the errors, and the results that need no element.
  if (x.numel() == 0 || count <= 0 || count > length || length >> 32 != 0 ||
      is_complex(x.dtype())) {
    return on_host("tensor.argsort", context,
                   std::array{Value(x), Value(descending), wanted ? Value(count) : Value()});
  }
  ++context.launched;
  Instance& gpu = instance_of(context);
  const DType dtype = x.dtype();
  const Tensor source = gpu.contiguous(x);
  const Slot rows = number(x.numel() / length);
  const std::string declarations = sort_declarations(dtype);

  Runs runs(gpu, x, std::min<std::int64_t>(std::bit_ceil<std::uint64_t>(length), kTile), count);
  const std::int64_t slots = std::max(runs.span, 2 * kRoutineThreads);
  launch(gpu, {"sort_runs", kSortRuns, declarations},
         divided_up(runs.total * runs.span, slots) * kRoutineThreads,
         std::array{gpu.first_of(source), runs.entries(gpu), runs.positions(gpu), rows,
                    number(length), number(runs.span), number(runs.kept), number(slots),
                    sign_of(dtype), infinity_of(dtype), number(descending ? -1 : 0)});
  while (runs.per_row > 1) {
    Runs merged(gpu, x, 2 * runs.span, count);
    launch(gpu, {"merge_runs", kMergeRuns, declarations}, runs.total * runs.kept,
           std::array{gpu.first_of(runs.contents), merged.entries(gpu), merged.positions(gpu), rows,
                      number(length), number(runs.span), number(runs.kept), number(merged.kept)});
    runs = std::move(merged);
  }
  return runs.contents;
}

/// Whether there is one row for all values, or one for each row of them.
bool rows_match(const Shape& sorted, const Shape& values) {
  return sorted.size() == 1 || (sorted.size() > 1 && sorted.size() == values.size() &&
                                std::equal(sorted.begin(), sorted.end() - 1, values.begin()));
}

Value search_sorted(Context& context, const Tensor& sorted, const Tensor& values, bool right) {
  const DType dtype = sorted.dtype();
  if (!rows_match(sorted.sizes(), values.sizes()) || values.numel() == 0 ||
      values.dtype() != dtype || is_complex(dtype)) {
    return on_host("tensor.searchsorted", context,
                   std::array{Value(sorted), Value(values), Value(right)});
  }
  ++context.launched;
  Instance& gpu = instance_of(context);
  const Tensor rows = gpu.contiguous(sorted), wanted = gpu.contiguous(values);
  const Tensor result = gpu.empty(DType::Int64, values.sizes());
  const std::int64_t count = values.numel();
  launch(
      gpu, search_kernel(dtype), count,
      std::array{gpu.first_of(rows), gpu.first_of(wanted), gpu.first_of(result, Access::Write),
                 number(count), number(sorted.rank() == 1 ? count : values.sizes().back()),
                 number(sorted.sizes().back()), number(right), sign_of(dtype), infinity_of(dtype)});
  return result;
}

constexpr Builtin kTable[] = {
    builtin<argsort>("tensor.argsort", Effect::Reads),
    builtin<search_sorted>("tensor.searchsorted", Effect::Reads),
};

}  // namespace

std::span<const Builtin> sorting_routines() { return kTable; }

void add_sorting_sources(std::string_view builtin, std::set<std::string>& sources) {
  for (const DType dtype : kWidths) {
    if (builtin == "tensor.searchsorted") sources.insert(search_kernel(dtype).source());
    if (builtin != "tensor.argsort") continue;
    for (const std::string_view text : {kSortRuns, kMergeRuns}) {
      sources.insert(RoutineKernel{{}, text, sort_declarations(dtype)}.source());
    }
  }
}

}  // namespace braze::runtime::cuda
