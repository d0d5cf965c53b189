#include "tests/codegen/kernels.h"

#include <gtest/gtest.h>

#include <cmath>

#include "codegen/llvm/jit.h"
#include "passes/schedule/schedule.h"

namespace braze::test {

const std::vector<std::string>& cpus() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> usable{""};
#if defined(__x86_64__)
    for (const char* name : {"haswell", "x86-64-v2"}) {
      if (codegen::Jit(name).runs_on_host()) usable.emplace_back(name);
    }
#endif
    return usable;
  }();
  return names;
}

passes::Packing packed(const ir::Kernel& kernel, const ir::Target& target) {
  const ir::Kernel* const alone = &kernel;
  return passes::pack_right(kernel, passes::panel_width({&alone, 1}, target));
}

Outcome run_compiled(const Case& test, const std::string& cpu, bool packs) {
  codegen::Jit jit(cpu);
  Case extended = test;
  std::vector<ir::Kernel> kernels{test.kernel};
  if (packs && passes::is_worth_packing(*test.kernel.contraction, true)) {
    const passes::Packing packing = test.panel != 0 ? passes::pack_right(test.kernel, test.panel)
                                                    : packed(test.kernel, jit.target());
    const auto& [pack, elements] = packing.packs.front();
    const DType dtype = pack.stores.front().value->dtype;
    extended.buffer(dtype,
                    std::vector<double>(test.value_of(elements), is_floating(dtype) ? NAN : 1));
    kernels = {pack, packing.contract};
  }
  std::vector<ir::LoopNest> nests;
  for (const ir::Kernel& kernel : kernels) {
    verify(kernel);
    verify(nests.emplace_back(passes::schedule(kernel, jit.target())));
  }
  const std::vector<runtime::CompiledKernel> code = jit.compile(nests, 1);
  Outcome outcome = launch(extended, code, 1);
  for (const int parts : {2, 7}) {
    EXPECT_TRUE(launch(extended, code, parts).buffers == outcome.buffers) << parts << " parts";
  }
  return outcome;
}

void expect_matches_evaluator(const Case& test, double tolerance, bool packs) {
  const Outcome expected = evaluate(test);
  for (const std::string& cpu : cpus()) {
    SCOPED_TRACE("for '" + cpu + "': " + to_text(test.kernel));
    expect_close(test, run_compiled(test, cpu, packs), expected, tolerance);
  }
}

}  // namespace braze::test
