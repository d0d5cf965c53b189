#pragma once

#include <string>
#include <vector>

#include "tests/codegen/cases/case.h"

namespace braze::test {

std::string cuda_text(const Case& test);

/// Compiles all the cases as one program, and runs each under the emulator, which also checks its
/// accesses. Floats may differ by `tolerance` times one more than their size.
void expect_emulation_matches_evaluator(const std::vector<Case>& cases, double tolerance = 1e-5);

}  // namespace braze::test
