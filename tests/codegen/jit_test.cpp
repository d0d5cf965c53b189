#include "codegen/llvm/jit.h"

#include <gmock/gmock.h>

#include "braze/error.h"
#include "passes/schedule/schedule.h"
#include "tests/codegen/kernels.h"

namespace braze::test {
namespace {

ir::LoopNest storing(double value) {
  Case test;
  test.output({}, f32(value));
  return passes::schedule(test.kernel, {});
}

TEST(Jit, KeepsTheOrderOfKernelsCompiledOnSeveralThreads) {
  std::vector<ir::LoopNest> nests;
  for (int i = 0; i < 11; ++i) nests.push_back(storing(i));
  codegen::Jit jit;
  for (int i = 0; const runtime::CompiledKernel& code : jit.compile(nests, 3)) {
    float result = -1;
    const runtime::Slot slot{.buffer = &result};
    runtime::Fault fault;
    code.entry(&slot, &fault, 0, 1, code.closure);
    EXPECT_EQ(result, i++);
  }
}

TEST(Jit, ShowsItsCodeAsText) {
  const codegen::Jit jit;
  EXPECT_THAT(jit.llvm_text(storing(2)), testing::HasSubstr("store float 2.0"));
  EXPECT_THAT(jit.assembly(storing(2)), testing::HasSubstr("kernel0:"));
}

TEST(Jit, RefusesAnUnknownCpu) { EXPECT_THROW((void)codegen::Jit("abacus").target(), Error); }

}  // namespace
}  // namespace braze::test
