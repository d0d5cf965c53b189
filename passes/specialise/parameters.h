#pragma once

#include "passes/specialise/specialiser.h"

namespace braze::specialise {

/// One value for each parameter of `function`, or Python's TypeError.
Abstracts bind_parameters(Specialiser& s, const Object& function, Arguments arguments);

/// Holds an operator's arguments to the annotations that are its schema.
void check_schema(Specialiser& s, const Object& function, Abstracts& values);

}  // namespace braze::specialise
