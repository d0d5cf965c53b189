#include "codegen/cuda/schedule.h"

#include <gmock/gmock.h>

#include "tests/codegen/cuda/emulated.h"

namespace braze::test {
namespace {

namespace expr = ir::expr;
using codegen::cuda::choose_schedule;
using codegen::cuda::Schedule;
using enum DType;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// These kernels do not run, so their buffers need no elements.
Buffer input(Case& test, DType dtype = Float32) { return test.buffer(dtype, {}); }

void output(Case& test, const Axes& axes, const Expr& value) {
  test.store(input(test, value->dtype), flat(axes), value);
}

int count(const std::string& text, const std::string& part) {
  int found = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

Case copy(const std::vector<std::int64_t>& sizes, DType dtype = Float32, bool symbolic = false) {
  Case test(symbolic);
  for (const std::int64_t size : sizes) test.kernel.axes.push_back(test.axis(test.size(size)));
  output(test, test.kernel.axes, input(test, dtype)(flat(test.kernel.axes)));
  return test;
}

Case softmax(std::int64_t rows, std::int64_t length) {
  Case test;
  const Axes axes = test.kernel.axes = {test.axis(rows), test.axis(length)};
  const Expr x = input(test)(flat(axes));
  const Expr power = call(ScalarOp::Exp, x - expr::reduce(ReduceOp::Max, {axes[1]}, x));
  output(test, axes, power / sum({axes[1]}, power));
  return test;
}

TEST(CudaSchedule, MergesContiguousAxesAndMovesSixteenBytes) {
  EXPECT_THAT(cuda_text(copy({1024, 7, 7})),
              AllOf(HasSubstr("Pack<float, 4>"), Not(HasSubstr(") / ")), Not(HasSubstr("i64"))));
  EXPECT_THAT(cuda_text(copy({1024, 7, 7}, Float16)), HasSubstr("Pack<u16, 8>"));
}

TEST(CudaSchedule, TestsAlignmentAtRunTimeOnlyIfItCannotBeProved) {
  EXPECT_THAT(cuda_text(copy({9, 9}, Float32, true)),
              AllOf(HasSubstr("Pack<float, 4>"), HasSubstr("} else {")));
  Case test(true);
  const Axes axes = test.kernel.axes = {test.axis(test.size(9)), test.axis(768)};
  output(test, axes, input(test)(flat(axes)) + input(test)(axes[1].index));
  EXPECT_THAT(cuda_text(test), AllOf(HasSubstr("Pack<float, 4>"), Not(HasSubstr("else"))));
}

TEST(CudaSchedule, WidensIndicesBeyondTwoBillionElements) {
  EXPECT_THAT(cuda_text(copy({1 << 15, 1 << 15})), Not(HasSubstr("4ll")));
  EXPECT_THAT(cuda_text(copy({3 << 15, 1 << 15})), HasSubstr("p1[4ll * "));
  EXPECT_THAT(cuda_text(copy({1 << 17, 1 << 17})), HasSubstr("i64(blockIdx.x)"));
}

TEST(CudaSchedule, ConcatenatesAndGathersRowsInVectors) {
  Case test;
  const Axis i = test.axis(512), j = test.axis(128);
  test.kernel.axes = {i, j};
  const Expr row = input(test, Int64)(i.index) * expr::index(64);
  output(test, {i, j},
         expr::guard(less(j.index, 64), input(test)(i.index * 64 + j.index),
                     input(test)(j.index - 64, row)));
  const std::string text = cuda_text(test);
  EXPECT_EQ(count(text, "const Pack<float, 4>"), 2) << text;
  EXPECT_EQ(count(text, "else"), 1) << text;
}

TEST(CudaSchedule, GivesLongerRowsLargerTeams) {
  for (const auto& [length, team] : {std::pair{8, 1}, {128, 8}, {1024, 32}, {8192, 512}}) {
    EXPECT_EQ(choose_schedule(softmax(1 << 16, length).kernel).team, team) << length;
  }
  EXPECT_EQ(choose_schedule(softmax(2, 1024).kernel).team, 256);
}

TEST(CudaSchedule, HoldsARowInRegisters) {
  const std::string text = cuda_text(softmax(4096, 768));
  EXPECT_EQ(count(text, "const Pack<float, 4>"), 768 / 32 / 4) << text;
  EXPECT_EQ(count(text, "expf("), 768 / 32) << text;
  EXPECT_THAT(text, Not(HasSubstr("for (")));
}

TEST(CudaSchedule, PutsNeighbouringColumnsOnNeighbouringThreads) {
  Case test;
  const Axis i = test.axis(4096), j = test.axis(1024);
  test.kernel.axes = {j};
  output(test, {j}, sum({i}, input(test)(flat({i, j}))));
  const Schedule schedule = choose_schedule(test.kernel);
  EXPECT_TRUE(schedule.is_across);
  EXPECT_EQ(schedule.teams(), 32);
  EXPECT_GT(schedule.team, 1);
}

TEST(CudaSchedule, TransposesThroughSharedMemory) {
  Case test;
  const Axis n = test.axis(8), c = test.axis(64), y = test.axis(7), x = test.axis(7);
  test.kernel.axes = {n, y, x, c};
  output(test, {n, y, x, c}, input(test)(flat({n, c, y, x})));
  EXPECT_THAT(cuda_text(test), HasSubstr("__shared__ float"));
}

TEST(CudaSchedule, ChainsOfGuardsDoNotMultiplyTheCode) {
  Case test;
  const Axis i = test.axis(64);
  test.kernel.axes = {i};
  Expr value = input(test)(i.index);
  for (int link = 1; link <= 12; ++link) {
    const Expr tanh = call(ScalarOp::Tanh, value);
    value = link % 2 == 0 ? expr::guard(less(i.index, link), tanh, f32(0)) + value
                          : expr::guard(less(i.index, link), tanh, value * value);
  }
  output(test, {i}, value);
  EXPECT_EQ(count(cuda_text(test), "tanhf("), 12);
}

TEST(CudaProgram, CarriesOnlyTheFunctionsThatItCalls) {
  const auto program = [](const Case& test) {
    return program_of(std::array{codegen::cuda::generate(test.kernel, "kernel", {})});
  };
  EXPECT_THAT(program(copy({5})), Not(HasSubstr("__device__")));
  EXPECT_THAT(program(softmax(5, 500)),
              AllOf(HasSubstr("T team_total("), Not(HasSubstr("philox"))));
}

}  // namespace
}  // namespace braze::test
