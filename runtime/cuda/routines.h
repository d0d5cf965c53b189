#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "runtime/builtins.h"
#include "runtime/cuda/instance.h"

/// What the GPU does in place of a builtin of the same name, with the same arguments, errors and
/// results. Any other builtin runs on the host: it fetches the tensors that it reads, and those
/// that it makes move to the GPU when a kernel needs them.
namespace braze::runtime::cuda {

/// The GPU's own, or else `builtin`.
const Builtin& routine_for(const Builtin& builtin);

/// Adds every text that the builtin of that name may ask an `Instance`'s compiler for.
void add_sources_of(std::string_view builtin, std::set<std::string>& sources);

/// Within a routine.
inline Instance& instance_of(const Context& context) {
  return static_cast<Instance&>(*context.accelerator);
}

/// For the cases that a routine leaves to the builtin that it stands for.
Value on_host(std::string_view name, Context& context, std::span<const Value> arguments);

}  // namespace braze::runtime::cuda
