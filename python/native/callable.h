#pragma once

#include "python/native/tensors.h"

/// A steady call of what `script` and `load` give, which runs no Python.
namespace braze::python {

/// `braze._native.Callable`.
nb::object make_callable_class();

/// Whether the two dicts of each pair hold the very same keys and values, in the same order.
bool are_alike(const nb::list& pairs);

}  // namespace braze::python
