#include "tests/codegen/cases/case.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <random>

#include "ir/evaluator.h"
#include "runtime/elements.h"

namespace braze::test {
namespace {

using Kind = ir::KernelParameter::Kind;

/// A copy of some bytes, with one of its ends against a page that may not be touched.
class Fenced {
 public:
  Fenced(const std::vector<std::byte>& bytes, bool at_end) : size_(bytes.size()) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t inside = (size_ + page - 1) / page * page;
    length_ = inside + 2 * page;
    base_ = static_cast<std::byte*>(
        mmap(nullptr, length_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(base_ + page, inside, PROT_READ | PROT_WRITE);
    data_ = base_ + page + (at_end ? inside - size_ : 0);
    std::ranges::copy(bytes, data_);
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(base_, length_); }

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::vector<std::byte> bytes() const { return {data_, data_ + size_}; }

 private:
  std::size_t size_;
  std::size_t length_;
  std::byte* base_;
  std::byte* data_;
};

void expect_close(const Buffer& buffer, const Outcome& actual, const Outcome& expected,
                  double tolerance) {
  const std::vector<std::byte>& bytes = expected.buffers[buffer.slot];
  if (actual.buffers[buffer.slot] == bytes) return;
  for (std::size_t i = 0; i < bytes.size() / size_of(buffer.dtype); ++i) {
    const double got = actual.element(buffer, i);
    const double wanted = expected.element(buffer, i);
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    const bool is_inexact = is_floating(buffer.dtype) && std::isfinite(wanted);
    ASSERT_NEAR(got, wanted, is_inexact ? tolerance * (1 + std::abs(wanted)) : 0)
        << "b" << buffer.slot << "[" << i << "]";
  }
  EXPECT_TRUE(is_floating(buffer.dtype)) << "the low bits of b" << buffer.slot << " differ";
}

}  // namespace

Sym Case::size(std::int64_t value) {
  if (!symbolic_) return value;
  const Sym symbol = Sym::symbol(static_cast<int>(arguments.size()), {0, ir::kMaxSize});
  kernel.parameters.push_back({Kind::Size, DType::Int64, symbol});
  arguments.push_back({.slot = {.integer = value}});
  return symbol;
}

Expr Case::scalar(double value) {
  kernel.parameters.push_back({Kind::Scalar, DType::Float64});
  arguments.push_back({.slot = {.real = value}});
  return ir::expr::scalar(DType::Float64, static_cast<int>(arguments.size()) - 1);
}

Buffer Case::buffer(DType dtype, const std::vector<double>& values) {
  std::vector<std::byte> bytes(values.size() * size_of(dtype));
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    runtime::store_as(bytes.data(), dtype, i, values[i]);
  }
  kernel.parameters.push_back({Kind::Buffer, dtype});
  arguments.push_back({std::move(bytes)});
  return {static_cast<int>(arguments.size()) - 1, dtype};
}

Buffer Case::random(const Sym& elements, DType dtype, double low, double high) {
  std::minstd_rand generator(arguments.size() + 1);
  std::uniform_real_distribution<double> distribution(low, high);
  std::vector<double> values(value_of(elements));
  for (double& value : values) {
    value = is_floating(dtype) ? distribution(generator) : std::floor(distribution(generator));
  }
  return buffer(dtype, values);
}

void Case::store(const Buffer& buffer, const Sym& offset, const Expr& value, const Expr& gathered) {
  kernel.stores.push_back({buffer.slot, offset, gathered, value});
}

Buffer Case::output(const Axes& axes, const Expr& value) {
  Sym elements = 1;
  for (const Axis& axis : axes) elements *= axis.extent;
  const Buffer result = buffer(value->dtype, std::vector<double>(value_of(elements), 77));
  store(result, flat(axes), value);
  return result;
}

std::int64_t Case::value_of(const Sym& size) const {
  return size.evaluate([&](const ir::Atom& symbol) { return arguments[symbol.id].slot.integer; });
}

Sym flat(const Axes& axes) {
  Sym position;
  for (const Axis& axis : axes) position = position * axis.extent + axis.index;
  return position;
}

Outcome launch(const Case& test, const std::vector<runtime::CompiledKernel>& kernels, int parts) {
  std::deque<Fenced> buffers;
  std::vector<runtime::Slot> slots;
  for (std::size_t i = 0; i < test.arguments.size(); ++i) {
    const Fenced& buffer = buffers.emplace_back(test.arguments[i].bytes, parts == 1);
    slots.push_back(test.arguments[i].slot);
    if (test.kernel.parameters[i].kind == Kind::Buffer) slots.back().buffer = buffer.data();
  }
  runtime::Fault fault;
  for (const runtime::CompiledKernel& code : kernels) {
    for (int part = parts; part-- > 0;) code.entry(slots.data(), &fault, part, parts, code.closure);
  }
  Outcome outcome;
  for (const Fenced& buffer : buffers) outcome.buffers.push_back(buffer.bytes());
  if (fault.check >= 0) outcome.fault = {fault.check, fault.value, fault.limit};
  return outcome;
}

double Outcome::element(const Buffer& buffer, std::size_t offset) const {
  return runtime::load_as<double>(buffers[buffer.slot].data(), buffer.dtype,
                                  static_cast<std::int64_t>(offset));
}

Outcome evaluate(const Case& test) {
  verify(test.kernel);
  ir::Evaluator evaluator;
  const ir::Kernel* const kernel = &test.kernel;
  return launch(test, evaluator.compile({&kernel, 1}), 1);
}

void expect_close(const Case& test, const Outcome& actual, const Outcome& expected,
                  double tolerance) {
  EXPECT_EQ(actual.fault, expected.fault);
  for (int slot = 0; slot < std::ssize(test.arguments); ++slot) {
    expect_close({slot, test.kernel.parameters[slot].dtype}, actual, expected, tolerance);
  }
}

}  // namespace braze::test
