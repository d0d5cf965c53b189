#pragma once

#include "passes/specialise/specialiser.h"

/// Values whose type is known only at run time. If it is one of a few, the operation on them is
/// specialised for each. If not, it is outlined behind a dispatch, which re-enters the specialiser.
namespace braze::specialise {

/// Whether any of the first `count` values is uncertain.
bool any_uncertain(const Abstracts& values, std::size_t count);

/// Runs `computation` with the first uncertain value made certain. `name` tells computations apart.
Abstract split(Specialiser& s, DispatchSite::Kind kind, const std::string& name, Abstracts values,
               const Computation& computation, const Forms& result = Forms::anything());

Abstract dispatch(Specialiser& s, DispatchSite::Kind kind, const std::string& name,
                  const Abstracts& values, const Computation& computation,
                  const Forms& result = Forms::anything());

}  // namespace braze::specialise
