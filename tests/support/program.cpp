#include "tests/support/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>
#include <stdexcept>

namespace braze {

void PrintTo(const Value& value, std::ostream* out) { *out << repr(value); }

}  // namespace braze

namespace braze::testing {
namespace {

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string program_of(const std::string& source) {
  if (!source.starts_with('\n')) throw std::invalid_argument("the first line must be empty");
  const std::vector<std::string> lines = lines_of(source.substr(1));
  std::size_t indent = std::string::npos;
  for (const std::string& line : lines) indent = std::min(indent, line.find_first_not_of(' '));
  std::string text = "import torch, torch.nn.functional as F; from torch import Tensor, nn\n";
  for (const std::string& line : lines) text += line.substr(std::min(indent, line.size())) + '\n';
  return text;
}

/// Starts afresh in each test, so that a test sees the same values whichever others run.
std::mt19937& generator() {
  static std::mt19937 random;
  static const ::testing::TestInfo* seeded_for = nullptr;
  const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
  if (std::exchange(seeded_for, test) != test) random.seed();
  return random;
}

Tensor tensor_of(DType dtype, const std::vector<double>& values, Shape sizes) {
  return Tensor::of(dtype, sizes.empty() ? Shape{std::ssize(values)} : std::move(sizes), values);
}

std::vector<Value> items_of(const Dict& dict) {
  std::vector<Value> items;
  for (const auto& [key, value] : dict.items()) items.emplace_back(Tuple{{key, value}});
  return items;
}

class CloseTo {
 public:
  using is_gtest_matcher = void;

  CloseTo(Value expected, double tolerance)
      : expected_(std::move(expected)), tolerance_(tolerance) {}

  bool MatchAndExplain(const Value& actual, std::ostream* out) const {
    const std::string found = difference(actual, expected_);
    if (out != nullptr) *out << found;
    return found.empty();
  }
  void DescribeTo(std::ostream* out) const { *out << "is close to " << repr(expected_); }
  void DescribeNegationTo(std::ostream* out) const { *out << "is far from " << repr(expected_); }

 private:
  [[nodiscard]] bool is_close(double actual, double expected) const {
    if (std::isnan(expected)) return std::isnan(actual);
    if (std::isinf(expected)) return actual == expected;
    return std::abs(actual - expected) <= tolerance_ * (1 + std::abs(expected));
  }

  // Each says where the first difference lies, or nothing.

  [[nodiscard]] std::string difference(const Tensor& actual, const Tensor& expected) const {
    if (actual.dtype() != expected.dtype()) return "the dtypes differ";
    if (actual.sizes() != expected.sizes()) return "the sizes differ";
    const std::vector<double> a = actual.to_doubles();
    const std::vector<double> b = expected.to_doubles();
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (is_floating(actual.dtype()) ? is_close(a[i], b[i]) : a[i] == b[i]) continue;
      return fmt::format("element {} is {}, not {}", i, a[i], b[i]);
    }
    return "";
  }

  [[nodiscard]] std::string difference(const List& actual, const List& expected) const {
    if (actual.size() != expected.size()) return "the lengths differ";
    for (std::size_t i = 0; i < actual.size(); ++i) {
      const std::string found = difference(actual[i], expected[i]);
      if (!found.empty()) return fmt::format("in item {}, {}", i, found);
    }
    return "";
  }

  [[nodiscard]] std::string difference(const Value& actual, const Value& expected) const {
    using Tag = Value::Tag;
    if (actual.tag() != expected.tag()) return "the types differ";
    switch (expected.tag()) {
      case Tag::Tensor: return difference(actual.as_tensor(), expected.as_tensor());
      case Tag::Tuple: return difference(actual.as_tuple().items, expected.as_tuple().items);
      case Tag::List: return difference(actual.as_list(), expected.as_list());
      case Tag::Dict: return difference(items_of(actual.as_dict()), items_of(expected.as_dict()));
      case Tag::Object:
        return difference(items_of(actual.as_object().fields),
                          items_of(expected.as_object().fields));
      case Tag::Float:
        return is_close(actual.as_float(), expected.as_float()) ? "" : "the numbers differ";
      default: return repr(actual) == repr(expected) ? "" : "the values differ";
    }
  }

  Value expected_;
  double tolerance_;
};

}  // namespace

Model compile(const std::string& source, Options options) {
  return Model::from_source(program_of(source), "test.py", std::move(options));
}

Value run_reference(const std::string& source, const Arguments& arguments, Options options) {
  options.reference = true;
  return compile(source, std::move(options)).call(arguments);
}

std::vector<std::string> launches_of(Model& model, const Arguments& arguments) {
  constexpr std::string_view kLaunch = " launch ";
  std::vector<std::string> names;
  for (const std::string& line : lines_of(model.inspect(Stage::Optimized, arguments))) {
    const std::size_t found = line.find(kLaunch);
    if (found == std::string::npos) continue;
    const std::size_t start = found + kLaunch.size();
    names.push_back(line.substr(start, line.find('(', start) - start));
  }
  return names;
}

std::string error_of(Model& model, const Arguments& arguments) {
  try {
    model.call(arguments);
  } catch (const Error& error) {
    return error.type + ": " + error.message;
  }
  return "";
}

Tensor random_floats(Shape sizes) {
  Tensor tensor = Tensor::empty(DType::Float32, std::move(sizes));
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::generate_n(tensor.data<float>(), tensor.numel(), [&] { return uniform(generator()); });
  return tensor;
}

Tensor floats(const std::vector<double>& values, Shape sizes) {
  return tensor_of(DType::Float32, values, std::move(sizes));
}

Tensor int64s(const std::vector<double>& values, Shape sizes) {
  return tensor_of(DType::Int64, values, std::move(sizes));
}

::testing::Matcher<const Value&> IsCloseTo(Value expected, double tolerance) {
  return CloseTo(std::move(expected), tolerance);
}

}  // namespace braze::testing
