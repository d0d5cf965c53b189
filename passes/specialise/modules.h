#pragma once

#include "passes/specialise/specialiser.h"

namespace braze::specialise {

/// Runs the module on first use. One that Braze lacks gives a Missing object. Leading dots are
/// relative to the current frame's module.
Object* import_module(Specialiser& s, const std::string& name);
/// Runs a file's top level as the module `name`.
Object* run_module(Specialiser& s, const std::string& name, const source::Loader::Module& code);

Abstract module_attribute(Specialiser& s, Object* module, const std::string& name);
/// `from module import name`: what is missing counts only once it is used.
Abstract import_from(Specialiser& s, Object* module, const std::string& name);
/// `from module import *`.
void import_all(Specialiser& s, Object* module);

}  // namespace braze::specialise
