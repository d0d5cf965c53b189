#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "runtime/elements.h"
#include "runtime/format.h"

namespace braze::runtime {
namespace {

constexpr int kLineWidth = 80;
constexpr std::int64_t kMostShownWhole = 1000;
constexpr std::int64_t kShownAtEachEnd = 3;
constexpr std::int64_t kGap = -1;
constexpr std::string_view kOpening = "tensor(";
constexpr int kIndent = kOpening.size();

/// One notation and one width for some real numbers.
class Style {
 public:
  Style() = default;
  explicit Style(List numbers) {
    std::erase_if(numbers, [](const Value& number) {
      return number.is(Value::Tag::Float) &&
             (number.as_float() == 0 || !std::isfinite(number.as_float()));
    });
    choose_notation(numbers);
    for (const Value& number : numbers) width = std::max<int>(width, spell(number).size());
  }

  [[nodiscard]] std::string spell(const Value& element) const {
    if (!element.is(Value::Tag::Float) || !std::isfinite(element.as_float())) return repr(element);
    if (notation_ == Notation::Whole) return fmt::format("{:.0f}.", element.as_float());
    if (notation_ == Notation::Fixed) return fmt::format("{:.4f}", element.as_float());
    return fmt::format("{:.4e}", element.as_float());
  }

  int width = 1;

 private:
  enum class Notation : std::uint8_t { Whole, Fixed, Scientific };

  void choose_notation(const List& elements) {
    double least = INFINITY;
    double most = 0;
    for (const Value& element : elements) {
      const double magnitude = std::abs(element.as_float());
      least = std::min(least, magnitude);
      most = std::max(most, magnitude);
      if (magnitude != std::floor(magnitude)) notation_ = Notation::Fixed;
    }
    if (most / least > 1000 || most > 1e8 || least < 1e-4) notation_ = Notation::Scientific;
  }

  Notation notation_ = Notation::Whole;
};

/// Lays out the elements of a tensor that has some. Imaginary parts have a style of their own.
class Grid {
 public:
  explicit Grid(const Tensor& tensor) : tensor_(tensor) {
    List reals;
    List imaginaries;
    collect(0, 0, reals);
    for (Value& element : reals) {
      if (!element.is(Value::Tag::Complex)) break;
      imaginaries.emplace_back(element.as_complex().imag);
      element = element.as_complex().real;
    }
    real_ = Style(reals);
    imaginary_ = Style(imaginaries);
    width_ = real_.width + (is_complex(tensor.dtype()) ? imaginary_.width + 1 : 0);
  }

  /// The part that starts at `offset` and spans the dimensions from `dim` on.
  [[nodiscard]] std::string text(int dim, std::int64_t offset) const {
    if (dim == tensor_.rank()) return element_text(element_of(tensor_, offset));
    const bool is_row = dim + 1 == tensor_.rank();
    const int indent = kIndent + dim;
    const int per_line = is_row ? std::max(1, (kLineWidth - indent) / (width_ + 2)) : 1;
    const std::string line_break = ',' + std::string(std::max(1, tensor_.rank() - dim - 1), '\n') +
                                   std::string(indent + 1, ' ');
    std::string result = "[";
    int count = 0;
    for (const std::int64_t i : positions(dim)) {
      if (count > 0) result += count % per_line == 0 ? line_break : ", ";
      ++count;
      if (i == kGap) {
        result += is_row ? " ..." : "...";
      } else {
        result += text(dim + 1, offset + i * tensor_.strides()[dim]);
      }
    }
    return result + ']';
  }

 private:
  [[nodiscard]] Shape positions(int dim) const {
    const std::int64_t size = tensor_.sizes()[dim];
    const bool has_gap = tensor_.numel() > kMostShownWhole && size > 2 * kShownAtEachEnd;
    Shape shown;
    for (std::int64_t i = 0; i < size; ++i) {
      if (has_gap && i == kShownAtEachEnd) {
        shown.push_back(kGap);
        i = size - kShownAtEachEnd;
      }
      shown.push_back(i);
    }
    return shown;
  }

  void collect(int dim, std::int64_t offset, List& shown) const {
    if (dim == tensor_.rank()) return shown.push_back(element_of(tensor_, offset));
    for (const std::int64_t i : positions(dim)) {
      if (i != kGap) collect(dim + 1, offset + i * tensor_.strides()[dim], shown);
    }
  }

  [[nodiscard]] std::string element_text(const Value& element) const {
    if (!element.is(Value::Tag::Complex)) {
      return fmt::format("{:>{}}", real_.spell(element), real_.width);
    }
    const std::string imaginary = imaginary_.spell(element.as_complex().imag);
    return fmt::format("{}{}{}j", element_text(element.as_complex().real),
                       imaginary.starts_with('-') ? "" : "+", imaginary);
  }

  const Tensor& tensor_;
  Style real_;
  Style imaginary_;
  int width_ = 1;
};

/// What the elements do not tell.
std::vector<std::string> suffixes_of(const Tensor& tensor) {
  std::vector<std::string> suffixes;
  const bool is_empty = tensor.numel() == 0;
  if (is_empty && tensor.rank() != 1) {
    suffixes.push_back("size=" + repr(Tuple{{tensor.sizes().begin(), tensor.sizes().end()}}));
  }
  const DType dtype = tensor.dtype();
  const bool is_evident =
      !is_empty && (dtype == DType::Int64 || dtype == DType::Bool || dtype == DType::Complex64);
  if (dtype != DType::Float32 && !is_evident) suffixes.push_back("dtype=" + repr(dtype));
  return suffixes;
}

}  // namespace

std::string tensor_text(const Tensor& tensor) {
  std::string text = std::string(kOpening) + (tensor.numel() == 0 ? "[]" : Grid(tensor).text(0, 0));
  for (const std::string& suffix : suffixes_of(tensor)) {
    const std::size_t last_line = text.size() - (text.rfind('\n') + 1);
    const bool fits = last_line + suffix.size() + 4 <= kLineWidth;
    text += (fits ? ", " : ",\n" + std::string(kIndent, ' ')) + suffix;
  }
  return text + ')';
}

}  // namespace braze::runtime
