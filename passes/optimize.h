#pragma once

#include <set>

#include "ir/graph.h"
#include "ir/kernel.h"
#include "ir/target.h"
#include "passes/folded_constants.h"
#include "runtime/context.h"

namespace braze::passes {

/// What the passes need from around them.
struct Environment {
  ir::Target target;
  /// Where constants are folded.
  ir::Backend& backend;
  runtime::Context& context;
  /// What the model's other graphs have folded, to which this one adds.
  FoldedConstants& folded;
  /// Constants that other code writes.
  std::set<const Storage*> unfrozen;
};

/// Takes a graph from the specialiser to one whose tensor work is all in launches.
void optimize(ir::Graph& graph, Environment& environment);

/// The same with one launch for each primitive and no rewrites: the tests' second opinion.
void lower_plainly(ir::Graph& graph);

}  // namespace braze::passes
