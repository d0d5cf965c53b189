#include "passes/optimize.h"

#include "passes/passes.h"

namespace braze::passes {

void optimize(ir::Graph& graph, Environment& environment) {
  const auto effects = [&] { return ir::Effects(graph, environment.unfrozen); };

  // Everything below works within a block and counts readers, so blocks should be long, and
  // readers real. Parameters that die can leave blocks to merge.
  simplify_control_flow(graph);
  remove_dead_code(graph);
  simplify_control_flow(graph);

  // Rewrites look for composites by name. They precede sharing, which would give a value that each
  // of two patterns could absorb a second reader.
  fuse_log_softmax_nll(graph, effects());
  fold_batch_norm(graph, effects());
  remove_dead_code(graph);
  expand_composites(graph);
  share_common_subexpressions(graph, effects());
  if (!environment.target.is_gpu()) grow_in_place(graph, effects());
  batch_trips(graph, effects());

  // Shape the primitives into what makes good kernels. Layouts come first, because a reduction is
  // split along its outermost dimension in memory.
  choose_layouts(graph, effects(), environment.target);
  if (environment.target.is_gpu()) {
    split_products(graph);
  } else {
    narrow_products(graph, effects(), environment.target);
    share_common_subexpressions(graph, effects());
  }
  split_reductions(graph, environment.target);
  split_concatenations(graph);
  isolate_writes(graph, effects());

  fuse(graph, effects(), environment.target);
  remove_dead_code(graph);

  // Packing is a launch like any other: shared by the products with the same weights, and folded
  // if those are constants. A GPU arranges its operands in shared memory instead.
  if (!environment.target.is_gpu()) pack_weights(graph, effects(), environment);
  share_common_subexpressions(graph, effects());
  fold_constants(graph, effects(), environment);
  if (!environment.target.is_gpu()) {
    choose_winograd(graph, effects(), environment.target);
    remove_dead_code(graph);
    chain_stages(graph, effects());
  }
  merge_launches(graph, effects());
  align_constants(graph, effects());

  // Last, as they rely on where each buffer dies.
  in_place_relu(graph, effects());
  skip_repeated_launches(graph, effects());
}

void lower_plainly(ir::Graph& graph) {
  remove_dead_code(graph);
  expand_composites(graph);
  split_concatenations(graph);
  isolate_writes(graph, ir::Effects(graph));
  launch_one_by_one(graph);
  align_constants(graph, ir::Effects(graph));
}

}  // namespace braze::passes
