#include <gtest/gtest.h>

#include <bit>
#include <cfloat>
#include <cmath>
#include <limits>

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

double ulps_between(double actual, double exact) {
  const auto rounded = static_cast<float>(exact);
  if (actual == rounded || (std::isnan(actual) && std::isnan(exact))) return 0;
  if (!std::isfinite(actual) || !std::isfinite(rounded)) return kInf;
  const float size = std::abs(rounded);
  return std::abs(actual - exact) / (std::nextafter(size, INFINITY) - size);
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

TEST(GeneratedScalars, InlinedFunctionsAreWithinAFewUlp) {
  struct Function {
    ScalarOp op;
    double (*exact)(double);
    double ulps;
  };
  const Function functions[] = {{Exp, exp, 3},   {Expm1, expm1, 4}, {Log, log, 3},
                                {Log2, log2, 3}, {Log1p, log1p, 3}, {Sin, sin, 3},
                                {Cos, cos, 3},   {Tanh, tanh, 5},   {Erf, erf, 5}};
  std::vector<double> values = samples();
  values.insert(values.end(), {kInf, -kInf, NAN, FLT_MAX, -FLT_MAX, FLT_MIN, FLT_TRUE_MIN, -1});
  Case test;
  const Axes axes = test.kernel.axes = {test.axis(std::ssize(values))};
  const Expr x = test.buffer(Float32, values)(axes[0].index);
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
        const bool saturates = op == Tanh || op == Erf;
        const bool is_right = ulps_between(actual, exact(values[i])) <= ulps &&
                              (!saturates || !(std::abs(actual) > 1)) &&
                              (!saturates || !(std::abs(values[i]) >= 10) || std::abs(actual) == 1);
        ASSERT_TRUE(is_right) << name_of(op) << "(" << values[i] << ") is " << actual << " on "
                              << cpu;
      }
    }
  }
}

}  // namespace
}  // namespace braze::test
