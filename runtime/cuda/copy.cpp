// Copies between tensors of any strides, of which the runtime makes clones and joins lists.

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runtime/cuda/routine_kernels.h"

namespace braze::runtime::cuda {
namespace {

constexpr int kThreads = 256;
constexpr std::int64_t kWidestWord = 16;
/// Each thread strides on from there.
constexpr std::int64_t kMostBlocks = 1 << 16;

/// Its strides count bytes.
struct Dimension {
  std::int64_t size;
  std::int64_t from;
  std::int64_t to;
};

/// Innermost first, with neighbours merged where both tensors allow it. The first dimension is a
/// stretch of bytes.
std::vector<Dimension> dimensions_of(const Tensor& source, const Tensor& target) {
  const auto bytes = static_cast<std::int64_t>(size_of(source.dtype()));
  std::vector<Dimension> merged{{bytes, 1, 1}};
  for (int d = source.rank() - 1; d >= 0; --d) {
    const Dimension next{source.sizes()[d], source.strides()[d] * bytes,
                         target.strides()[d] * bytes};
    Dimension& last = merged.back();
    if (next.size == 1 || (next.from == last.size * last.from && next.to == last.size * last.to)) {
      last.size *= next.size;
    } else {
      merged.push_back(next);
    }
  }
  return merged;
}

/// The most bytes that one aligned access can move.
std::int64_t word_bytes(std::span<const Dimension> dimensions, Slot from, Slot to) {
  std::int64_t bits = kWidestWord | dimensions.front().size | std::bit_cast<std::int64_t>(from) |
                      std::bit_cast<std::int64_t>(to);
  for (const Dimension& dimension : dimensions.subspan(1)) bits |= dimension.from | dimension.to;
  return bits & -bits;
}

std::string source_of(std::int64_t word, std::size_t rank, bool is_long) {
  std::string parameters;
  std::string steps;
  for (std::size_t d = 0; d < rank; ++d) {
    parameters += fmt::format(", long long size{0}, long long from{0}, long long to{0}", d);
    steps += fmt::format(
        R"(    const Index at{0} = {1};
    source += at{0} * from{0};
    target += at{0} * to{0};
    rest /= (Index)size{0};
)",
        d, d + 1 < rank ? fmt::format("rest % (Index)size{}", d) : "rest");
  }
  return fmt::format(R"(typedef {index} Index;
struct alignas({word}) Word {{ {part} parts[{parts}]; }};
extern "C" __global__ void copy(const char* from, char* to, long long count{parameters}) {{
  for (long long i = blockIdx.x * {threads}LL + threadIdx.x; i < count; i += gridDim.x * {threads}LL) {{
    const char* source = from;
    char* target = to;
    Index rest = (Index)i;
{steps}    *(Word*)target = *(const Word*)source;
  }}
}}
)",
                     fmt::arg("index", is_long ? "long long" : "unsigned"), fmt::arg("word", word),
                     fmt::arg("part", word >= 4   ? "int"
                                      : word == 2 ? "short"
                                                  : "char"),
                     fmt::arg("parts", std::max<std::int64_t>(word / 4, 1)),
                     fmt::arg("parameters", parameters), fmt::arg("threads", kThreads),
                     fmt::arg("steps", steps));
}

/// The sizes count words.
void copy_words(Instance& gpu, std::int64_t word, std::vector<Dimension> dimensions,
                std::int64_t from, std::int64_t to) {
  if (dimensions.size() > kHighestRank) {
    const Dimension outer = dimensions.back();
    dimensions.pop_back();
    for (std::int64_t i = 0; i < outer.size; ++i) {
      copy_words(gpu, word, dimensions, from + i * outer.from, to + i * outer.to);
    }
    return;
  }
  std::int64_t count = 1;
  for (const Dimension& dimension : dimensions) count *= dimension.size;
  // That is rare enough for one variant to serve all ranks.
  const bool is_long = count >> 31 != 0;
  if (is_long) dimensions.insert(dimensions.end(), kHighestRank - dimensions.size(), {1, 0, 0});
  std::vector arguments{number(from), number(to), number(count)};
  for (const Dimension& dimension : dimensions) {
    arguments.insert(arguments.end(),
                     {number(dimension.size), number(dimension.from), number(dimension.to)});
  }
  const DeviceKernel& code =
      gpu.kernel(fmt::format("copy {} {} {}", word, dimensions.size(), is_long), "copy", kThreads,
                 [&] { return source_of(word, dimensions.size(), is_long); });
  gpu.stream().launch(code, std::min(divided_up(count, kThreads), kMostBlocks), arguments);
}

}  // namespace

void add_copy_sources(std::set<std::string>& sources) {
  for (std::int64_t word = 1; word <= kWidestWord; word *= 2) {
    for (int rank = 1; rank <= kHighestRank; ++rank) sources.insert(source_of(word, rank, false));
    sources.insert(source_of(word, kHighestRank, true));
  }
}

void Instance::copy(const Tensor& source, const Tensor& target) {
  if (source.numel() == 0) return;
  if (source.signs() != Signs{}) return copy(source.copy_as(source.dtype()), target);
  const Slot from = first_of(source);
  const Slot to = first_of(target, Access::Write);
  std::vector<Dimension> dimensions = dimensions_of(source, target);
  const std::int64_t word = word_bytes(dimensions, from, to);
  dimensions.front() = {dimensions.front().size / word, word, word};
  if (dimensions.size() > 1 && dimensions.front().size == 1) dimensions.erase(dimensions.begin());
  copy_words(*this, word, std::move(dimensions), std::bit_cast<std::int64_t>(from),
             std::bit_cast<std::int64_t>(to));
}

}  // namespace braze::runtime::cuda
