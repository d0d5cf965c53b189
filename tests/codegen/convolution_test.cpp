#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "codegen/llvm/jit.h"
#include "passes/schedule/schedule.h"
#include "passes/schedule/window.h"
#include "passes/schedule/winograd_plan.h"
#include "tests/codegen/kernels.h"

namespace braze::test {
namespace {

namespace expr = ir::expr;

struct Shape {
  int images, height, width, channels, columns;
  int rows_of_taps = 3, taps = 3, dilation = 1, stride = 1;
  bool symbolic = false;
};

/// Images with their channels innermost, and a window on them that is padded to keep their size.
struct Sliding {
  explicit Sliding(const Shape& shape)
      : test(shape.symbolic),
        height(test.size(shape.height)),
        width(test.size(shape.width)),
        n(test.axis(test.size(shape.images))),
        y(test.axis(ceil_div(height, shape.stride))),
        x(test.axis(ceil_div(width, shape.stride))),
        dy(test.axis(shape.rows_of_taps)),
        dx(test.axis(shape.taps)),
        c(test.axis(shape.channels)),
        input(test.random(n.extent * height * width * c.extent, DType::Float32, -1, 1)),
        row(y.index * shape.stride + (dy.index - shape.rows_of_taps / 2) * shape.dilation),
        pixel(x.index * shape.stride + (dx.index - shape.taps / 2) * shape.dilation) {}

  [[nodiscard]] Expr padded(double fill) const {
    const auto within = [](const Sym& index, const Sym& size) {
      return call(ScalarOp::And, less(-1, index), less(index, size));
    };
    const Expr inside = input(((n.index * height + row) * width + pixel) * c.extent + c.index);
    return expr::guard(call(ScalarOp::And, within(row, height), within(pixel, width)), inside,
                       f32(fill));
  }

  void set_input(std::size_t offset, float value) {
    std::memcpy(&test.arguments[input.slot].bytes[offset * sizeof value], &value, sizeof value);
  }

  Case test;
  Sym height, width;
  Axis n, y, x, dy, dx, c;
  Buffer input;
  Sym row, pixel;
};

/// With a bias, and a residual that is updated in place.
Sliding winograd(const Shape& shape) {
  Sliding image(shape);
  auto& [test, height, width, n, y, x, dy, dx, c, input, row, pixel] = image;
  const Axis o = test.axis(shape.columns);
  const double scale = 2 / std::sqrt(shape.channels * shape.rows_of_taps * shape.taps);
  const Buffer weight =
      test.random(o.extent * c.extent * dy.extent * dx.extent, DType::Float32, -scale, scale);
  test.kernel.axes = {n, y, x, o};
  test.kernel.contraction = {.rows = {n, y, x},
                             .column = o,
                             .depth = {dy, dx, c},
                             .left = image.padded(0),
                             .right = weight(flat({o, c, dy, dx})),
                             .winograd = true};
  const Buffer out = test.random(n.extent * height * width * o.extent);
  const Sym at = flat({n, y, x, o});
  test.store(out, at, expr::product(DType::Float32) + test.random(o.extent)(o.index) + out(at));
  return image;
}

TEST(Winograd, ConvolvesImagesOfAwkwardShapes) {
  const Shape shapes[] = {{2, 7, 6, 67, 21},
                          {1, 7, 6, 16, 32, 5, 5},
                          {1, 15, 9, 16, 16, 3, 3, 2},
                          {1, 1, 75, 40, 70, 1, 4},
                          {2, 5, 2, 20, 32, 3, 3, 1, 1, true}};
  for (const Shape& shape : shapes) expect_matches_evaluator(winograd(shape).test, 1e-5, true);
}

TEST(Winograd, AnInputThatIsHugeOrNotFiniteReachesOnlyItsOwnWindows) {
  constexpr int kSide = 15;
  constexpr int kChannels = 16;
  Sliding image = winograd({1, kSide, kSide, kChannels, 16});
  const auto set = [&](int y, int x, float value) {
    image.set_input((y * kSide + x) * kChannels + x, value);
  };
  set(0, 0, INFINITY);
  set(1, 1, -INFINITY);
  set(3, 8, NAN);
  set(9, 2, 1e5F);
  set(14, 14, -3e37F);
  expect_matches_evaluator(image.test, 1e-5, true);
}

TEST(Winograd, IsNotPlannedWhereItWouldBeSlowerOrWrong) {
  const auto is_planned = [](const Shape& shape) {
    ir::Kernel kernel = winograd(shape).test.kernel;
    kernel.contraction->winograd = false;
    return passes::scheduling::winograd::plan_for(kernel, {}).has_value();
  };
  EXPECT_TRUE(is_planned({1, 14, 14, 64, 64}));
  EXPECT_FALSE(is_planned({1, 14, 14, 3, 64}));
  EXPECT_FALSE(is_planned({1, 2, 2, 64, 64}));
  EXPECT_FALSE(is_planned({1, 14, 14, 64, 64, 7, 7}));
  EXPECT_FALSE(is_planned({1, 28, 28, 64, 64, 3, 3, 1, 2}));
}

TEST(Window, ConvolvesEachChannelByItselfAndPools) {
  const Shape shapes[] = {{2, 5, 13, 21, 0},
                          {1, 9, 17, 16, 0, 5, 5, 1, 2},
                          {1, 1, 30, 8, 0, 1, 7, 3},
                          {2, 4, 11, 19, 0, 3, 3, 1, 1, true}};
  for (const Shape& shape : shapes) {
    for (const bool pools : {false, true}) {
      Sliding image(shape);
      auto& [test, height, width, n, y, x, dy, dx, c, input, row, pixel] = image;
      image.set_input(40, NAN);
      const Buffer weight = test.random(dy.extent * dx.extent * c.extent);
      const Expr result = pools ? expr::reduce(ReduceOp::Max, {dy, dx}, image.padded(-INFINITY))
                                : sum({dy, dx}, image.padded(0) * weight(flat({dy, dx, c})));
      for (const Axis& axis : {n, y, x, c}) {
        if (axis.extent != 1) test.kernel.axes.push_back(axis);
      }
      test.output(test.kernel.axes, result + test.random(c.extent)(c.index));
      EXPECT_TRUE(passes::scheduling::schedule_window(test.kernel, {}));
      expect_matches_evaluator(test);
    }
  }
}

}  // namespace
}  // namespace braze::test
