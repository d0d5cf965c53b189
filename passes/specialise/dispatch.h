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

/// In a closed world it makes a direct site, whose types are inferred as a container's are.
Abstract dispatch(Specialiser& s, DispatchSite::Kind kind, const std::string& name,
                  const Abstracts& values, const Computation& computation,
                  const Forms& result = Forms::anything());

/// Specialises the one body of a direct site, and gives what that returns.
ir::Operand run_direct_site(Specialiser& s, const DispatchSite& site);

}  // namespace braze::specialise
