#pragma once

#include "passes/specialise/specialiser.h"

/// Construction runs top levels and constructors. Its tensors are lazy, so that random weights
/// which a checkpoint replaces are never drawn.
namespace braze::specialise {

/// Runs `build`, then computes the tensors that its result and the modules still refer to, and
/// names them and the instances by the attributes that lead there.
Abstract construct(World& world, const std::function<Abstract(Specialiser&)>& build);

/// The values of tensors during construction. They stay lazy.
std::vector<Tensor> evaluate(Specialiser& s, const std::vector<const TensorObject*>& tensors);

/// Whether it is a tensor, or an object that leads to one. Modules, classes and functions are not.
bool holds_tensors(const Abstract& value);
/// Visits each tensor that can be reached from `value` once, with its path of attributes.
void for_each_tensor(const Abstract& value,
                     const std::function<void(const std::string&, const TensorObject&)>& visit);

/// How many of the things that calls can reach hold the object.
int count_references(const World& world, const Object& object);

}  // namespace braze::specialise
