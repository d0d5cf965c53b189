#pragma once

#include "passes/specialise/specialiser.h"

/// Exceptions are resolved while specialising: a raise either jumps to its handler, or ends the
/// program on that path.
namespace braze::specialise {

/// Each ends the current path.
void raise_error(Specialiser& s, const Error& error);
void raise_exception(Specialiser& s, Abstract exception);
/// Raises the built-in exception `type` with any one argument, and unwinds.
[[noreturn]] void raise_message(Specialiser& s, const std::string& type, const Abstract& message);

void run_try(Specialiser& s, const source::Node& node);

/// Whether a `try` of the program's might catch what is raised here.
bool is_watched(const Specialiser& s);
/// Called before emitting something that may raise at run time, where no handler can catch it.
void forbid_handlers(Specialiser& s);

}  // namespace braze::specialise
