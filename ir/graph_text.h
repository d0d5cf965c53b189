#pragma once

#include <string>
#include <string_view>

#include "ir/graph.h"

/// The typed graph as text:
///
///     constant %0 "fc.bias": f32 x 16
///
///     b0(%1 "x": boxed):
///       %2: f32 buffer = builtin(%1) name="storage"
///       s3: int in [1, max_size] = builtin(%1, 0) name="size"
///       %4: f32[s3, 16] = map(%2{sizes [s3, 16]}, %0{sizes [s3, 16], strides [0, 1]}) op="add"
///       jump -> b1(&%4, 2*s3)
///
///     b1(%5: f32 buffer, s6: int):
///       return(%5{sizes [8], offset s6})  # model.py:12
///
/// `%4` is all of the tensor that a primitive made, `%4{...}` is a view of its buffer, and `&%4` is
/// the buffer itself. Contiguous strides and an offset of 0 are left out. A launch takes buffers
/// alone, so it goes without the `&`.
namespace braze::ir {

/// Also for a graph that does not verify.
std::string to_text(const Graph& graph);

/// Reads what `to_text` writes, keeping the ids; throws a SyntaxError for anything else.
/// Constants and literal tensors come back as zeros, and origins do not come back.
/// Launches cannot be read, because the text does not hold their kernels.
Graph parse_graph(std::string_view text);

}  // namespace braze::ir
