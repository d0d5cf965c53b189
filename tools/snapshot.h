#pragma once

#include "braze/model.h"

/// For arguments as the command line makes them: trees, in which no storage appears twice.
namespace braze::tools {

/// A copy that shares nothing mutable, and whose tensors have the same strides.
Arguments deep_copy(const Arguments& arguments, Device device);

/// Whether a `deep_copy` is still what it was copied from, bit for bit.
bool is_unchanged(const Arguments& copy, const Arguments& original);

}  // namespace braze::tools
