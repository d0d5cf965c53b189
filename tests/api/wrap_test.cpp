#include "braze/wrap.h"

#include <array>

#include "braze/dlpack.h"
#include "braze/eigen.h"
#include "tests/support/program.h"

namespace braze::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Doubles its argument in place, and gives a transposed view of it.
Tensor doubled(const Tensor& x) {
  return compile("\ndef main(x): return x.mul_(2).t()").call({{x}}).as_tensor();
}

TEST(Wrap, LetsAProgramWriteTheCallersMemory) {
  std::array<float, 6> numbers{1, 2, 3, 4, 5, 6};
  const Tensor result = doubled(wrap(numbers.data() + 1, {2, 2}, {3, 1}));
  EXPECT_THAT(numbers, ElementsAre(1, 4, 6, 4, 10, 12));
  EXPECT_EQ(result.data<float>(), &numbers[1]);
  EXPECT_EQ(result.storage()->bytes(), 5 * sizeof(float));
}

TEST(Wrap, RefusesWhatKernelsCouldNotRead) {
  std::array<float, 2> numbers{};
  const auto refusal = [](void* data, const Shape& sizes, const Shape& strides, const char* text) {
    EXPECT_THAT([&] { wrap(data, DType::Float32, sizes, strides); },
                ThrowsMessage<Error>(HasSubstr(text)));
  };
  refusal(numbers.data(), {2}, {-1}, "the stride -1 is negative");
  refusal(numbers.data(), {2}, {1, 1}, "1 sizes, but 2 strides");
  refusal(numbers.data(), {1L << 40, 1L << 40}, {}, "too large");
  refusal(reinterpret_cast<char*>(numbers.data()) + 1, {1}, {}, "not aligned for float32");
  refusal(nullptr, {1}, {}, "null");
  EXPECT_EQ(wrap(nullptr, DType::Float32, {0, 3}).numel(), 0);
}

TEST(DLPack, SharesMemoryUntilTheLastViewIsGone) {
  std::array<float, 4> numbers{1, 2, 3, 4};
  std::weak_ptr<int> watch;
  DLManagedTensor* managed = nullptr;
  {
    const auto owner = std::make_shared<int>();
    watch = owner;
    managed = to_dlpack(wrap(numbers.data(), {2, 2}, {1, 2}, owner));
  }
  EXPECT_EQ(managed->dl_tensor.dtype.code, kDLFloat);
  EXPECT_EQ(managed->dl_tensor.dtype.bits, 32);
  {
    const Tensor result = doubled(from_dlpack(managed));
    EXPECT_THAT(result.to_doubles(), ElementsAre(2, 4, 6, 8));
    EXPECT_EQ(result.data<float>(), numbers.data());
    EXPECT_FALSE(watch.expired());
  }
  EXPECT_TRUE(watch.expired());
}

TEST(DLPack, KnowsEachDTypeAndAnOffset) {
  for (int i = 0; i <= static_cast<int>(DType::Complex128); ++i) {
    EXPECT_EQ(from_dlpack(to_dlpack(Tensor::empty(DType(i), {}))).dtype(), DType(i));
  }
  std::array<std::int16_t, 3> numbers{1, 2, 3};
  std::int64_t size = 2;
  DLTensor tensor{numbers.data(), {kDLCPU, 0}, 1, {kDLInt, 16, 1}, &size, nullptr, 2};
  EXPECT_THAT(from_dlpack(tensor).to_doubles(), ElementsAre(2, 3));
  tensor.dtype.code = kDLUInt;
  EXPECT_THROW(from_dlpack(tensor), Error);
}

TEST(Eigen, MapsBlocksOfEitherOrderBothWays) {
  Eigen::MatrixXf matrix(3, 3);
  matrix << 1, 2, 3, 4, 5, 6, 7, 8, 9;
  EXPECT_THAT(from_eigen(matrix.row(1)).to_doubles(), ElementsAre(4, 5, 6));

  const Tensor result = doubled(from_eigen(matrix.block(1, 0, 2, 3)));
  EigenMap<float> transposed = to_eigen<float>(result);
  EXPECT_EQ(transposed.rows(), 3);
  EXPECT_EQ(transposed(2, 0), 12);
  transposed(0, 1) = -1;
  EXPECT_THAT(from_eigen(matrix).to_doubles(), ElementsAre(1, 2, 3, 8, 10, 12, -1, 16, 18));
  EXPECT_THAT([&] { to_eigen<double>(result); },
              ThrowsMessage<Error>(HasSubstr("is float32, not float64")));
}

}  // namespace
}  // namespace braze::testing
