#pragma once

#include "passes/specialise/specialiser.h"

/// The module `_braze`, which frontend/prelude/_braze.pyi describes.
namespace braze::specialise {

void define_intrinsics(Specialiser& s, Object* table);

std::span<const Intrinsic> view_intrinsics();
std::span<const Intrinsic> tensor_intrinsics();

/// An argument that has to be known now.
Value static_argument(Specialiser& s, const Abstract& value);
std::string str_argument(Specialiser& s, const Abstract& value);
Object* class_argument(Specialiser& s, const Abstract& value);
Abstracts sequence_argument(Specialiser& s, const Abstract& value);

}  // namespace braze::specialise
