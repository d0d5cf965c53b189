#pragma once

#include "ir/effects.h"
#include "ir/graph.h"
#include "passes/optimize.h"

/// The passes, each in the file of its name, in the order that optimize.cpp runs them. One that
/// takes `effects` needs them to be fresh.
namespace braze::passes {

/// Drops the blocks that cannot be reached, jumps past those that are empty, and merges a block
/// into its only predecessor.
void simplify_control_flow(ir::Graph& graph);

/// Drops the nodes and block parameters that no effect depends on, and writes that nothing reads.
void remove_dead_code(ir::Graph& graph);

/// Computes once what a block computes twice. Buffers are merged only where no one could tell.
void share_common_subexpressions(ir::Graph& graph, const ir::Effects& effects);

/// Rewrites nll_loss(log_softmax(x), target) as cross_entropy(x, target), which never stores the
/// log-probabilities. Views, copies and casts may stand between the two.
void fuse_log_softmax_nll(ir::Graph& graph, const ir::Effects& effects);

/// Moves a batch norm's scale into the constant weights of the convolution or matrix product
/// before it, and its shift into their bias.
void fold_batch_norm(ir::Graph& graph, const ir::Effects& effects);

/// Replaces each composite with its formula.
void expand_composites(ir::Graph& graph);

/// Lets a tensor that each trip of a loop extends by `cat`, such as a cache of keys, grow in place.
void grow_in_place(ir::Graph& graph, const ir::Effects& effects);

/// Where a loop works on one slice of a tensor in each trip, as a recurrence projects its inputs,
/// works on the slices of many trips at once. That is then steady for those trips.
void batch_trips(ir::Graph& graph, const ir::Effects& effects);

/// Gives a long reduction with few results a first stage with enough of them to share among
/// threads. The stages depend on the sizes alone, so the result does not depend on the threads.
void split_reductions(ir::Graph& graph, const ir::Target& target);

/// Turns a concatenation of very many parts into a tree, so that no kernel grows with them.
void split_concatenations(ir::Graph& graph);

/// Lays out convolutions, and what follows them, with channels innermost wherever no one could
/// tell. For a CPU, the padding of a convolution that will be a contraction becomes its own node.
void choose_layouts(ir::Graph& graph, const ir::Effects& effects, const ir::Target& target);

/// Cuts the long depth of a matrix product with few results into a batch of products, which keeps
/// a GPU busy, and sums them.
void split_products(ir::Graph& graph);

/// For a CPU. Widens the left operand of a product of halves beforehand, and makes a product of
/// bytes of one of int32s that were cast from bytes.
void narrow_products(ir::Graph& graph, const ir::Effects& effects, const ir::Target& target);

/// Copies what a Store or a Scatter reads from memory that it may also write.
void isolate_writes(ir::Graph& graph, const ir::Effects& effects);

/// Operator fusion: replaces the primitives and writes with as few launches as pays. A launch is
/// named for what it holds, as in "matmul_add_relu". For a GPU it finds attention too.
void fuse(ir::Graph& graph, const ir::Effects& effects, const ir::Target& target);

/// Replaces each primitive and write with a launch of its own.
void launch_one_by_one(ir::Graph& graph);

/// Splits from each contraction a launch that lays out its right operand for the register tiles.
void pack_weights(ir::Graph& graph, const ir::Effects& effects, Environment& environment);

/// Runs the launches that read only constants now, and puts constants in their place. It runs none
/// whose results the model holds already, and gives back the pages that it read from files.
void fold_constants(ir::Graph& graph, const ir::Effects& effects, Environment& environment);

/// Marks the convolutions that are faster by Winograd's transform, if their folded weights allow
/// it. These pad as they load, so the launches that did it for them may die.
void choose_winograd(ir::Graph& graph, const ir::Effects& effects, const ir::Target& target);

/// Joins launches that make large images of one another, such as a depthwise convolution and those
/// around it, as the stages of one launch, in which those images never leave the cache.
void chain_stages(ir::Graph& graph, const ir::Effects& effects);

/// Makes one launch of neighbours that run through the same loops and read the same elements, as a
/// mean and a variance do, and of those that compute single numbers.
void merge_launches(ir::Graph& graph, const ir::Effects& effects);

/// A weight may lie in its file at any address, where only kernels can read it. Gives the runtime's
/// routines an aligned copy. State needs none, as each instance copies that.
void align_constants(ir::Graph& graph, const ir::Effects& effects);

/// Lets a ReLU, or any other elementwise kernel, overwrite an intermediate that dies in it.
void in_place_relu(ir::Graph& graph, const ir::Effects& effects);

/// Lets a loop skip each launch whose results it has from an earlier trip. The launch stays in its
/// place, so it runs, and fails, only where and when it would have.
void skip_repeated_launches(ir::Graph& graph, const ir::Effects& effects);

}  // namespace braze::passes
