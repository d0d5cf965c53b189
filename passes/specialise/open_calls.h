#pragma once

#include "passes/specialise/specialiser.h"

/// Calls that cannot simply be inlined, as the callee, or an argument's type or value, is known
/// only at run time. See dispatch.h.
namespace braze::specialise {

/// Makes the call with its first uncertain value made certain.
Abstract split_call(Specialiser& s, const Abstract& callee, const Arguments& arguments);
/// The same for `call_as_written`.
Abstract split_as_written(Specialiser& s, const std::vector<std::string>& keywords,
                          Abstracts values);
/// Leaves the call to run time.
Abstract dispatch_call(Specialiser& s, const Abstract& callee, const Arguments& arguments);
/// Runs an operator, or an intrinsic like one, once all its arguments have known types.
Abstract as_operator(Specialiser& s, const Abstract& callee, const Arguments& arguments,
                     const Arm& run);

}  // namespace braze::specialise
