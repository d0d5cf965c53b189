#include <gtest/gtest.h>

#include <bit>
#include <cfloat>
#include <cmath>
#include <limits>
#include <numbers>

#include "tests/codegen/kernels.h"

namespace braze::test {
namespace {

using enum DType;
using enum ScalarOp;

constexpr double kInf = std::numeric_limits<double>::infinity();
TEST(GeneratedScalars, EveryOperationMatchesTheEvaluator) {
  for (const Case& test : cases_of_operations()) expect_matches_evaluator(test, 1e-6);
}

TEST(GeneratedScalars, EveryCastMatchesTheEvaluator) {
  for (const Case& test : cases_of_casts()) expect_matches_evaluator(test, 0);
}

TEST(GeneratedScalars, HalvesRoundToEvenOverTheirWholeRange) {
  std::vector<double> values;
  for (std::uint32_t bits = 0x32000000; bits < 0x48000000; bits += 0x7000) {
    values.push_back(std::bit_cast<float>(bits));
  }
  Case test;
  const Axes axes = test.kernel.axes = {test.axis(std::ssize(values))};
  for (const DType half : {Float16, BFloat16}) {
    test.output(axes, ir::expr::cast(half, test.buffer(Float32, values)(axes[0].index)));
    test.output(axes, ir::expr::cast(Float32, test.buffer(half, values)(axes[0].index)));
  }
  expect_matches_evaluator(test, 0);
}

/// Samples of all finite floats, and more of the middling ones.
std::vector<double> samples() {
  std::vector<double> values;
  for (std::uint32_t bits = 0; bits < 0x7F800000; bits += 100003) {
    values.insert(values.end(), {std::bit_cast<float>(bits), -std::bit_cast<float>(bits)});
  }
  for (int i = -11000; i < 11000; ++i) {
    values.insert(values.end(), {static_cast<float>(i) / 100, static_cast<float>(i) / 1201});
  }
  return values;
}

template <class T>
double ulps_between(double actual, long double exact) {
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(actual) && std::isnan(exact)) return 0;
  if (actual == rounded) return std::signbit(actual) == std::signbit(rounded) ? 0 : kInf;
  if (!std::isfinite(actual) || !std::isfinite(rounded)) return kInf;
  const T size = std::abs(rounded);
  return static_cast<double>(std::abs(actual - exact) / (std::nextafter(size, T{INFINITY}) - size));
}

TEST(GeneratedScalars, RemaindersAreExact) {
  const std::vector<double> values = samples();
  Case test;
  const Axes axes = test.kernel.axes = {test.axis(std::ssize(values))};
  const Expr x = test.buffer(Float32, values)(axes[0].index);
  for (const double divisor : {0.01, -0.3, 1.0, 6.2831853, 1e-42, 1e30, kInf}) {
    test.output(axes, call(Rem, x, f32(divisor)));
  }
  expect_matches_evaluator(test, 0);
}

struct Function {
  ScalarOp op;
  long double (*exact)(long double);
  double ulps;
};

template <class T>
void expect_within_ulps(DType dtype, const std::vector<double>& values) {
  const Function functions[] = {
      {Exp, expl, 3},     {Expm1, expm1l, 4}, {Log, logl, 3},    {Log2, log2l, 3},
      {Log1p, log1pl, 3}, {Log10, log10l, 2}, {Sin, sinl, 3},    {Cos, cosl, 3},
      {Tan, tanl, 4},     {Tanh, tanhl, 5},   {Erf, erfl, 5},    {Asin, asinl, 5},
      {Acos, acosl, 5},   {Atan, atanl, 4},   {Sinh, sinhl, 5},  {Cosh, coshl, 4},
      {Asinh, asinhl, 4}, {Acosh, acoshl, 4}, {Atanh, atanhl, 4}};
  Case test;
  const Axes axes = test.kernel.axes = {test.axis(std::ssize(values))};
  const Expr x = test.buffer(dtype, values)(axes[0].index);
  std::vector<Buffer> results;
  for (const Function& function : functions) {
    results.push_back(test.output(axes, call(function.op, x)));
  }
  for (const std::string& cpu : cpus()) {
    const Outcome outcome = run_compiled(test, cpu);
    for (std::size_t f = 0; f < results.size(); ++f) {
      const auto& [op, exact, ulps] = functions[f];
      for (std::size_t i = 0; i < values.size(); ++i) {
        const double actual = outcome.element(results[f], i);
        const double error = ulps_between<T>(actual, exact(values[i]));
        const bool saturates = op == Tanh || op == Erf;
        const double flat_from = dtype == Float32 ? 10 : 20;
        if (error <= ulps && (!saturates || !(std::abs(actual) > 1)) &&
            (!saturates || !(std::abs(values[i]) >= flat_from) || std::abs(actual) == 1)) {
          continue;
        }
        ADD_FAILURE() << name_of(op) << "(" << values[i] << ") is " << actual << ", " << error
                      << " ulp off, on " << cpu;
        break;
      }
    }
  }
}

TEST(GeneratedScalars, InlinedFunctionsAreWithinAFewUlp) {
  std::vector<double> values = samples();
  values.insert(values.end(), {kInf, -kInf, NAN, FLT_MAX, -FLT_MAX, FLT_MIN, FLT_TRUE_MIN, -1});
  expect_within_ulps<float>(Float32, values);
}

TEST(GeneratedScalars, InlinedFloat64FunctionsAreWithinAFewUlp) {
  std::vector<double> values{kInf, -kInf, NAN, DBL_MAX, DBL_TRUE_MIN, 1, -1, 709.78, -745.1};
  for (std::uint64_t bits = 0; bits < std::uint64_t{0x7FF} << 52; bits += 0x73579BDF13579) {
    values.insert(values.end(), {std::bit_cast<double>(bits), -std::bit_cast<double>(bits)});
  }
  for (int i = -3000; i < 3000; ++i) {
    values.insert(values.end(), {i / 4.01, i / 1201.0, 1 + i * 1e-9, i * std::numbers::pi / 2});
  }
  expect_within_ulps<double>(Float64, values);
}

TEST(GeneratedScalars, FunctionsOfTwoFloatsKnowEverySpecialCase) {
  std::vector<double> numbers{NAN};
  for (const float size : {0.0F, FLT_TRUE_MIN, 1e-20F, 0.3F, 0.5F, 0.99999994F, 1.0F, 1.7F, 2.0F,
                           3.0F, 10.0F, 24.0F, 101.5F, 8388609.0F, 1e30F, FLT_MAX, INFINITY}) {
    numbers.insert(numbers.end(), {size, -size});
  }
  const auto count = std::ssize(numbers);
  Case test;
  const Axes axes = test.kernel.axes = {test.axis(count), test.axis(count)};
  const Expr x = test.buffer(Float32, numbers)(axes[0].index);
  const Expr y = test.buffer(Float32, numbers)(axes[1].index);
  const Buffer powers = test.output(axes, call(Pow, x, y));
  const Buffer angles = test.output(axes, call(Atan2, x, y));
  for (const std::string& cpu : cpus()) {
    const Outcome outcome = run_compiled(test, cpu);
    for (std::int64_t i = 0; i < count * count; ++i) {
      const double a = numbers[i / count];
      const double b = numbers[i % count];
      // Less than one, so that a result which float32 can hold is exact.
      EXPECT_LT(ulps_between<float>(outcome.element(powers, i), powl(a, b)), 0.7) << a << ' ' << b;
      EXPECT_LE(ulps_between<float>(outcome.element(angles, i), atan2l(a, b)), 3) << a << ' ' << b;
    }
  }
}

}  // namespace
}  // namespace braze::test
