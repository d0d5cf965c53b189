#pragma once

#include <string>
#include <vector>

#include "passes/schedule/packing.h"
#include "tests/codegen/cases/case.h"

namespace braze::test {

/// The CPUs to generate code for: the host, and those with narrower vectors that it can stand for.
const std::vector<std::string>& cpus();

/// In the panels that suit this contraction alone.
passes::Packing packed(const ir::Kernel& kernel, const ir::Target& target);

/// Runs generated code with each buffer between pages that may not be touched, and expects the same
/// outcome however many parts there are. With `packs`, a contraction goes through `pack_right`.
Outcome run_compiled(const Case& test, const std::string& cpu, bool packs = false);
/// For each CPU. Floats may differ by `tolerance` times one more than their size.
void expect_matches_evaluator(const Case& test, double tolerance = 1e-5, bool packs = false);

}  // namespace braze::test
