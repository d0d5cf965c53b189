#pragma once

#include "passes/specialise/specialiser.h"

/// Python's rules for attributes: descriptors, the instance, its class, then `__getattr__`.
namespace braze::specialise {

Abstract get_attribute(Specialiser& s, const Abstract& value, const std::string& name);
/// As `object.__getattribute__`, and then `__getattr__`.
Abstract plain_attribute(Specialiser& s, const Abstract& value, const std::string& name);
/// Goes through the class's `__setattr__`.
void set_attribute(Specialiser& s, const Abstract& value, const std::string& name,
                   const Abstract& given);
/// As `object.__setattr__`. An unbound `given` deletes the attribute.
void store_attribute(Specialiser& s, const Abstract& value, const std::string& name,
                     const Abstract& given);
[[noreturn]] void no_such_attribute(Specialiser& s, const Abstract& value, const std::string& name);
/// The table behind `__dict__`.
Object* attributes_of(Specialiser& s, const Abstract& value);

/// What a class's `member` is when it is read from `receiver`, or from the class if that is
/// unbound.
Abstract bind_member(Specialiser& s, const Abstract& member, const std::string& name,
                     const Abstract& receiver, Object* type);
Abstract make_method(Specialiser& s, const Abstract& function, const Abstract& receiver);

/// "; did you mean 'NAME'?" for the closest name in the tables, or nothing if none is close.
std::string suggestion(const std::string& name, const std::vector<const Object*>& tables);

}  // namespace braze::specialise
