#include <algorithm>
#include <cmath>
#include <numeric>

#include "braze/cancel.h"
#include "runtime/half.h"
#include "runtime/thread_pool.h"
#include "tests/runtime/calls.h"

namespace braze::runtime {
namespace {

Tensor floats(Shape sizes, const std::vector<double>& values) {
  return Tensor::of(DType::Float32, std::move(sizes), values);
}

Tensor transposed(const Tensor& x) {
  return {x.storage(), x.dtype(), {x.sizes()[1], x.sizes()[0]}, {x.strides()[1], x.strides()[0]}};
}

Tensor counting(DType dtype, Shape sizes) {
  std::vector<double> values(Tensor::empty(dtype, sizes).numel());
  std::iota(values.begin(), values.end(), 0);
  return Tensor::of(dtype, sizes, values);
}

TEST(Half, RoundsEveryMidpointToEven) {
  for (std::uint16_t bits = 0; bits < 0x7bff; ++bits) {
    const float middle = (half_to_float(bits) + half_to_float(bits + 1)) / 2;
    ASSERT_EQ(float_to_half(-half_to_float(bits)), bits | 0x8000);
    ASSERT_EQ(float_to_half(middle), bits + bits % 2);
    ASSERT_EQ(float_to_half(std::nextafter(middle, INFINITY)), bits + 1);
  }
  EXPECT_EQ(half_to_float(float_to_half(65520)), INFINITY);
  EXPECT_TRUE(std::isnan(half_to_float(float_to_half(NAN))));
  EXPECT_EQ(bfloat_to_float(float_to_bfloat(257)), 256);
  EXPECT_EQ(bfloat_to_float(float_to_bfloat(259)), 260);
}

TEST(Storage, GivesFreedMemoryAgain) {
  for (const std::size_t bytes : {0, 1, 65, 1000, 3 << 20}) {
    const std::byte* first = Storage::allocate(bytes)->data();
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(first) % 64, 0);
    EXPECT_EQ(Storage::allocate(bytes)->data(), first);
  }
}

TEST(Storage, RefusesImpossibleSizes) {
  EXPECT_THROW(Storage::allocate(-1), Error);
  EXPECT_THROW(Tensor::empty(DType::Float32, {-1}), Error);
  EXPECT_THROW(Tensor::empty(DType::Float32, {1 << 30, 1 << 20}), Error);
  EXPECT_THROW(Tensor::empty(DType::Float32, {1 << 30, 1 << 30, 1 << 30}), Error);
}

TEST(Tensor, CopiesInRowMajorOrder) {
  const Tensor x = transposed(floats({2, 2}, {1.5, -2.5, 300, 0}));
  EXPECT_FALSE(x.is_contiguous());
  EXPECT_EQ(x.to_doubles(), (std::vector<double>{1.5, 300, -2.5, 0}));
  EXPECT_EQ(x.copy_as(DType::Int8).to_doubles(), (std::vector<double>{1, 44, -2, 0}));
}

TEST(Tensor, PrintsAsPyTorchDoes) {
  const std::pair<Tensor, const char*> cases[] = {
      {floats({}, {1.5}), "tensor(1.5000)"},
      {floats({3}, {1, -20, NAN}), "tensor([  1., -20.,  nan])"},
      {floats({2}, {1e-5, 1}), "tensor([1.0000e-05, 1.0000e+00])"},
      {Tensor::of(DType::Bool, {2}, {1, 0}), "tensor([ True, False])"},
      {Tensor::empty(DType::Int64, {0, 2}), "tensor([], size=(0, 2), dtype=torch.int64)"},
      {counting(DType::Int32, {2, 1, 2}),
       "tensor([[[0, 1]],\n\n        [[2, 3]]], dtype=torch.int32)"},
      {counting(DType::Int64, {1001}), "tensor([   0,    1,    2,  ...,  998,  999, 1000])"},
      {counting(DType::Float64, {14}),
       "tensor([ 0.,  1.,  2.,  3.,  4.,  5.,  6.,  7.,  8.,  9., 10., 11., 12., 13.],\n"
       "       dtype=torch.float64)"},
  };
  for (const auto& [tensor, text] : cases) EXPECT_EQ(repr(tensor), text);
}

TEST(TensorRoutines, WorkOnAnyStrides) {
  const Tensor x = transposed(floats({3, 2}, {1, 0, 0, 2, 3, 2}));
  const Tensor row = floats({4}, {2, NAN, -0.0, 0});
  expect_outcomes({
      {"tensor.to_list", {x}, "[[1.0, 0.0, 3.0], [0.0, 2.0, 2.0]]"},
      {"tensor.argsort", {x, true, 2}, "tensor([[2, 0],\n        [1, 2]])"},
      {"tensor.argsort", {row, true, 4}, "tensor([1, 0, 2, 3])"},
      {"tensor.nonzero", {row}, "tensor([[0],\n        [1]])"},
      {"tensor.nonzero",
       {x},
       "tensor([[0, 0],\n        [0, 2],\n        [1, 1],\n        [1, 2]])"},
      {"tensor.scan", {x, "sum"}, "tensor([[1., 1., 4.],\n        [0., 2., 4.]])"},
      {"tensor.cat",
       {List{x, floats({0}, {}), floats({2, 1}, {8, 9})}, -1},
       "tensor([[1., 0., 3., 8.],\n        [0., 2., 2., 9.]])"},
      {"tensor.stack", {List{floats({}, {1}), floats({}, {2})}, 0}, "tensor([1., 2.])"},
      {"tensor.searchsorted", {floats({3}, {0, 2, 2}), row, true}, "tensor([3, 3, 1, 1])"},
      {"tensor.from_list", {List{Tuple{{true, 2.5}}}, DType::Int64}, "tensor([[1, 2]])"},
  });
}

TEST(TensorRoutines, NameWhatDoesNotFit) {
  const Tensor x = floats({2}, {1, 2});
  expect_outcomes({
      {"tensor.cat", {List{}, 0}, "ValueError: torch.cat(): expected a non-empty list of Tensors"},
      {"tensor.stack",
       {List{x, floats({1}, {1})}, 0},
       "RuntimeError: stack expects each tensor to be equal size, but got [2] at entry 0 and [1] "
       "at entry 1"},
      {"tensor.argsort", {x, false, 3}, "RuntimeError: selected index k out of range"},
      {"tensor.from_list",
       {List{List{1}, List{}}, DType::Int64},
       "ValueError: expected sequence of length 1 at dim 1 (got 0)"},
      {"tensor.from_list",
       {List{127, 128}, DType::Int8},
       "RuntimeError: value cannot be converted to type int8 without overflow"},
      {"tensor.from_list",
       {std::nan(""), DType::Int64},
       "RuntimeError: value cannot be converted to type int64 without overflow"},
      {"tensor.from_list", {List{-1, 255}, DType::UInt8}, "tensor([255, 255], dtype=torch.uint8)"},
  });
}

TEST(TensorRoutines, WatchForACancellationOnEveryThread) {
  ThreadPool pool(2);
  Context context{&pool};
  const Tensor rows = counting(DType::Float32, {1000, 4});
  Cancellation cancellation;
  const Cancellation::Scope watching(cancellation);
  cancellation.request();
  for (const auto& [name, arguments] : std::initializer_list<std::pair<const char*, List>>{
           {"tensor.argsort", {rows, false}},
           {"tensor.searchsorted", {rows, rows, false}},
           {"tensor.nms", {rows, 0.5}},
           {"linalg.lu", {1, 7, 0, counting(DType::Float32, {1000, 2, 2})}}}) {
    try {
      find_builtin(name)->call(context, arguments);
      ADD_FAILURE() << name;
    } catch (const Error& error) {
      EXPECT_TRUE(is_cancellation(error)) << name;
    }
  }
}

TEST(TensorRoutines, SortStablyByEveryMethod) {
  constexpr int kRows = 5;
  ThreadPool pool(3);
  Context context{&pool};
  for (const DType dtype :
       {DType::Int8, DType::Int64, DType::Float16, DType::Float32, DType::Float64}) {
    for (const auto& [length, count] : {std::pair{20, 20}, {900, 900}, {900, 7}}) {
      std::vector<double> values(kRows * length);
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = static_cast<double>(i * i % 101) - 50;
      }
      std::vector<double> expected;
      for (int row = 0; row < kRows; ++row) {
        std::vector<int> order(length);
        std::iota(order.begin(), order.end(), 0);
        const double* keys = values.data() + row * length;
        std::stable_sort(order.begin(), order.end(),
                         [&](int a, int b) { return keys[a] > keys[b]; });
        expected.insert(expected.end(), order.begin(), order.begin() + count);
      }
      const List arguments{Tensor::of(dtype, {kRows, length}, values), true, count};
      EXPECT_EQ(find_builtin("tensor.argsort")->call(context, arguments).as_tensor().to_doubles(),
                expected);
    }
  }
  EXPECT_EQ(context.launched, 15);
}

}  // namespace
}  // namespace braze::runtime
