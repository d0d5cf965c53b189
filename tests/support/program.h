#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "braze/model.h"

namespace braze {

/// How GoogleTest shows a value.
void PrintTo(const Value& value, std::ostream* out);  // NOLINT(readability-identifier-naming)

}  // namespace braze

/// For tests that are written as users' programs. All of it stands on the public API.
namespace braze::testing {

/// The model of an indented raw string, as the file "test.py". An import of `torch`, `nn`, `F` and
/// `Tensor` takes the place of its first line, which must be empty.
Model compile(const std::string& source, Options options = {});

/// The result by `Options::reference`: no rewrite, no fusion and no machine code.
Value run_reference(const std::string& source, const Arguments& arguments, Options options = {});

/// The names of the launches in the optimised graph, in its order.
std::vector<std::string> launches_of(Model& model, const Arguments& arguments);

/// The error that the call ends in, as "TYPE: message"; empty if it returns.
std::string error_of(Model& model, const Arguments& arguments);

/// Float32 values in [-1, 1]. They differ from call to call, but a test always gets the same.
Tensor random_floats(Shape sizes);
/// One-dimensional, unless `sizes` are given.
Tensor floats(const std::vector<double>& values, Shape sizes = {});
Tensor int64s(const std::vector<double>& values, Shape sizes = {});

/// Compares types, dtypes and sizes exactly, also within containers. Floats may differ by
/// `tolerance` times one more than their magnitude, and NaN matches NaN.
::testing::Matcher<const Value&> IsCloseTo(  // NOLINT(readability-identifier-naming)
    Value expected, double tolerance = 1e-5);

}  // namespace braze::testing
