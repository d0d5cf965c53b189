// Fourier transforms of the rows of a tensor.
//
// All are computed in double, and rounded once.

#include <algorithm>
#include <bit>
#include <complex>
#include <map>
#include <numbers>
#include <unsupported/Eigen/FFT>
#include <vector>

#include "runtime/bind.h"
#include "runtime/complex.h"
#include "runtime/fail.h"
#include "runtime/linalg/batches.h"
#include "runtime/recycler.h"

namespace braze::runtime {
namespace {

using Bin = std::complex<double>;

/// Eigen spends time in proportion to each prime factor of a length. Beyond this one, we take
/// the two longer transforms of Bluestein's method instead.
constexpr int kLargestRadix = 23;
constexpr std::size_t kPlansPerThread = 16;
/// Eigen counts in ints, up to eight times the length, which Bluestein's method may quadruple.
constexpr std::int64_t kLongest = 1 << 26;

bool has_small_factors(int length) {
  for (int factor = 2; factor <= kLargestRadix; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

/// Unscaled transforms of one length, with the room that they need.
class Plan {
 public:
  explicit Plan(int length) : samples(length), input(length), output(length), length_(length) {
    fft_.SetFlag(Fft::Unscaled);
    fft_.SetFlag(Fft::HalfSpectrum);
    // Eigen cannot transform a single element.
    if (length == 1 || !has_small_factors(length)) prepare_chirp();
  }

  /// From `input` to `output`.
  void forward() {
    if (chirp_.empty()) return fft_.fwd(output.data(), input.data(), length_);
    std::ranges::fill(padded_, 0);
    for (int k = 0; k < length_; ++k) padded_[k] = input[k] * chirp_[k];
    fft_.fwd(spectrum_.data(), padded_.data(), std::ssize(padded_));
    for (std::size_t k = 0; k < spectrum_.size(); ++k) spectrum_[k] *= filter_[k];
    fft_.inv(padded_.data(), spectrum_.data(), std::ssize(padded_));
    for (int k = 0; k < length_; ++k) output[k] = padded_[k] * chirp_[k];
  }

  /// From `samples` to the first half of `output`.
  void forward_from_real() {
    if (chirp_.empty()) {
      fft_.fwd(output.data(), samples.data(), length_);
    } else {
      std::ranges::copy(samples, input.begin());
      forward();
    }
    // The sign of a rounding error here would decide between the angles pi and -pi.
    output[0].imag(0);
    if (length_ % 2 == 0) output[length_ / 2].imag(0);
  }

  /// From the first half of `input` to `samples`.
  void inverse_to_real() {
    if (chirp_.empty()) return fft_.inv(samples.data(), input.data(), length_);
    mirror(input);
    for (Bin& bin : input) bin = std::conj(bin);
    forward();
    for (int k = 0; k < length_; ++k) samples[k] = output[k].real();
  }

  /// Completes the spectrum of a real signal from its first half.
  void mirror(std::vector<Bin>& bins) const {
    for (int k = length_ / 2 + 1; k < length_; ++k) bins[k] = std::conj(bins[length_ - k]);
  }

  std::vector<double> samples;
  std::vector<Bin> input;
  std::vector<Bin> output;

 private:
  using Fft = Eigen::FFT<double>;

  /// Bluestein: as 2jk = j^2 + k^2 - (k - j)^2, a transform is a convolution with a chirp, and
  /// that can be computed by transforms of any greater length.
  void prepare_chirp() {
    const std::size_t size = std::bit_ceil(2 * samples.size());
    chirp_.resize(length_);
    padded_.resize(size);
    for (std::int64_t k = 0; k < length_; ++k) {
      const auto phase = static_cast<double>(k * k % (2 * std::int64_t{length_}));
      chirp_[k] = std::polar(1.0, -std::numbers::pi * phase / length_);
      padded_[k] = padded_[(size - k) % size] = std::conj(chirp_[k]) / static_cast<double>(size);
    }
    spectrum_.resize(size);
    filter_.resize(size);
    fft_.fwd(filter_.data(), padded_.data(), std::ssize(padded_));
  }

  int length_;
  Fft fft_;
  std::vector<Bin> chirp_;  ///< Empty where Eigen takes the length as it is.
  std::vector<Bin> filter_;
  std::vector<Bin> padded_;
  std::vector<Bin> spectrum_;
};

Plan& plan_for(int length) {
  thread_local std::map<int, Plan> plans;
  if (plans.size() >= kPlansPerThread && !plans.contains(length)) plans.clear();
  return plans.try_emplace(length, length).first->second;
}

enum class Form : std::uint8_t { ComplexToComplex, RealToComplex, ComplexToReal };

struct Request {
  Form form;
  int length;
  std::int64_t outputs;
  bool is_inverse;
  double scale;
};

template <class Real>
void transform_rows(const Tensor& x, const Real* source, const Request& request, Real* target,
                    std::int64_t first, std::int64_t end) {
  const auto [form, length, outputs, is_inverse, scale] = request;
  const int rank = x.rank() - 1;
  const int parts = form == Form::RealToComplex ? 1 : 2;
  const std::int64_t needed = form == Form::ComplexToReal ? length / 2 + 1 : length;
  const std::int64_t given = std::min(x.sizes()[rank], needed);
  const std::int64_t step = x.strides()[rank] * parts;
  // Conjugating before and after turns a transform into that of the other direction.
  const double sign = is_inverse == (form == Form::ComplexToReal) ? 1 : -1;
  Plan& plan = plan_for(length);

  for (std::int64_t item = first; item < end; ++item) {
    const Real* row = source + offset_of_item(x, rank, item) * parts;
    if (form == Form::RealToComplex) {
      for (std::int64_t k = 0; k < given; ++k) plan.samples[k] = row[k * step];
      std::fill(plan.samples.begin() + given, plan.samples.end(), 0);
      plan.forward_from_real();
      if (outputs == length) plan.mirror(plan.output);
    } else {
      for (std::int64_t k = 0; k < given; ++k) {
        plan.input[k] = {row[k * step], sign * row[k * step + 1]};
      }
      std::fill(plan.input.begin() + given, plan.input.begin() + needed, 0);
      form == Form::ComplexToReal ? plan.inverse_to_real() : plan.forward();
    }

    if (form == Form::ComplexToReal) {
      Real* result = target + item * outputs;
      for (std::int64_t k = 0; k < outputs; ++k) result[k] = Real(plan.samples[k] * scale);
    } else {
      Real* result = target + item * outputs * 2;
      for (std::int64_t k = 0; k < outputs; ++k) {
        result[2 * k] = Real(plan.output[k].real() * scale);
        // Adding zero makes -0 into 0, as PyTorch has it.
        result[2 * k + 1] = Real(plan.output[k].imag() * (sign * scale) + 0.0);
      }
    }
  }
}

/// Cuts or pads each row to what a signal of `length` needs, and gives the first `outputs` values
/// of its transform, times `scale`. With `to_real`, a row is the first half of a real signal's
/// spectrum.
Tensor transform(Context& context, const Tensor& x, std::int64_t length, std::int64_t outputs,
                 bool to_real, bool is_inverse, double scale) {
  const DType part = part_dtype(x.dtype());
  const Form form = !is_complex(x.dtype()) ? Form::RealToComplex
                    : to_real              ? Form::ComplexToReal
                                           : Form::ComplexToComplex;
  BRAZE_ASSERT(outputs == length || (form == Form::RealToComplex && outputs == length / 2 + 1));
  BRAZE_ASSERT(length > 0 && (part == DType::Float32 || part == DType::Float64));
  if (length > kLongest) unsupported("a Fourier transform of {} points", length);
  ++context.launched;
  Shape sizes = recycled_copy(x.sizes());
  sizes.back() = outputs;
  Tensor result =
      Tensor::empty(form == Form::ComplexToReal ? part : complex_dtype(part), std::move(sizes));

  const Request request{form, static_cast<int>(length), outputs, is_inverse, scale};
  const double operations = static_cast<double>(length) * std::log2(length + 1);
  const auto run = [&]<class Real>(const Real* source) {
    const auto work = [&](std::int64_t first, std::int64_t end) {
      transform_rows(x, source, request, result.data<Real>(), first, end);
    };
    // A `std::function` would copy the lambda itself to the heap.
    share_items(context, count_items(x, x.rank() - 1), operations, std::cref(work));
  };
  part == DType::Float32 ? run(x.data<float>()) : run(x.data<double>());
  return result;
}

constexpr Builtin kTable[] = {builtin<transform>("fourier.transform", Effect::Reads)};

}  // namespace

std::span<const Builtin> fourier_builtins() { return kTable; }

}  // namespace braze::runtime
