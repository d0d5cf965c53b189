#pragma once

#include "passes/specialise/specialiser.h"

namespace braze::specialise {

Abstract call(Specialiser& s, const Abstract& callee, Arguments arguments);
/// Calls a function of `builtins`.
Abstract call_helper(Specialiser& s, const std::string& name, Abstracts arguments);
/// Calls a method of the receiver's class, as operators do. Unbound if it has none.
Abstract call_method(Specialiser& s, const Abstract& receiver, const std::string& name,
                     Abstracts arguments);
/// A call as written: `values` are the callee, then an argument for each of `keywords`.
Abstract call_as_written(Specialiser& s, const std::vector<std::string>& keywords,
                         Abstracts values);

Object* make_function(Specialiser& s, std::shared_ptr<const source::Function> code,
                      Object* globals);
Frame make_frame(Specialiser& s, const Object& function);
/// Runs the frame's code with `locals` as its first locals.
Abstract run_frame(Specialiser& s, Frame& frame, Abstracts locals);

}  // namespace braze::specialise
