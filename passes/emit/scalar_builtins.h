#pragma once

#include <optional>

#include "ir/graph.h"
#include "passes/emit/assembler.h"
#include "passes/emit/registers.h"

namespace braze::passes {

/// Computes a builtin on bools, ints and floats in slots, if instructions can do exactly that.
std::optional<Scalar> emit_scalar_builtin(const ir::Node& node, Registers& registers,
                                          Assembler& assembler);

}  // namespace braze::passes
