#pragma once

#include <string_view>

#include "passes/specialise/specialiser.h"

namespace braze::specialise {

/// A class of the prelude's `builtins`, or "Tensor" or "dtype" of its `torch`.
Object* builtin_class(Specialiser& s, std::string_view name);
/// The value is not uncertain.
Object* class_of(Specialiser& s, const Abstract& value);
std::string type_name(Specialiser& s, const Abstract& value);
/// For where a tensor is expected. Throws if the value stands for one that only the prelude knows.
void refuse_stand_in(Specialiser& s, const Abstract& value);
bool derives_from(const Object* type, const Object* ancestor);
/// A bool.
Abstract is_instance(Specialiser& s, const Abstract& value, Object* type);

/// Searches the class and its ancestors, or only those that follow `after`. Unbound if none has it.
Abstract find_in_class(Specialiser& s, const Object* type, const std::string& name,
                       const Object* after = nullptr);

Object* make_class(Specialiser& s, std::string name, const Abstracts& bases, Object* attributes);
/// Tells the class's attributes and its parent that it has been defined, with these keywords.
void announce_class(Specialiser& s, Object* type, Arguments keywords);
/// An empty list, dict or instance of the class.
Abstract allocate_instance(Specialiser& s, Object* type);
Abstract instantiate(Specialiser& s, Object* type, const Arguments& arguments);

}  // namespace braze::specialise
