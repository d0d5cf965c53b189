// Sorting and searching along the last dimension of a tensor.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "runtime/bind.h"
#include "runtime/cancel.h"
#include "runtime/elements.h"
#include "runtime/fail.h"
#include "runtime/thread_pool.h"

namespace braze::runtime {
namespace {

/// From this length on, counting beats comparing.
constexpr std::int64_t kRadixLength = 96;
/// Selecting beats sorting for less than this fraction of a row.
constexpr std::int64_t kSelectionRatio = 16;
/// A heap of more leaves the cache, and cannot be cancelled.
constexpr std::int64_t kMostSelected = 1 << 20;
/// Up to this many are kept in order while a row goes by, if they are at most a quarter of it.
constexpr std::int64_t kMostInserted = 128;
constexpr std::int64_t kParallelElements = 2048;

/// An unsigned integer with the order of `element`, in which a NaN is the largest.
template <class Key, class Number>
Key key_of(Number element) {
  constexpr Key kTop = Key{1} << (8 * sizeof(Key) - 1);
  if constexpr (std::is_integral_v<Number>) {
    return static_cast<Key>(element) ^ kTop;
  } else {
    const Key bits = std::bit_cast<Key>(element + 0);  // Adding zero makes -0 and 0 one.
    // Without a branch, as signs are often random.
    const Key flips = -(bits / kTop) | kTop;
    return (bits ^ flips) | -Key{std::isnan(element)};
  }
}

/// Sorts entries by their upper halves, a byte at a time and stably, and gives where they end up.
template <class Entry>
Entry* radix_sort(Entry* entries, Entry* spare, std::int64_t length, Watch watch) {
  constexpr std::size_t kDigits = sizeof(Entry) / 2;
  const auto digit = [](Entry entry, std::size_t place) {
    return static_cast<std::uint8_t>(entry >> 8 * (kDigits + place));
  };
  std::array<std::array<std::uint32_t, 256>, kDigits> counts{};
  for (std::int64_t i = 0; i < length; ++i) {
    const Entry entry = entries[i];
#pragma GCC unroll 8
    for (std::size_t place = 0; place < kDigits; ++place) ++counts[place][digit(entry, place)];
  }
  for (std::size_t place = 0; place < kDigits; ++place) {
    std::array<std::uint32_t, 256>& next = counts[place];
    if (next[digit(entries[0], place)] == length) continue;
    watch.check();
    for (std::uint32_t start = 0; std::uint32_t& count : next) start += std::exchange(count, start);
    for (std::int64_t i = 0; i < length; ++i) spare[next[digit(entries[i], place)]++] = entries[i];
    std::swap(entries, spare);
  }
  return entries;
}

/// Gives the `count` least entries in order. There is spare room for as many entries after them.
template <class Entry>
const Entry* least_entries(Entry* entries, std::int64_t length, std::int64_t count, Watch watch) {
  if (count * kSelectionRatio <= length && count <= kMostSelected) {
    std::partial_sort(entries, entries + count, entries + length);
  } else if (length < kRadixLength) {
    std::sort(entries, entries + length);
  } else {
    return radix_sort(entries, entries + length, length, watch);
  }
  return entries;
}

/// Whether none of a block of elements comes before `last`. This is most of the work of finding a
/// few among many, and has no branch, so that it becomes vector code.
template <bool kDescending, std::int64_t kLength, class T, class Number>
bool none_before(const T* block, Number last) {
  int after = 0;
  for (std::int64_t i = 0; i < kLength; ++i) {
    after += kDescending ? widen(block[i]) <= last : widen(block[i]) >= last;
  }
  return after == kLength;
}

/// Leaves the `count` least entries of a row in `least`, in order.
template <class T, class Entry, class EntryAt>
void insert_least(const T* row, std::int64_t length, bool descending, const EntryAt& entry_at,
                  Entry* least, std::int64_t count) {
  constexpr std::int64_t kBlock = 16;
  const auto insert = [&](Entry entry, std::int64_t at) {
    for (; at > 0 && entry < least[at - 1]; --at) least[at] = least[at - 1];
    least[at] = entry;
  };
  for (std::int64_t i = 0; i < count; ++i) insert(entry_at(i), i);
  for (std::int64_t i = count; i < length;) {
    const auto last = widen(row[static_cast<std::uint32_t>(least[count - 1])]);
    while (i + kBlock <= length && (descending ? none_before<true, kBlock>(row + i, last)
                                               : none_before<false, kBlock>(row + i, last))) {
      i += kBlock;
    }
    for (const std::int64_t end = std::min(i + kBlock, length); i < end; ++i) {
      if (descending ? widen(row[i]) <= last : widen(row[i]) >= last) continue;
      if (const Entry entry = entry_at(i); entry < least[count - 1]) insert(entry, count - 1);
    }
  }
}

template <class T>
void argsort_rows(Context& context, const Tensor& source, bool descending, const Tensor& result) {
  // An entry is a key above a position, so that ties keep their order.
  using Key = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  using Entry = std::conditional_t<sizeof(T) == 8, unsigned __int128, std::uint64_t>;
  const std::int64_t length = source.sizes().back();
  const std::int64_t count = result.sizes().back();
  const std::int64_t rows = source.numel() / length;
  const Key flip = descending ? ~Key{0} : 0;
  const bool is_parallel = context.pool && rows > 1 && source.numel() >= kParallelElements;
  const std::int64_t most_parts =
      is_parallel ? std::min<std::int64_t>(context.pool->threads(), rows) : 1;
  const auto scratch = Storage::allocate(most_parts * 2 * length * sizeof(Entry));

  const Watch watch;
  const auto sort_part = [&](std::int64_t part, std::int64_t parts) {
    parts = std::min(parts, most_parts);
    if (part >= parts) return;
    Entry* entries = reinterpret_cast<Entry*>(scratch->data()) + part * 2 * length;
    for (std::int64_t row = rows * part / parts; row < rows * (part + 1) / parts; ++row) {
      watch.check();
      const T* elements = source.data<T>() + row * length;
      const auto entry_at = [elements, flip](std::int64_t i) {
        return Entry{key_of<Key>(widen(elements[i])) ^ flip} << 8 * sizeof(Key) | i;
      };
      const Entry* sorted = entries;
      if (count <= kMostInserted && 4 * count <= length) {
        insert_least(elements, length, descending, entry_at, entries, count);
      } else {
        for (std::int64_t i = 0, end = length; i < end; ++i) entries[i] = entry_at(i);
        sorted = least_entries(entries, length, count, watch);
      }
      std::transform(sorted, sorted + count, result.data<std::int64_t>() + row * count,
                     [](Entry entry) { return static_cast<std::uint32_t>(entry); });
    }
  };
  is_parallel ? context.pool->run_and_rethrow(sort_part) : sort_part(0, 1);
}

/// The positions of the first `count` elements of each sorted row.
Tensor argsort(Context& context, const Tensor& x, bool descending, OptionalInt count) {
  Shape sizes = x.sizes();
  const std::int64_t length = sizes.empty() ? 1 : sizes.back();
  if (count && (*count < 0 || *count > length)) {
    fail("RuntimeError", "selected index k out of range");
  }
  if (length >> 32 != 0) unsupported("sorting {} elements", length);
  ++context.launched;
  if (sizes.empty()) return Tensor::of(DType::Int64, {}, {0});
  sizes.back() = count.value_or(length);
  Tensor result = Tensor::empty(DType::Int64, std::move(sizes));
  if (result.numel() == 0) return result;
  with_element_type(
      x.dtype(), [&]<class T>(T) { argsort_rows<T>(context, x.contiguous(), descending, result); });
  return result;
}

template <class T>
void search_rows(const Tensor& sorted, const Tensor& values, bool right, std::int64_t* positions) {
  const std::int64_t length = sorted.sizes().back();
  const std::int64_t total = values.numel();
  const std::int64_t per_row = sorted.rank() == 1 ? total : values.sizes().back();
  const T* row = sorted.data<T>();
  const T* wanted = values.data<T>();
  const Watch watch;
  for (std::int64_t first = 0; first < total; first += per_row, row += length) {
    for (std::int64_t i = first; i < first + per_row; ++i) {
      watch.check();
      // The negations put a NaN after everything.
      const auto comes_before = [&, value = widen(wanted[i])](T element) {
        return right ? !(widen(element) > value) : !(widen(element) >= value);
      };
      positions[i] = std::partition_point(row, row + length, comes_before) - row;
    }
  }
}

Tensor search_sorted(Context& context, const Tensor& sorted, const Tensor& values, bool right) {
  if (sorted.rank() == 0) {
    fail("RuntimeError", "torch.searchsorted(): boundaries tensor should have positive dimension");
  }
  const Shape& sizes = sorted.sizes();
  if (sorted.rank() > 1 && (sorted.rank() != values.rank() ||
                            !std::equal(sizes.begin(), sizes.end() - 1, values.sizes().begin()))) {
    fail(
        "RuntimeError",
        "torch.searchsorted(): boundaries tensor should be 1 dimension or the first N-1 dimensions "
        "of boundaries tensor and input value tensor must match");
  }
  ++context.launched;
  // Where a float meets an int, the float's dtype wins, and otherwise the wider one.
  DType dtype = std::max(sorted.dtype(), values.dtype());
  if (sorted.dtype() != values.dtype() && !is_floating(dtype)) dtype = DType::Int64;
  if (sorted.dtype() != values.dtype() && is_half(sorted.dtype()) && is_half(values.dtype())) {
    dtype = DType::Float32;
  }
  const auto dense = [&](const Tensor& x) {
    return x.dtype() == dtype ? x.contiguous() : x.copy_as(dtype);
  };
  Tensor result = Tensor::empty(DType::Int64, values.sizes());
  with_element_type(dtype, [&]<class T>(T) {
    search_rows<T>(dense(sorted), dense(values), right, result.data<std::int64_t>());
  });
  return result;
}

constexpr Builtin kTable[] = {
    builtin<argsort>("tensor.argsort", Effect::Reads),
    builtin<search_sorted>("tensor.searchsorted", Effect::Reads),
};

}  // namespace

std::span<const Builtin> sorting_builtins() { return kTable; }

}  // namespace braze::runtime
